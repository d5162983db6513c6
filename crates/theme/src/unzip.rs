//! Unpacks a zipped site, within limits.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use trimsail_base::{Cancel, Code, Error, Result};
use zip::ZipArchive;

use crate::folder::{MAX_BYTES, MAX_FILES};

/// Unpacks `zip` into the empty folder `into`, and returns the project's folder: `into`, or the one that wraps all.
pub fn unpack(zip: &Path, into: &Path, cancel: &Cancel) -> Result<PathBuf> {
    let damaged = |cause: &dyn std::fmt::Display| {
        let message = format!("{} is not a folder or a readable zip ({cause}); name the site's folder", zip.display());
        Error::new(Code::InvalidArchive, message).with_path(zip)
    };
    let file = File::open(zip).map_err(|cause| Error::input(zip, &cause))?;
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(|cause| damaged(&cause))?;
    if archive.len() > MAX_FILES || archive.decompressed_size().is_some_and(|size| size > MAX_BYTES.into()) {
        return Err(too_large(zip));
    }
    let mut room = MAX_BYTES;
    for index in 0..archive.len() {
        cancel.check()?;
        let mut entry = archive.by_index(index).map_err(|cause| damaged(&cause))?;
        // macOS writes UTF-8 without saying so, and PowerShell writes backslashes.
        let name = match str::from_utf8(entry.name_raw()) {
            Ok(name) => name.replace('\\', "/"),
            Err(_) => entry.name().map_err(|cause| damaged(&cause))?.replace('\\', "/"),
        };
        if !Path::new(&name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            let message =
                format!("{} holds {name:?}, a path outside itself; zip the site's folder again", zip.display());
            return Err(Error::new(Code::InvalidArchive, message).with_path(zip));
        }
        if name.ends_with('/') || entry.is_symlink() {
            continue;
        }
        let size = entry.size();
        room = room.checked_sub(size).ok_or_else(|| too_large(zip))?;
        let target = into.join(&name);
        let mut output = fs::create_dir_all(target.parent().unwrap_or(into))
            .and_then(|()| File::create(&target))
            .map_err(|cause| Error::io("unpack", &zip.join(&name), &cause))?;
        if io::copy(&mut entry.by_ref().take(size + 1), &mut output).map_err(|cause| damaged(&cause))? > size {
            return Err(damaged(&format!("{name:?} inflates beyond its stated size")));
        }
    }
    Ok(wrapping_folder(into).unwrap_or_else(|| into.to_owned()))
}

fn too_large(zip: &Path) -> Error {
    let message = format!(
        "{} unpacks to over {} GiB or {MAX_FILES} files; zip the built site alone",
        zip.display(),
        MAX_BYTES >> 30
    );
    Error::new(Code::LimitExceeded, message).with_path(zip)
}

fn wrapping_folder(top: &Path) -> Option<PathBuf> {
    let mut entries = fs::read_dir(top).ok()?.flatten().filter(|entry| {
        let name = entry.file_name();
        name != "__MACOSX" && !name.as_encoded_bytes().starts_with(b".")
    });
    let only = entries.next()?.path();
    (entries.next().is_none() && only.is_dir()).then_some(only)
}
