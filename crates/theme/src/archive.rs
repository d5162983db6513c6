//! The zip. The same files always give the same bytes.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Seek, Write};
use std::path::Path;

use trimsail_image::{without_inline_locations, without_location};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipArchive, ZipWriter};

use crate::paths::extension;

/// The zip's comment: the format's version, then the theme's folder.
const MARK: &str = "trimsail theme 1 ";
/// Starts each file under `content/`, so that any server that runs WordPress answers it with nothing. The owner may
/// have made its page private. `runtime/php/content.php` has its twin.
const GUARD: &str = "<?php __halt_compiler(); ?>\n";
const ALREADY_COMPRESSED: &[&str] =
    &["webp", "avif", "jpg", "jpeg", "png", "gif", "woff", "woff2", "mp4", "webm", "mov", "mp3", "ogg", "zip", "gz"];

/// One file, compressed on its own so that many can be at once.
pub struct Entry {
    pub hash: blake3::Hash,
    zip: Vec<u8>,
}

impl Entry {
    /// Every file of a theme passes through here, so none can keep a location or miss its guard.
    pub fn new(theme_slug: &str, path: &str, bytes: &[u8]) -> Self {
        let cleaned = without_location(bytes).or_else(|| without_inline_locations(bytes));
        let bytes = cleaned.map_or(Cow::Borrowed(bytes), Cow::Owned);
        let (path, bytes) = &if path.starts_with("content/") {
            (format!("{path}.php"), Cow::Owned([GUARD.as_bytes(), &bytes].concat()))
        } else {
            (path.to_owned(), bytes)
        };
        let compress = || -> io::Result<_> {
            let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
            zip.start_file(format!("{theme_slug}/{path}"), file_options(path))?;
            zip.write_all(bytes)?;
            Ok(zip.finish()?.into_inner())
        };
        let hash = blake3::Hasher::new().update(path.as_bytes()).update(&[0]).update(bytes).finalize();
        Self { hash, zip: compress().expect("a file within the site's size limit fits a zip in memory") }
    }
}

pub fn file_options(path: &str) -> SimpleFileOptions {
    let options = SimpleFileOptions::default().last_modified_time(DateTime::default()).unix_permissions(0o644);
    if ALREADY_COMPRESSED.contains(&extension(path).as_str()) {
        options.compression_method(CompressionMethod::Stored)
    } else {
        options.compression_method(CompressionMethod::Deflated).compression_level(Some(4))
    }
}

pub fn write<'a>(
    theme_slug: &str,
    entries: impl Iterator<Item = &'a Entry>,
    output: impl Write + Seek,
) -> io::Result<()> {
    let mut zip = ZipWriter::new(output);
    zip.set_comment(format!("{MARK}{theme_slug}"))?;
    for entry in entries {
        zip.merge_archive(ZipArchive::new(Cursor::new(&entry.zip))?)?;
    }
    zip.finish()?.flush()
}

/// The name of the theme's folder, if the file at `path` is a theme that trimsail made.
pub fn theme_folder(path: &Path) -> Option<String> {
    if !path.is_file() {
        return None;
    }
    let archive = ZipArchive::new(BufReader::new(File::open(path).ok()?)).ok()?;
    str::from_utf8(archive.comment()).ok()?.strip_prefix(MARK).map(str::to_owned)
}
