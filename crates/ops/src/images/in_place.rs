//! Replaces a source by a smaller file of itself. No copy is kept, so every doubt leaves the source as it is.

use std::fs::File;
use std::io;
use std::path::Path;

use trimsail_base::{Result, volume};
use trimsail_image::stamp::{SettingsHash, ShotHash, SourceHash, Stamp, short_hash};
use trimsail_image::{Bounds, Context, Encoded, Info, Settings, decode, has_attachment, needs_colour_conversion};
use trimsail_lighten::Preset;

use super::Reason;
use super::file::{self, Facts};

/// A replaced source has one of these in its stamp, where an output has the hash of its shot. It stays a source.
const RECODED: ShotHash = *b"self";
const REPACKED: ShotHash = *b"same";
/// The guards compare a coarse grid, so they need no more pixels than this.
const CHECKED_SIDE: u32 = 512;

/// Whether the stamp is that of a replaced source.
pub(super) fn is_mark(stamp: &Stamp) -> bool {
    matches!(stamp.shot, Some(RECODED | REPACKED))
}

/// Whether the stamp is that of a source which was replaced without loss.
pub(super) fn lost_nothing(stamp: &Stamp) -> bool {
    stamp.shot == Some(REPACKED)
}

/// The stamp for the replacement of a source that had the hash `source`.
pub(super) fn mark(info: &Info, source: SourceHash, settings: SettingsHash, encoded: &Encoded) -> Stamp {
    let keeps_size = encoded.size == info.size;
    // At another size it is another source, whose outputs have to be made again.
    let source = if keeps_size { source } else { short_hash(&encoded.bytes) };
    let is_exact = keeps_size && encoded.is_lossless();
    Stamp { source, settings, shot: Some(if is_exact { REPACKED } else { RECODED }) }
}

/// Why the file at `path` may not be replaced, whatever is in it.
pub(crate) fn obstacle(path: &Path) -> Option<Reason> {
    let found = path.symlink_metadata().ok()?;
    if found.is_symlink() || volume::has_other_names(path, &found) {
        return Some(Reason::Linked);
    }
    found.permissions().readonly().then_some(Reason::ReadOnly)
}

/// Why `file`, which has the header `info`, is not even encoded.
pub(super) fn reason_to_leave(file: &[u8], info: &Info, settings: &Settings) -> Option<Reason> {
    let was_compressed = Stamp::read(file).is_some_and(|stamp| !lost_nothing(&stamp));
    if was_compressed && settings.output_size(info) == info.size {
        return Some(Reason::UpToDate);
    }
    let would_lose = info.is_deep || has_attachment(file) || needs_colour_conversion(file).unwrap_or(true);
    would_lose.then_some(Reason::WouldLose)
}

/// Why `encoded` may not take the place of `file`. It has to gain clearly, and to decode to the same picture.
pub(super) fn reason_to_reject(
    file: &[u8],
    info: &Info,
    encoded: &Encoded,
    context: &Context,
) -> Result<Option<Reason>> {
    if Preset::IN_PLACE.check_size(info, file.len(), encoded).is_some() {
        return Ok(Some(Reason::NoClearGain));
    }
    let small = |file| decode(file, Bounds::square(CHECKED_SIDE), context);
    let regressions = Preset::IN_PLACE.check_picture(&small(file)?, &small(&encoded.bytes)?);
    Ok((!regressions.is_empty()).then_some(Reason::WouldLose))
}

/// Gives `draft` the owner, mode and extended attributes of `source`, before it holds anything.
pub(super) fn inherit(draft: &File, source: &Path) -> io::Result<()> {
    let old = source.metadata()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};

        use xattr::FileExt;

        let new = draft.metadata()?;
        if (new.uid(), new.gid()) != (old.uid(), old.gid()) {
            fchown(draft, Some(old.uid()), Some(old.gid()))
                .map_err(|cause| io::Error::new(cause.kind(), format!("its owner cannot be kept ({cause})")))?;
        }
        // Access lists and a file manager's tags are among them. Some belong to the system, which sets its own.
        for name in xattr::list(source).into_iter().flatten() {
            if let Ok(Some(value)) = xattr::get(source, &name) {
                let _ = draft.set_xattr(&name, &value);
            }
        }
    }
    // Some file systems have no permissions to keep.
    let _ = draft.set_permissions(old.permissions());
    Ok(())
}

/// Whether the file still has `facts`, and the content that hashed to `content`. File times alone tick too coarsely.
pub(super) fn is_unchanged(path: &Path, facts: &Facts, content: blake3::Hash) -> bool {
    file::read_source(path).is_ok_and(|bytes| blake3::hash(&bytes) == content)
        && file::source_facts(path).is_ok_and(|now| now.version == facts.version)
        && obstacle(path).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_lossless_replacement_is_marked_as_having_lost_detail() {
        let info = trimsail_image::probe(include_bytes!("../../../image/tests/fixtures/alpha/plain.webp")).unwrap();
        let Info { format, size, frames, .. } = info;
        let lossless =
            Encoded { bytes: Vec::new(), format, size, frames, quality: None, score: None, warnings: Vec::new() };
        assert!(lost_nothing(&mark(&info, [0; 7], [0; 4], &lossless)));
        assert!(!lost_nothing(&mark(&info, [0; 7], [0; 4], &Encoded { score: Some(92.0), ..lossless })));
    }
}
