//! Makes the replacement of one image, and keeps it in the cache until it is written.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use trimsail_base::{Cancel, Code, Error, Result};
use trimsail_image::DEFAULT_SCORE;
use trimsail_lighten::guards;
use trimsail_repo::{Image, Reason};

use crate::cache::Cache;
use crate::images::{self, replacement::Replacer};

const CACHE_FORMAT: &str = "trimsail-repo-v1";
/// For a source that will be coded a second time. On SSIMULACRA2's scale, 85 is too close to tell side by side.
const RESIZED_SCORE: f64 = 85.0;
/// A smaller saving is not worth a line in a review, or another copy in the history.
const LEAST_SAVING: usize = 1000;

/// A replacement, or why there is none.
pub type Outcome = Result<Replacement, Reason>;

pub struct Replacement {
    pub is_renamed: bool,
    pub bytes: u64,
    /// The hash of the file that it replaces.
    pub source: blake3::Hash,
    hash: String,
}

#[derive(Serialize, Deserialize)]
enum Cached {
    File { is_renamed: bool, bytes: u64, hash: String },
    AlreadyCompressed,
    WouldLose,
    NotSmaller,
}

pub struct Encodings(Cache);

impl Encodings {
    pub fn open() -> Result<Self> {
        let cache = Cache::open(CACHE_FORMAT, None, &[])?;
        cache.forget_unused();
        Ok(Self(cache))
    }

    pub fn of(&self, path: &Path, image: &Image, cancel: &Cancel) -> Result<Outcome> {
        let Ok(file) = images::read_source(path) else { return Ok(Err(Reason::Unreadable)) };
        let source = blake3::hash(&file);
        let key = self.0.key(&[source.as_bytes(), &[image.may_be_renamed().into(), image.is_resized.into()]]);
        let is_whole = |cached: &Cached| !matches!(cached, Cached::File { hash, .. } if self.read(hash).is_none());
        let cached = match self.0.get(&key).filter(is_whole) {
            Some(cached) => cached,
            None => match self.make(&file, image, cancel) {
                Ok(made) => {
                    self.0.put(&key, &made);
                    made
                }
                Err(cause) if matches!(cause.code, Code::Cancelled | Code::IoError) => return Err(cause),
                Err(_) => return Ok(Err(Reason::Unreadable)),
            },
        };
        Ok(match cached {
            Cached::File { is_renamed, bytes, hash } => Ok(Replacement { is_renamed, bytes, source, hash }),
            Cached::AlreadyCompressed => Err(Reason::AlreadyCompressed),
            Cached::WouldLose => Err(Reason::WouldLose),
            Cached::NotSmaller => Err(Reason::NotSmaller),
        })
    }

    pub fn content(&self, made: &Replacement) -> Result<Vec<u8>> {
        let lost = || {
            Error::new(Code::IoError, "an encoded image is gone from the cache; run again").with_path(&self.0.folder)
        };
        self.read(&made.hash).ok_or_else(lost)
    }

    fn make(&self, file: &[u8], image: &Image, cancel: &Cancel) -> Result<Cached> {
        let replacer = Replacer::new(file, if image.is_resized { RESIZED_SCORE } else { DEFAULT_SCORE }, cancel)?;
        match replacer.reason_to_leave() {
            Some(images::Reason::UpToDate) => return Ok(Cached::AlreadyCompressed),
            Some(_) => return Ok(Cached::WouldLose),
            None if file.len() <= LEAST_SAVING => return Ok(Cached::NotSmaller),
            None => {}
        }
        let saves_enough = |made: &Vec<u8>| guards::size(file.len(), made.len(), LEAST_SAVING).is_none();
        let webp = match image.may_be_renamed().then(|| replacer.as_webp()) {
            // It is wider or taller than a WebP can be.
            Some(Err(cause)) if cause.code == Code::LimitExceeded => None,
            webp => webp.transpose()?.flatten().filter(saves_enough),
        };
        let is_renamed = webp.is_some();
        let made = if is_renamed { webp } else { replacer.in_own_format()?.filter(saves_enough) };
        let Some(made) = made else { return Ok(Cached::NotSmaller) };
        let hash = blake3::hash(&made).to_hex().to_string();
        self.0.write(&self.path(&hash), &made)?;
        Ok(Cached::File { is_renamed, bytes: made.len() as u64, hash })
    }

    fn read(&self, hash: &str) -> Option<Vec<u8>> {
        self.0.read(&self.path(hash)).filter(|content| blake3::hash(content).to_hex().as_str() == hash)
    }

    fn path(&self, hash: &str) -> PathBuf {
        self.0.folder.join(hash)
    }
}
