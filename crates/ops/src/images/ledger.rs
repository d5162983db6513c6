//! Remembers what reading a file showed, so that a rerun reads nothing.
//!
//! It is only a cache. Each entry is keyed by a version of a file or by content, so it can be missing but never
//! wrong, and every failure to load or save it is ignored. Two runs at once at worst forget each other's entries.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use trimsail_base::atomic::{self, Existing};
use trimsail_base::{Result, paths, state};
use trimsail_image::stamp::{self, SettingsHash, SourceHash, Stamp, short_hash};
use trimsail_image::{Source, SourceFile};

use super::file::{self, Facts, Version};
use super::in_place;

const FOLDER: &str = "ledger";
/// The layout's version, then the program's: another encoder may find other sources worth converting.
const EDITION: &str = concat!("3-", env!("CARGO_PKG_VERSION"));
const KEPT_FOR: Duration = Duration::from_hours(90 * 24);
const RECORD_BYTES: usize = 43;
const NOT_SMALLER: &str = "not-smaller";

/// A source's size, the settings that did not make it smaller, and its hash.
type NotSmallerKey = [u8; 19];

#[derive(Clone, Copy, Default, PartialEq)]
struct Entry {
    stamp: Option<Stamp>,
    hash: Option<SourceHash>,
    is_blank: bool,
    /// Of the widest output in a set, or 0.
    widest: u32,
}

impl Entry {
    fn of(bytes: &[u8]) -> Self {
        Self { stamp: Stamp::read(bytes), is_blank: is_blank(bytes), ..Self::default() }
    }
}

/// A source that was replaced in place answers to the hash in its stamp, so that its outputs stay up to date.
pub(super) fn source_hash(source: Source<'_>, stamp: Option<Stamp>) -> Result<SourceHash> {
    match stamp.filter(in_place::is_mark) {
        Some(stamp) => Ok(stamp.source),
        None => source.hash(),
    }
}

fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}

pub(super) struct Ledger {
    /// One file for each set of input folders, so that a small job never loads a large one's entries.
    name: String,
    saved: HashMap<Version, (Entry, AtomicBool)>,
    learnt: Mutex<HashMap<Version, Entry>>,
    not_smaller: OnceLock<BTreeSet<NotSmallerKey>>,
}

impl Ledger {
    pub fn open(inputs: &[PathBuf]) -> Self {
        let folders: BTreeSet<_> =
            inputs.iter().map(|input| if input.is_dir() { input } else { super::find::folder_of(input) }).collect();
        let folders: Vec<_> = folders.into_iter().filter_map(|folder| paths::real(folder).ok()).collect();
        let name = hex::encode(short_hash::<12>(format!("{folders:?}").as_bytes()));
        let bytes = read(&name);
        let records = bytes.as_chunks::<RECORD_BYTES>().0;
        let saved =
            records.iter().map(decode).map(|(version, entry)| (version, (entry, AtomicBool::new(false)))).collect();
        Self { name, saved, learnt: Mutex::default(), not_smaller: OnceLock::new() }
    }

    /// The file's stamp, if it is an output that nobody has changed since trimsail wrote it.
    pub fn stamp(&self, path: &Path, facts: &Facts) -> Option<Stamp> {
        self.any_stamp(path, facts).filter(|stamp| !in_place::is_mark(stamp))
    }

    /// Like [`Self::stamp`], and also for a source that was replaced in place.
    pub fn any_stamp(&self, path: &Path, facts: &Facts) -> Option<Stamp> {
        self.look_at(path, facts)?.stamp
    }

    /// The width of the widest output of a source, which `measure` works out from its header unless it is known.
    /// `question` stands for everything else that the width depends on.
    pub fn widest(&self, facts: &Facts, question: &[u8], measure: impl FnOnce() -> Result<u32>) -> Result<u32> {
        let key = short_hash(&[&facts.version, question].concat());
        if let Some(entry) = self.entry(&key) {
            return Ok(entry.widest);
        }
        let is_settled = facts.is_settled();
        let widest = measure()?;
        if is_settled {
            self.learnt().insert(key, Entry { widest, ..Entry::default() });
        }
        Ok(widest)
    }

