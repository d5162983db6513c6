//! Checks and unpacks a zipped site.

use std::cell::Cell;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use trimsail_base::{Cancel, Code, Error, Result, paths};
use zip::ZipArchive;

/// What a site may hold.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub files: usize,
    /// Of all its files together, unpacked.
    pub bytes: u64,
    /// Of a zip's list of entries, which is held in memory.
    list_bytes: u64,
    /// Otherwise a link in a zip is left out.
    refuses_links: bool,
}

impl Limits {
    /// For the user's own folder or zip.
    pub const LOCAL: Self = Self { files: 100_000, bytes: 2 << 30, list_bytes: u64::MAX, refuses_links: false };

    /// For a stranger's zip of this size. Sites compress far less than twenty times, and a small one is let through.
    pub fn upload(zip_bytes: u64) -> Self {
        let bytes = zip_bytes.saturating_mul(20).clamp(256 << 20, Self::LOCAL.bytes);
        Self { files: 50_000, bytes, list_bytes: 12 << 20, refuses_links: true }
    }
}

/// Judges `zip` by its list of entries, and inflates nothing. Errors call it `shown`.
pub fn check(zip: impl Read + Seek, shown: &dyn Display, limits: Limits) -> Result<()> {
    let refused = |code, why: String| Err(Error::new(code, format!("{shown} {why}")));
    let too_many = format!("holds over {} files; zip the built site alone", limits.files);
    let left = Cell::new(limits.list_bytes);
    let archive = match ZipArchive::new(Limited { inner: BufReader::new(zip), left: &left }) {
        Ok(archive) if archive.len() > limits.files => return refused(Code::LimitExceeded, too_many),
        Ok(archive) => archive,
        Err(_) if left.get() == 0 => return refused(Code::InvalidArchive, format!("is no zip, or {too_many}")),
        Err(cause) => return Err(damaged(shown, &cause)),
    };
    let mut unpacked = 0_u64;
    for index in 0..archive.len() {
        let entry = archive.by_index_data(index).map_err(|cause| damaged(shown, &cause))?;
        let name = String::from_utf8_lossy(entry.name_raw());
        check_name(&name, shown)?;
        if limits.refuses_links && entry.is_symlink() {
            let why = format!("holds {name:?}, a symbolic link; zip the file itself or leave it out");
            return refused(Code::InvalidArchive, why);
        }
        unpacked = unpacked.saturating_add(entry.size());
    }
    if unpacked > limits.bytes {
        let why = format!("unpacks to over {} MiB; zip the built site alone", limits.bytes >> 20);
        return refused(Code::LimitExceeded, why);
    }
    Ok(())
}

/// Unpacks `zip` into the empty folder `into`, and returns the project's folder: `into`, or the one that wraps all.
pub fn unpack(zip: &Path, into: &Path, cancel: &Cancel) -> Result<PathBuf> {
    let shown = &zip.display();
    let damaged = |cause: &dyn Display| damaged(shown, cause).with_path(zip);
    let file = File::open(zip).map_err(|cause| Error::input(zip, &cause))?;
    check(&file, shown, Limits::LOCAL).map_err(|cause| cause.with_path(zip))?;
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(|cause| damaged(&cause))?;
    for index in 0..archive.len() {
        cancel.check()?;
        let mut entry = archive.by_index(index).map_err(|cause| damaged(&cause))?;
        // macOS writes UTF-8 without saying so, and PowerShell writes backslashes.
        let name = match str::from_utf8(entry.name_raw()) {
            Ok(name) => name.replace('\\', "/"),
            Err(_) => entry.name().map_err(|cause| damaged(&cause))?.replace('\\', "/"),
        };
        // An entry's own header may give another name than the list does.
        check_name(&name, shown)?;
        if name.ends_with('/') || entry.is_symlink() {
            continue;
        }
        if cfg!(windows) && !name.split('/').all(|part| ["", "."].contains(&part) || paths::is_portable(part)) {
            let message =
                format!("{shown} holds {name:?}, which Windows cannot name a file; rename it or leave it out");
            return Err(Error::new(Code::InvalidArchive, message).with_path(zip));
        }
        let (size, target) = (entry.size(), into.join(&name));
        if paths::IGNORES_CASE && target.exists() {
            let message =
                format!("{shown} holds {name:?} twice, or in two cases that this system takes for one; rename one");
            return Err(Error::new(Code::InvalidArchive, message).with_path(zip));
        }
        let mut output = fs::create_dir_all(target.parent().unwrap_or(into))
            .and_then(|()| File::create(&target))
            .map_err(|cause| Error::io("unpack", &zip.join(&name), &cause))?;
        if io::copy(&mut entry.by_ref().take(size + 1), &mut output).map_err(|cause| damaged(&cause))? > size {
            return Err(damaged(&format!("{name:?} inflates beyond its stated size")));
        }
    }
    Ok(wrapping_folder(into).unwrap_or_else(|| into.to_owned()))
}

