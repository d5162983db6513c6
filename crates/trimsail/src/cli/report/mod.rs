//! An audit as one HTML file that loads nothing.

use std::path::Path;

use minijinja::value::Serde;
use minijinja::{Environment, context};
use trimsail_base::{Code, Error, Result};
use trimsail_ops::images;
use trimsail_ops::pages::audit::Analysis;

const SIGNATURE: &str = r#"<meta name="generator" content="trimsail audit">"#;

pub fn html(audit: &Analysis) -> Result<String> {
    let mut environment = Environment::new();
    environment.add_filter("weight", super::output::bytes);
    let values = context! { audit => Serde(audit), rows => Serde(audit.rows()), style => include_str!("report.css"), signature => SIGNATURE };
    // The name's extension turns escaping on.
    environment
        .render_named_str("report.html", include_str!("report.html"), values)
        .map_err(|cause| Error::new(Code::InternalError, format!("the report could not be written: {cause}")))
}

/// A report replaces only an earlier report. `--html` is easily mistaken for the page to audit.
pub fn check_replaceable(path: &Path) -> Result<()> {
    let is_ours = || {
        images::read_source(path)
            .is_ok_and(|there| there.is_empty() || String::from_utf8_lossy(&there).contains(SIGNATURE))
    };
    if path.exists() && !is_ours() {
        let message = format!("{} exists and is not a trimsail report; give --html another name", path.display());
        return Err(Error::invalid_argument(message).with_path(path));
    }
    Ok(())
}