    /// Whether the file is empty or all zeros.
    pub fn is_blank(&self, path: &Path, facts: &Facts) -> bool {
        self.look_at(path, facts).is_some_and(|entry| entry.is_blank)
    }

    fn look_at(&self, path: &Path, facts: &Facts) -> Option<Entry> {
        if let Some(entry) = self.entry(&facts.version) {
            return Some(entry);
        }
        let is_settled = facts.is_settled();
        let entry = match is_worth_reading(path, facts.size).ok()? {
            true => Entry::of(&file::read(path, facts).ok()?),
            false => Entry::default(),
        };
        if is_settled {
            self.learnt().insert(facts.version, entry);
        }
        Some(entry)
    }

    pub fn hash(&self, path: &Path, facts: &Facts) -> Result<SourceHash> {
        match self.entry(&facts.version).and_then(|entry| entry.hash) {
            Some(hash) => Ok(hash),
            None => self.read(path, file::open).map(|(_, hash)| hash),
        }
    }

    /// The file as `open` gives it, and its hash as a source.
    pub fn read(&self, path: &Path, open: fn(&Path, &Facts) -> Result<SourceFile>) -> Result<(SourceFile, SourceHash)> {
        let facts = file::source_facts(path)?;
        let is_settled = facts.is_settled();
        let source = open(path, &facts)?;
        let mut entry = Source::from(&source).bytes().map(Entry::of).unwrap_or_default();
        let hash = *entry.hash.insert(source_hash(Source::from(&source), entry.stamp)?);
        if is_settled && self.entry(&facts.version) != Some(entry) {
            self.learnt().insert(facts.version, entry);
        }
        Ok((source, hash))
    }

    pub fn note_written(&self, facts: &Facts, stamp: Stamp) {
        self.learnt().insert(facts.version, Entry { stamp: Some(stamp), ..Entry::default() });
    }

    /// Whether the file is known to give no smaller output with `settings`. It is read only if its size says it may be.
    pub fn is_not_smaller(&self, path: &Path, facts: &Facts, settings: SettingsHash) -> bool {
        let key = |source| not_smaller_key(facts.size, settings, source);
        self.not_smaller().range(key([0; 7])..=key([0xff; 7])).next().is_some()
            && self.hash(path, facts).is_ok_and(|hash| self.was_not_smaller(facts.size, settings, hash))
    }

    /// The same for a source whose hash is at hand.
    pub fn was_not_smaller(&self, size: u64, settings: SettingsHash, source: SourceHash) -> bool {
        self.not_smaller().contains(&not_smaller_key(size, settings, source))
    }

    fn not_smaller(&self) -> &BTreeSet<NotSmallerKey> {
        self.not_smaller.get_or_init(|| read(NOT_SMALLER).as_chunks().0.iter().copied().collect())
    }

    /// Appends at once, so that the finding outlives a run that is killed.
    pub fn note_not_smaller(&self, size: u64, settings: SettingsHash, source: SourceHash) {
        let Ok(folder) = state::folder(FOLDER) else { return };
        let log = File::options().create(true).append(true).open(folder.join(file_name(NOT_SMALLER)));
        let _ = log.and_then(|mut log| log.write_all(&not_smaller_key(size, settings, source)));
    }

