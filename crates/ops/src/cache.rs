//! Measurements and encodings from earlier runs, each under the hash of what it was made from.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use trimsail_base::atomic::{Draft, Existing};
use trimsail_base::{Error, Result, resolve_links, state};

const KEPT_UNUSED: Duration = Duration::from_hours(30 * 24);

pub struct Cache {
    pub folder: PathBuf,
}

impl Cache {
    /// The entries of each `format` have a folder of their own, which is the only place where anything is removed. It
    /// must lie outside the `sites`, or it would be published.
    pub fn open(format: &str, chosen: Option<&Path>, sites: &[&Path]) -> Result<Self> {
        let parent = match chosen {
            Some(chosen) => chosen.to_owned(),
            None => state::root()?.join("cache"),
        };
        let folder = resolve_links(&parent.join(format)).map_err(|cause| Error::io("resolve", &parent, &cause))?;
        if sites.iter().any(|site| folder.starts_with(site)) {
            let message = format!(
                "the cache {} is inside the site or its copy; move it with the setting `cache`",
                parent.display()
            );
            return Err(Error::invalid_argument(message).with_path(&parent));
        }
        if chosen.is_none() {
            state::folder("cache")?;
        }
        fs::create_dir_all(&folder).map_err(|cause| Error::io("create", &folder, &cause))?;
        Ok(Self { folder })
    }

    /// Another release may measure or encode otherwise, so it has other keys.
    pub fn key(&self, parts: &[&[u8]]) -> PathBuf {
        let mut hasher = blake3::Hasher::new();
        for part in parts.iter().chain([&env!("CARGO_PKG_VERSION").as_bytes()]) {
            hasher.update(blake3::hash(part).as_bytes());
        }
        self.folder.join(format!("{:.32}.json", hasher.finalize().to_hex()))
    }

    /// An entry that is damaged counts as absent.
    pub fn get<T: DeserializeOwned>(&self, key: &Path) -> Option<T> {
        serde_json::from_slice(&self.read(key)?).ok()
    }

    /// Reading an entry keeps it for longer.
    pub fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let bytes = fs::read(path).ok()?;
        let _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(bytes)
    }

    /// A cache that cannot be written costs only time.
    pub fn put(&self, key: &Path, value: &impl Serialize) {
        let _ = serde_json::to_vec(value).map(|text| self.write(key, &text));
    }

    /// Nothing is flushed, since whatever is read from the cache is checked first.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let placed =
            Draft::new(path, |file| file.write_all(bytes)).and_then(|mut draft| draft.place(Existing::Replace));
        placed.map_err(|cause| Error::io("write", path, &cause))
    }

    pub fn forget_unused(&self) {
        state::remove_older_than(&self.folder, KEPT_UNUSED);
    }
}
