//! Decides whether a theme's zip may take the place of the file that is there.
//!
//! A zip holds nothing that tells its project, since the same site gives the same zip anywhere. So the state directory
//! has a receipt for each zip that was written.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use trimsail_base::atomic::{self, Existing};
use trimsail_base::{Code, Error, Result, paths, state};
use trimsail_theme::{Site, theme_folder};

use super::ThemeRequest;

const RECEIPTS: &str = "theme-zips";
const RECEIPT_VERSION: u32 = 1;
pub(super) const RECEIPT_LIFETIME: Duration = Duration::from_secs(2 * 365 * 24 * 60 * 60);

#[derive(Serialize, Deserialize)]
struct Receipt {
    version: u32,
    /// See [`Site::place`].
    project: PathBuf,
    hash: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ExistingOutput {
    Nothing,
    /// This project's last zip as it was written, or a file that the user said to overwrite.
    Disposable,
    /// A theme that may have been edited or be another project's.
    UnknownTheme,
}

impl ExistingOutput {
    /// Fails if the file at `output` is known to be the user's or another project's.
    pub fn of(output: &Path, site: &Site, request: &ThemeRequest) -> Result<Self> {
        let refuse = |code, why: &str| Err(Error::new(code, format!("{} {why}", output.display())).with_path(output));
        let keep =
            |why: &str| refuse(Code::IoError, &format!("{why}; give `output` another name, or add `overwrite: true`"));
        if output.symlink_metadata().is_err() {
            return Ok(Self::Nothing);
        }
        if output.is_dir() {
            return refuse(Code::InvalidArgument, "is a folder; give `output` a file name that ends in .zip");
        }
        if paths::are_same(output, &request.path) {
            return refuse(Code::InvalidArgument, "is the input; give `output` another name");
        }
        let slug = theme_folder(output);
        let is_theme = slug.is_some();
        if is_source(output, is_theme, site, &request.path) {
            return refuse(Code::InvalidArgument, "is one of the site's own files; give `output` another name");
        }
        if request.overwrite {
            return Ok(Self::Disposable);
        }
        if !is_theme {
            return keep("exists and is not a theme made by trimsail");
        }
        match read_receipt(output) {
            None => Ok(Self::UnknownTheme),
            Some(receipt) if Some(&receipt.hash) != hash(output).as_ref() => keep("has changed since it was made"),
            Some(receipt) if receipt.project == site.place() => Ok(Self::Disposable),
            Some(receipt) if receipt.project.exists() && slug == Some(site.slug()) => {
                keep(&format!("was made from {}", receipt.project.display()))
            }
            // The output was named on purpose, or its project has moved. It may still be all that is left of that.
            Some(_) => Ok(Self::UnknownTheme),
        }
    }

    pub fn existing(self) -> Existing {
        if self == Self::Nothing { Existing::Keep } else { Existing::Replace }
    }
}

/// Anything in the project is a source, but for a zip that no page links to.
fn is_source(output: &Path, is_theme: bool, site: &Site, input: &Path) -> bool {
    let (Ok(output), Ok(input)) = (paths::real(output), paths::real(input)) else { return false };
    let is_zip = is_theme || output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"));
    output.starts_with(input) && (!is_zip || site.publishes(&output))
}

/// Copies the file to the first free name of `club-earlier.zip`, `club-earlier-2.zip` and so on.
pub(super) fn keep_copy(output: &Path) -> Result<PathBuf> {
    let stem = output.file_stem().unwrap_or_default().to_string_lossy();
    let mut copy = output.with_file_name(format!("{stem}-earlier.zip"));
    for number in 2.. {
        if copy.symlink_metadata().is_err() {
            break;
        }
        copy.set_file_name(format!("{stem}-earlier-{number}.zip"));
    }
    atomic::write_durably(&copy, Existing::Keep, |file| std::io::copy(&mut File::open(output)?, file).map(drop))
        .map_err(|cause| Error::io("write", &copy, &cause))?;
    Ok(copy)
}

/// Without a receipt the next run keeps a copy, so a failure here loses nothing.
pub(super) fn write_receipt(output: &Path, project: PathBuf) {
    let (Ok(folder), Some(name), Some(hash)) = (state::folder(RECEIPTS), receipt_name(output), hash(output)) else {
        return;
    };
    state::remove_older_than(&folder, RECEIPT_LIFETIME);
    if let Ok(receipt) = serde_json::to_vec(&Receipt { version: RECEIPT_VERSION, project, hash }) {
        let _ = atomic::write(&folder.join(name), &receipt, Existing::Replace);
    }
}

fn read_receipt(output: &Path) -> Option<Receipt> {
    let bytes = fs::read(state::root().ok()?.join(RECEIPTS).join(receipt_name(output)?)).ok()?;
    serde_json::from_slice(&bytes).ok().filter(|receipt: &Receipt| receipt.version == RECEIPT_VERSION)
}

fn receipt_name(output: &Path) -> Option<String> {
    Some(format!("{}.json", blake3::hash(paths::real(output).ok()?.as_os_str().as_encoded_bytes())))
}

pub(super) fn hash(file: &Path) -> Option<String> {
    Some(blake3::Hasher::new().update_reader(File::open(file).ok()?).ok()?.finalize().to_string())
}
