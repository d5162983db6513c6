use trimsail_base::Result;

use super::output::{counted, printable};
use super::{Exit, Output};

pub fn run(output: &Output) -> Result<Exit> {
    let status = trimsail_ops::status::status()?;
    output.finish(&format!("Plan: {}, with no limits", status.plan), &status, |text| {
        writeln!(text, "trimsail {} on {}", status.version, counted(status.cores, "core"))?;
        writeln!(text, "State directory: {}", printable(&status.state_directory))
    });
    Ok(Exit::Done)
}
