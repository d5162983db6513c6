//! Converts a site and writes the theme's zip.

use std::io::{BufWriter, Cursor};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_base::atomic::{self, Existing};
use trimsail_base::memory::Budget;
use trimsail_base::{Error, Result, paths};
use trimsail_theme::{CaptureOptions, Options, Report, Site, Theme, Warning, WarningKind};

use super::destination::{self, ExistingOutput};
use super::revisions;
use crate::{Context, Progress};

/// PHP's own default for `upload_max_filesize`.
const USUAL_UPLOAD_LIMIT: u64 = 2 << 20;

#[derive(Debug, Default)]
pub struct ThemeRequest {
    /// A folder or a zip.
    pub path: PathBuf,
    /// By default the theme's slug with `.zip`, in the working directory.
    pub output: Option<PathBuf>,
    pub name: Option<String>,
    pub root: Option<PathBuf>,
    pub max_asset_size_mb: Option<f64>,
    pub capture: CaptureOptions,
    /// Replace the output even if it is not this project's last zip.
    pub overwrite: bool,
    pub dry_run: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ThemeReport {
    pub output: String,
    pub dry_run: bool,
    pub zip_size: u64,
    #[serde(flatten)]
    pub theme: Report,
}

pub fn theme(request: &ThemeRequest, context: &Context) -> Result<ThemeReport> {
    let site = read(request, context)?;
    let output = request.output.clone().unwrap_or_else(|| default_output(Path::new(""), &site.slug(), &request.path));
    context.roots.check(&output)?;
    let existing = ExistingOutput::of(&output, &site, request)?;
    let project = site.place();
    let theme = build(site, request.capture, context)?;
    if request.dry_run {
        let mut zip = Cursor::new(Vec::new());
        theme.write(&mut zip).map_err(|cause| Error::io("pack", &output, &cause))?;
        return Ok(ThemeReport { dry_run: true, ..report(theme, &output, zip.get_ref().len() as u64) });
    }
    revisions::remember(&theme, &project);
    let copy = (existing == ExistingOutput::UnknownTheme).then(|| destination::keep_copy(&output)).transpose()?;
    let mut report = save(theme, &output, existing.existing())?;
    destination::write_receipt(&output, project);
    if let Some(copy) = copy {
        if destination::hash(&copy) == destination::hash(&output) {
            let _ = std::fs::remove_file(copy);
        } else {
            let file = copy.to_string_lossy().into_owned();
            let message = format!("the zip that was there may be edited or another project's, so it is kept as {file}");
            report.theme.warnings.push(Warning { kind: WarningKind::EarlierZipKept, file, message });
        }
    }
    Ok(report)
}

pub(super) fn read(request: &ThemeRequest, context: &Context) -> Result<Site> {
    if request.max_asset_size_mb.is_some_and(|size| size.is_nan() || size <= 0.0) {
        return Err(Error::invalid_argument("the largest asset size must be above 0 MB"));
    }
    context.roots.check(&request.path)?;
    let max_file_bytes = request.max_asset_size_mb.map(|size| (size * 1e6) as u64);
    let options = Options { name: request.name.clone(), root: request.root.clone(), max_file_bytes };
    Site::read(&request.path, &options, &context.cancel)
}

pub(super) fn build(mut site: Site, capture: CaptureOptions, context: &Context) -> Result<Theme> {
    let visiting = |route: &str| context.report(Progress::counted(0, 0, format!("capturing {route}")));
    site.capture(capture, &context.cancel, &visiting)?;
    let progress = |done, total| context.report(Progress::counted(done, total, "converting images"));
    let project = site.place();
    let mut theme = Theme::build(site, Budget::process(), &context.cancel, &progress)?;
    revisions::number(&mut theme, &project);
    Ok(theme)
}

pub(super) fn save(theme: Theme, output: &Path, existing: Existing) -> Result<ThemeReport> {
    let written = atomic::write_durably(output, existing, |file| theme.write(BufWriter::new(file)));
    let size = written.and_then(|()| output.metadata()).map_err(|cause| Error::io("write", output, &cause))?.len();
    Ok(report(theme, output, size))
}

/// A zipped site is most often named as its theme would be.
fn default_output(folder: &Path, slug: &str, input: &Path) -> PathBuf {
    let plain = folder.join(format!("{slug}.zip"));
    if paths::are_same(&plain, input) { folder.join(format!("{slug}-theme.zip")) } else { plain }
}

fn report(theme: Theme, output: &Path, zip_size: u64) -> ThemeReport {
    let (mut theme, output) = (theme.report, output.to_string_lossy().into_owned());
    if zip_size > USUAL_UPLOAD_LIMIT {
        let message = format!(
            "the zip has {:.1} MB, and PHP takes uploads of 2 MB unless the host allows more; if WordPress refuses it, \
             have upload_max_filesize and post_max_size raised, or unpack it into wp-content/themes",
            zip_size as f64 / 1e6
        );
        theme.warnings.push(Warning { kind: WarningKind::LargeZip, file: output.clone(), message });
    }
    ThemeReport { output, dry_run: false, zip_size, theme }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_output_is_never_the_input() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, input) = (folder.path(), folder.path().join("club.zip"));
        std::fs::write(&input, "").unwrap();
        assert_eq!(default_output(folder, "club", &input), folder.join("club-theme.zip"));
        assert_eq!(default_output(folder, "club", &folder.join("club")), input);
    }
}
