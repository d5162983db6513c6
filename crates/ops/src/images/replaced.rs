//! What becomes of an output when another file has taken its source's name.
//!
//! The stamp holds no path, so a second camera card looks just like an edit. The output may be the only copy of its
//! picture, so it is replaced only on evidence that the new source is the same picture. Otherwise it is kept.

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use trimsail_base::memory::Budget;
use trimsail_base::{Cancel, Error, Result, Roots, volume};
use trimsail_image::stamp::{SourceHash, Stamp, short_hash};
use trimsail_image::{Bounds, Info, Likeness, Settings, decode, probe, working_memory};

use super::{file, find};

/// Hidden, since a picture that someone replaced on purpose should not be published.
const FOLDER: &str = ".trimsail-replaced";

/// What to do with the output that has `stamp`.
pub(super) struct OldOutput {
    pub stamp: Stamp,
    /// Where to keep it. `None` means that the new source is an edit of its picture.
    pub kept: Option<PathBuf>,
}

#[derive(Clone, Copy)]
enum Relation {
    Edit,
    /// The camera's EXIF is the same and the pixels are not, as after a crop.
    SameShot,
    Unknown,
}

/// Judges the old outputs of one source. Those of a set were made from one file, which is judged once, by the first.
pub(super) struct Judge<'a> {
    source: &'a Path,
    cancel: &'a Cancel,
    last: Option<(SourceHash, Relation)>,
}

impl<'a> Judge<'a> {
    pub fn new(source: &'a Path, cancel: &'a Cancel) -> Self {
        Self { source, cancel, last: None }
    }

    pub fn old_output(&mut self, output: &Path, stamp: Stamp) -> OldOutput {
        let relation = match self.last {
            Some((made_from, relation)) if made_from == stamp.source => relation,
            _ => relation(self.source, output, stamp, self.cancel).unwrap_or(Relation::Unknown),
        };
        self.last = Some((stamp.source, relation));
        let kept = match relation {
            Relation::Edit => None,
            Relation::SameShot => Some(hidden_place(output, stamp)),
            Relation::Unknown => Some(place(self.source, output, stamp)),
        };
        OldOutput { stamp, kept }
    }
}

/// Moves `output` to `place`, and returns that. `None` means that another run was quicker.
pub(super) fn keep(output: &Path, place: PathBuf, roots: &Roots) -> Result<Option<PathBuf>> {
    let folder = find::folder_of(&place);
    roots.check(folder)?;
    let stamp = |path| Stamp::read(&file::read_source(path).ok()?);
    let moved = fs::create_dir_all(folder).and_then(|()| match volume::rename_unless_taken(output, &place) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists && stamp(&place) == stamp(output) => {
            volume::rename(output, &place)
        }
        moved => moved,
    });
    match moved {
        Ok(()) => Ok(Some(place)),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::io(&format!("keep the picture in {} as", output.display()), &place, &cause)),
    }
}

pub(super) fn warning(output: &Path, kept: &Path) -> String {
    format!("{} showed another picture, which is kept as {}", output.display(), kept.display())
}

fn relation(source: &Path, output: &Path, stamp: Stamp, cancel: &Cancel) -> Result<Relation> {
    let turn = Budget::process().turn_to_read(file::source_facts(source)?.size);
    let new = file::read_source(source)?;
    let new_info = probe(&new)?;
    let otherwise = match (new_info.shot, stamp.shot) {
        (Some(new), Some(old)) if new == old => Relation::SameShot,
        (Some(_), Some(_)) => return Ok(Relation::Unknown),
        // Two shots from one tripod are as alike as an edit is, so a camera's file needs its EXIF to vouch for it.
        _ if is_from_camera(source) => return Ok(Relation::Unknown),
        _ => Relation::Unknown,
    };
    let old = file::read_source(output)?;
    let old_info = probe(&old)?;
    // A thumbnail is no substitute for the picture, nor one frame for many.
    if new_info.size.pixels() * 2 < old_info.size.pixels() || new_info.frames < old_info.frames {
        return Ok(otherwise);
    }
    let bounds = Bounds { max_width: Some(Likeness::SIDE), max_height: Some(Likeness::SIDE) };
    let needed = |info: &Info| working_memory(info, &Settings { bounds, ..Settings::default() });
    let _room =
        Budget::process().reserve((new.len() + old.len()) as u64 + needed(&new_info).max(needed(&old_info)), cancel)?;
    drop(turn);
    let context = trimsail_image::Context::of_process(cancel);
    let likeness = |bytes| Likeness::of(&decode(bytes, bounds, &context)?, &context);
    Ok(if likeness(&new)?.is_edit_of(&likeness(&old)?) { Relation::Edit } else { otherwise })
}

/// Where `output` is kept once an unrelated picture takes its name: a camera's photo stays among the others.
pub(super) fn place(source: &Path, output: &Path, stamp: Stamp) -> PathBuf {
    match is_from_camera(source) {
        true => output.with_file_name(name(output, stamp)),
        false => hidden_place(output, stamp),
    }
}

fn hidden_place(output: &Path, stamp: Stamp) -> PathBuf {
    output.with_file_name(FOLDER).join(name(output, stamp))
}

/// It follows from the stamp, so the same picture is never kept twice.
fn name(output: &Path, stamp: Stamp) -> OsString {
    let mut name = output.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{}.", hex::encode(short_hash::<4>(&[&stamp.source[..], &stamp.settings].concat()))));
    name.push(output.extension().unwrap_or_default());
    name
}

/// Whether the name is a counter's, as in `IMG_0001`, `_DSC0001` or `P1010001`, or the file is in a card's `DCIM`.
fn is_from_camera(source: &Path) -> bool {
    let stem = find::stem(source.file_name().unwrap_or_default()).as_encoded_bytes();
    let digits = stem.iter().rev().take_while(|letter| letter.is_ascii_digit()).count();
    // The DCF standard has eight letters, and an iPhone's edits have nine.
    let is_counted =
        digits >= 4 && stem.len() <= 9 && stem.iter().all(|&letter| letter.is_ascii_alphanumeric() || letter == b'_');
    is_counted || source.iter().any(|folder| folder.eq_ignore_ascii_case("DCIM"))
}