    pub fn save(self) {
        let learnt = self.learnt.into_inner().unwrap_or_default();
        if learnt.is_empty() {
            return;
        }
        let Ok(folder) = state::folder(FOLDER) else { return };
        let is_used = |used: &AtomicBool| used.load(Ordering::Relaxed);
        // Unused entries are for deleted files, or for parts of the folder that this run did not visit.
        let keeps_unused =
            self.saved.len() < 2 * self.saved.values().filter(|(_, used)| is_used(used)).count() + 50_000;
        let kept = self
            .saved
            .iter()
            .filter(|(version, (_, used))| (keeps_unused || is_used(used)) && !learnt.contains_key(*version));
        let mut records = kept.map(|(version, (entry, _))| (version, entry)).chain(&learnt).map(encode);
        state::remove_older_than(&folder, KEPT_FOR);
        atomic::sweep(&folder);
        let _ = atomic::write_with(&folder.join(file_name(&self.name)), Existing::Replace, |file| {
            let mut file = BufWriter::new(file);
            records.try_for_each(|record| file.write_all(&record))?;
            file.flush()
        });
    }

    fn entry(&self, version: &Version) -> Option<Entry> {
        let saved = self.saved.get(version).map(|(entry, used)| {
            used.store(true, Ordering::Relaxed);
            *entry
        });
        match saved {
            Some(entry) if entry.hash.is_some() || entry.stamp.is_some() || entry.widest > 0 => saved,
            _ => self.learnt().get(version).copied().or(saved),
        }
    }

    fn learnt(&self) -> MutexGuard<'_, HashMap<Version, Entry>> {
        self.learnt.lock().expect("nothing panics under this lock")
    }
}

/// Whether the ends of a file show that it may be stamped or blank.
fn is_worth_reading(path: &Path, size: u64) -> io::Result<bool> {
    let (mut file, mut end) = (File::open(path)?, [0; stamp::END_BYTES]);
    let Some(last) = size.checked_sub(end.len() as u64) else { return Ok(true) };
    file.read_exact(&mut end)?;
    if stamp::may_be_at_start(&end) || is_blank(&end) {
        return Ok(true);
    }
    file.seek(SeekFrom::Start(last))?;
    file.read_exact(&mut end)?;
    Ok(stamp::may_be_at_end(&end))
}

fn not_smaller_key(size: u64, settings: SettingsHash, source: SourceHash) -> NotSmallerKey {
    [&size.to_le_bytes()[..], &settings, &source].concat().try_into().expect("the parts fill a verdict")
}

fn file_name(name: &str) -> String {
    format!("{EDITION}-{name}")
}

fn read(name: &str) -> Vec<u8> {
    state::root().ok().and_then(|root| fs::read(root.join(FOLDER).join(file_name(name))).ok()).unwrap_or_default()
}

/// A record is the version, a byte of flags, the hash, the stamp, and the width.
fn encode((version, entry): (&Version, &Entry)) -> [u8; RECORD_BYTES] {
    let flags = u8::from(entry.hash.is_some()) | u8::from(entry.stamp.is_some()) << 1 | u8::from(entry.is_blank) << 2;
    let (source, settings, shot) =
        entry.stamp.map(|stamp| (stamp.source, stamp.settings, stamp.shot)).unwrap_or_default();
    let (hash, shot) = (entry.hash.unwrap_or_default(), shot.unwrap_or_default());
    [version, &[flags][..], &hash, &source, &settings, &shot, &entry.widest.to_le_bytes()]
        .concat()
        .try_into()
        .expect("the parts fill a record")
}

fn decode(record: &[u8; RECORD_BYTES]) -> (Version, Entry) {
    fn part<const LENGTH: usize>(record: &[u8], at: usize) -> [u8; LENGTH] {
        *record[at..].first_chunk().expect("the part lies inside the record")
    }
    let (flags, shot) = (record[16], Some(part(record, 35)).filter(|shot| *shot != [0; 4]));
    let stamp = (flags & 2 != 0).then(|| Stamp { source: part(record, 24), settings: part(record, 31), shot });
    let hash = (flags & 1 != 0).then(|| part(record, 17));
    (part(record, 0), Entry { stamp, hash, is_blank: flags & 4 != 0, widest: u32::from_le_bytes(part(record, 39)) })
}
