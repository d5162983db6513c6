//! The file that is to be converted: bytes in memory, or a large file whose pixels stay on disk until they are needed.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use trimsail_base::{Code, Error, Result};

use crate::Format;
use crate::decode::{png, tiff};
use crate::hash::{short_hash, short_hash_of};
use crate::stamp::SourceHash;

/// A smaller file is simply read.
const LEAST_LARGE_BYTES: u64 = 16 << 20;

/// What [`convert`](crate::convert()) reads: a reference to bytes, or to a [`SourceFile`].
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// The whole file, or with `on_disk` all that its header is read from.
    bytes: &'a [u8],
    on_disk: Option<&'a OnDisk>,
}

/// An image file on disk. A large PNG or TIFF is not held in memory, so shrinking one takes less than its size.
///
/// ```
/// use trimsail_image::{Bounds, Context, Settings, SourceFile, convert};
///
/// let scan = SourceFile::open("tests/fixtures/card/exact-16-bit.tif".as_ref())?;
/// let settings = Settings { bounds: Bounds::width(20), ..Settings::default() };
/// assert_eq!(convert(&scan, &settings, &Context::default())?.size.width, 20);
/// # Ok::<(), trimsail_image::Error>(())
/// ```
pub struct SourceFile {
    bytes: Vec<u8>,
    on_disk: Option<OnDisk>,
}

struct OnDisk {
    path: PathBuf,
    version: Version,
}

/// A file's length, and when it was written.
type Version = (u64, Option<SystemTime>);

fn version(metadata: &std::fs::Metadata) -> Version {
    (metadata.len(), metadata.modified().ok())
}

impl SourceFile {
    /// Reads the file at `path`, or only what describes its pixels. A later call fails if the file has changed by then.
    pub fn open(path: &Path) -> Result<Self> {
        Self::read(path).map_err(|cause| Error::input(path, &cause))
    }

    fn read(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let version = version(&file.metadata()?);
        if version.0 >= LEAST_LARGE_BYTES {
            // If the outline cannot be read, the decoder will say what is wrong with the whole file.
            if let Ok(Some(bytes)) = outline(&mut BufReader::new(&file)) {
                return Ok(Self { bytes, on_disk: Some(OnDisk { path: path.to_owned(), version }) });
            }
            file.rewind()?;
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }
}

fn outline(file: &mut BufReader<&File>) -> io::Result<Option<Vec<u8>>> {
    match Format::sniff(file.fill_buf()?) {
        Ok(Format::Png) => png::outline(file),
        Ok(Format::Tiff) => tiff::outline(file).map(Some),
        _ => Ok(None),
    }
}

impl From<Vec<u8>> for SourceFile {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, on_disk: None }
    }
}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Source<'a> {
    fn from(bytes: &'a T) -> Self {
        Self { bytes: bytes.as_ref(), on_disk: None }
    }
}

impl<'a> From<&'a SourceFile> for Source<'a> {
    fn from(file: &'a SourceFile) -> Self {
        Self { bytes: &file.bytes, on_disk: file.on_disk.as_ref() }
    }
}

pub(crate) trait Input: BufRead + Seek {}

impl<T: BufRead + Seek> Input for T {}

impl<'a> Source<'a> {
    /// The file's content, unless it is a large PNG or TIFF on disk that trimsail did not write.
    pub fn bytes(self) -> Option<&'a [u8]> {
        self.on_disk.is_none().then_some(self.bytes)
    }

    /// Its length in bytes.
    pub fn size(self) -> u64 {
        self.on_disk.map_or(self.bytes.len() as u64, |file| file.version.0)
    }

    /// The hash of its content, for a [stamp](crate::stamp).
    pub fn hash(self) -> Result<SourceHash> {
        let Some(OnDisk { path, .. }) = self.on_disk else { return Ok(short_hash(self.bytes)) };
        File::open(path).and_then(short_hash_of).map_err(|cause| Error::input(path, &cause))
    }

    /// Enough of the file to read its header from.
    pub(crate) fn outline(self) -> &'a [u8] {
        self.bytes
    }

    /// The file's content, read from disk if need be.
    pub fn whole(self) -> Result<Cow<'a, [u8]>> {
        let Some(OnDisk { path, .. }) = self.on_disk else { return Ok(self.bytes.into()) };
        std::fs::read(path).map(Cow::Owned).map_err(|cause| Error::input(path, &cause))
    }

    pub(crate) fn reader(self) -> Result<Box<dyn Input + 'a>> {
        let Some(OnDisk { path, .. }) = self.on_disk else { return Ok(Box::new(Cursor::new(self.bytes))) };
        let file = File::open(path).map_err(|cause| Error::input(path, &cause))?;
        Ok(Box::new(BufReader::with_capacity(1 << 15, file)))
    }

    /// Fails if what was read from disk may not belong to the outline.
    pub(crate) fn check_unchanged(self) -> Result<()> {
        match self.on_disk {
            Some(file) if !file.path.metadata().is_ok_and(|now| version(&now) == file.version) => {
                Err(Error::new(Code::DecodeFailed, "the file changed while it was being read; convert it again"))
            }
            _ => Ok(()),
        }
    }
}
