//! `credentials.json` in the state directory, which only its owner can read.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use trimsail_api::wire::{Activation, ConnectKind, DeviceGrant, Terms};
use trimsail_base::{Code, Error, Result, state};

const FILE: &str = "credentials.json";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    version: u32,
    /// The hub to use when the environment names none.
    pub hub: Option<String>,
    /// By each hub's URL, so that a key can only go to the hub that it came from.
    pub hubs: BTreeMap<String, Record>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    pub api_key: Option<String>,
    /// Whether a sign-in link made the key, so that nothing but this machine has it.
    pub is_key_own: bool,
    /// Kept until an account has taken over the guest's jobs.
    pub guest_token: Option<String>,
    pub link: Option<Link>,
    pub licence: Option<Licence>,
    pub terms: Option<Terms>,
    /// The SHA-256 of the key that `terms` were asked for with, which may have come from the environment.
    pub terms_key: Option<String>,
    /// When `terms` and `licence` are next asked for.
    pub refresh_at: i64,
}

/// A link that the user has yet to confirm.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Link {
    pub kind: ConnectKind,
    pub grant: DeviceGrant,
    pub expires_at: i64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Licence {
    pub key: String,
    #[serde(flatten)]
    pub activation: Activation,
    /// When the hub said that it had ended, which a refund makes earlier than the token says.
    pub ended_at: Option<i64>,
}

impl Saved {
    pub fn read() -> Result<Self> {
        // Local use needs no state directory.
        let found = state::root().ok().map(|root| root.join(FILE)).and_then(|path| Some((fs::read(&path).ok()?, path)));
        let Some((json, path)) = found else { return Ok(Self { version: FORMAT, hub: None, hubs: BTreeMap::new() }) };
        serde_json::from_slice(&json).ok().filter(|saved: &Self| saved.version == FORMAT).ok_or_else(|| {
            let message =
                format!("{} is damaged or from a newer trimsail; delete it and sign in again", path.display());
            Error::new(Code::IoError, message).with_path(&path)
        })
    }

    /// Reads, changes and writes under a lock, which other processes wait for.
    pub fn change(change: impl FnOnce(&mut Self)) -> Result<()> {
        let folder = state::folder("")?;
        let unwritable = |cause| Error::io("write", &folder.join(FILE), &cause);
        let lock = File::create(folder.join("credentials.lock")).map_err(unwritable)?;
        lock.lock().map_err(unwritable)?;
        let mut saved = Self::read()?;
        change(&mut saved);
        saved.write(&folder).map_err(unwritable)
    }

    fn write(&self, folder: &Path) -> io::Result<()> {
        // Unlike `atomic::write`'s draft, this one has mode 0600 from its first moment.
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(&serde_json::to_vec_pretty(self)?)?;
        draft.as_file().sync_data()?;
        Ok(draft.persist(folder.join(FILE)).map(drop)?)
    }
}
