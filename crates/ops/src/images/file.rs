//! One file on disk: which it is, which version of it, and its bytes.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

use trimsail_base::{Code, Error, Result};
use trimsail_image::limits::MAX_FILE_BYTES;
use trimsail_image::stamp::short_hash;
use trimsail_image::{Format, Info, Source, SourceFile};

/// The same for every path that leads to one file.
pub(super) type Identity = (u64, u64);

/// Changes whenever the file's content may have.
pub(super) type Version = [u8; 16];

#[derive(Clone, Copy, Debug)]
pub(super) struct Facts {
    pub identity: Identity,
    pub version: Version,
    pub size: u64,
    /// Times are in nanoseconds since 1970.
    pub modified: u64,
    /// When it last changed by this machine's clock. Copying can set `modified` to any time.
    changed: u64,
}

impl Facts {
    pub fn new(path: &Path, metadata: &Metadata) -> Self {
        let modified = metadata.modified().map_or(0, nanoseconds);
        let (identity, changed) = identity_and_change(path, metadata, modified);
        let parts = [identity.0, identity.1, metadata.len(), modified, changed];
        Self {
            identity,
            version: short_hash(parts.map(u64::to_le_bytes).as_flattened()),
            size: metadata.len(),
            modified,
            changed,
        }
    }

    /// Whether it changed within the last `period`.
    pub fn is_newer_than(&self, period: Duration) -> bool {
        nanoseconds(SystemTime::now()).checked_sub(self.changed).is_some_and(|age| Duration::from_nanos(age) < period)
    }

    /// Whether a write from now on is sure to change [`Self::version`]. File times tick coarsely, some in seconds.
    pub fn is_settled(&self) -> bool {
        let has_fine_times = !self.changed.is_multiple_of(1_000_000_000);
        !self.is_newer_than(Duration::from_millis(if has_fine_times { 20 } else { 2100 }))
    }
}

fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos() as u64
}

#[cfg(unix)]
fn identity_and_change(_: &Path, metadata: &Metadata, _: u64) -> (Identity, u64) {
    use std::os::unix::fs::MetadataExt;
    let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    ((metadata.dev(), metadata.ino()), changed.as_nanos() as u64)
}

/// Some Windows drives give every file the same number, so a file is known by its path. FAT keeps no time of change.
#[cfg(windows)]
fn identity_and_change(path: &Path, _: &Metadata, modified: u64) -> (Identity, u64) {
    let real = trimsail_base::paths::real(path).unwrap_or_else(|_| path.to_owned());
    let changed = trimsail_base::volume::change_time(path).map_or(modified, |time| time.as_nanos() as u64);
    ((0, u64::from_le_bytes(short_hash(real.as_os_str().as_encoded_bytes()))), changed)
}

/// The facts of the ordinary file that `path` leads to. Opening anything else, such as a pipe, could block for ever.
pub(super) fn source_facts(path: &Path) -> Result<Facts> {
    let metadata = path.metadata().map_err(|cause| Error::input(path, &cause))?;
    if !metadata.is_file() {
        let message = format!("{} is not an ordinary file; name an image file", path.display());
        return Err(Error::new(Code::UnsupportedFormat, message).with_path(path));
    }
    Ok(Facts::new(path, &metadata))
}

/// Reads the image file at `path`, unless it is not an ordinary file or is over the limit.
pub fn read_source(path: &Path) -> Result<Vec<u8>> {
    read(path, &source_facts(path)?)
}

pub(super) fn read(path: &Path, facts: &Facts) -> Result<Vec<u8>> {
    check_size(facts)?;
    std::fs::read(path).map_err(|cause| Error::input(path, &cause))
}

/// Like [`read`], but the pixels of a large PNG or TIFF stay on the disk.
pub(super) fn open(path: &Path, facts: &Facts) -> Result<SourceFile> {
    check_size(facts)?;
    SourceFile::open(path)
}

fn check_size(facts: &Facts) -> Result<()> {
    if facts.size > MAX_FILE_BYTES {
        let message = format!(
            "the file takes {} bytes, over the limit of {} GiB; export a smaller one",
            facts.size,
            MAX_FILE_BYTES >> 30
        );
        return Err(Error::new(Code::LimitExceeded, message).with("limit", MAX_FILE_BYTES));
    }
    Ok(())
}

/// Reads the header with `probe`. A JPEG says everything at its start, and most photos are JPEGs. Other formats may keep
/// their orientation last.
pub(super) fn header(path: &Path, facts: &Facts, probe: fn(Source<'_>) -> Result<Info>) -> Result<Info> {
    let start = read_start(path, 128 << 10).map_err(|cause| Error::input(path, &cause))?;
    match probe(Source::from(&start)) {
        Ok(info) if info.format == Format::Jpeg => Ok(info),
        outcome if start.len() as u64 == facts.size => outcome,
        _ => probe(Source::from(&open(path, facts)?)),
    }
}

/// The first `length` bytes, or all that there are.
fn read_start(path: &Path, length: usize) -> io::Result<Vec<u8>> {
    let mut start = Vec::with_capacity(length);
    File::open(path)?.take(length as u64).read_to_end(&mut start)?;
    Ok(start)
}