fn damaged(shown: &dyn Display, cause: &dyn Display) -> Error {
    Error::new(Code::InvalidArchive, format!("{shown} is not a readable zip ({cause}); zip the site's folder again"))
}

/// Refuses a name that would lead out of the folder on any system.
fn check_name(name: &str, shown: &dyn Display) -> Result<()> {
    let name = name.replace('\\', "/");
    let has_drive = matches!(name.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    if name.starts_with('/') || has_drive || name.contains('\0') || name.split('/').any(|part| part == "..") {
        let message = format!("{shown} holds {name:?}, a path outside itself; zip the site's folder again");
        return Err(Error::new(Code::InvalidArchive, message));
    }
    Ok(())
}

fn wrapping_folder(top: &Path) -> Option<PathBuf> {
    let mut entries = fs::read_dir(top).ok()?.flatten().filter(|entry| {
        let name = entry.file_name();
        name != "__MACOSX" && !name.as_encoded_bytes().starts_with(b".")
    });
    let only = entries.next()?.path();
    (entries.next().is_none() && only.is_dir()).then_some(only)
}

/// A reader that ends once it has given so many bytes, wherever it seeks to.
struct Limited<'a, Inner> {
    inner: Inner,
    left: &'a Cell<u64>,
}

impl<Inner: Read> Read for Limited<'_, Inner> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.by_ref().take(self.left.get()).read(buffer)?;
        self.left.set(self.left.get() - count as u64);
        Ok(count)
    }
}

impl<Inner: Seek> Seek for Limited<'_, Inner> {
    fn seek(&mut self, position: io::SeekFrom) -> io::Result<u64> {
        self.inner.seek(position)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.inner.stream_position()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use zip::ZipWriter;
    use zip::write::SimpleFileOptions;

    use super::*;

    fn zip(names: impl IntoIterator<Item = impl ToString>) -> Vec<u8> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        names.into_iter().for_each(|name| zip.start_file(name.to_string(), stored).unwrap());
        zip.finish().unwrap().into_inner()
    }

    fn verdict(zip: &[u8]) -> String {
        check(Cursor::new(zip), &"it", Limits::upload(zip.len() as u64))
            .map_or_else(|cause| cause.message, |()| "ok".into())
    }

    #[test]
    fn paths_that_escape_are_refused_and_odd_names_are_not() {
        for name in ["../x", "a/../../x", "/etc/x", "a\\..\\..\\x", "C:/x", "\\x"] {
            assert!(verdict(&zip([name])).contains("outside itself"), "{name}");
        }
        assert_eq!(verdict(&zip(["index.html", "a..b/..c", "./x", "img\\é.png"])), "ok");
    }

    #[test]
    fn a_name_that_this_system_cannot_hold_is_refused_and_replaces_nothing() {
        let unpacked = |names: &[&str]| {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("site.zip");
            fs::write(&path, zip(names)).unwrap();
            unpack(&path, &folder.path().join("site"), &Cancel::default()).is_ok()
        };
        for name in ["img/nul.png", "a.html:x", "a.css?v=1", "a./b"] {
            assert_eq!(unpacked(&[name]), cfg!(unix), "{name}");
        }
        assert_eq!(unpacked(&["./A.png", "a.png"]), !paths::IGNORES_CASE);
    }

    #[test]
    fn too_many_entries_and_other_files_are_refused() {
        assert!(verdict(&zip(0..=50_000)).contains("over 50000 files"));
        assert!(verdict(b"<!doctype html>").contains("not a readable zip"));
    }
}
