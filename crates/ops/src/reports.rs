//! Keeps reports that are too long for an MCP answer where the caller can read them.

use std::io::BufWriter;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use trimsail_base::atomic::{self, Existing};
use trimsail_base::{Error, Result, state};

const KEPT_FOR: Duration = Duration::from_hours(7 * 24);

/// Saves `report` as JSON under a new name that starts with `name`.
pub fn save(name: &str, report: &impl Serialize) -> Result<PathBuf> {
    let folder = state::folder("reports")?;
    state::remove_older_than(&folder, KEPT_FOR);
    let path = folder.join(format!("{name}-{}-{}.json", jiff::Timestamp::now().as_nanosecond(), std::process::id()));
    atomic::write_with(&path, Existing::Keep, |file| {
        let mut file = BufWriter::new(file);
        serde_json::to_writer_pretty(&mut file, report)?;
        std::io::Write::flush(&mut file)
    })
    .map_err(|cause| Error::io("write", &path, &cause))?;
    Ok(path)
}
