//! Making a JPEG smaller without changing a pixel.

use libjpeg_turbo_rs::encode::pipeline::inject_metadata_full;
use trimsail_base::{Code, Result, catch_panic};

use crate::decode::Header;
use crate::{Context, Format, encode, memory};

const APP2: u8 = 0xe2;

/// The JPEG in `file` with the same pixels in fewer bytes, as `jpegtran -optimize -progressive` makes it.
///
/// The colour profile and the orientation always stay, with the creator and the copyright. With `keep_metadata`, so does
/// every other segment.
///
/// It gives `None` if that is no smaller, or if the file is not a plain, whole JPEG of eight bits. That includes one with
/// a gain map, a video or a second picture attached, which would be lost.
pub fn repack(file: &[u8], keep_metadata: bool, context: &Context) -> Result<Option<Vec<u8>>> {
    let header = Header::read(file)?;
    if header.format != Format::Jpeg {
        return Ok(None);
    }
    let _room = context.reserve(memory::repacking_memory(header.size))?;
    context.cancel.check()?;
    let keep = |marker, payload: &[u8]| keep_metadata || (marker == APP2 && payload.starts_with(b"ICC_PROFILE\0"));
    let Ok(Ok(mut repacked)) = catch_panic(Code::DecodeFailed, || Ok(trimsail_jpeg::repack(file, keep))) else {
        return Ok(None);
    };
    if !keep_metadata {
        let exif = header.metadata.exif_for_stored_pixels();
        repacked = inject_metadata_full(&repacked, None, exif.as_deref(), None, None)
            .map_err(|cause| encode::failed(Format::Jpeg, cause))?;
    }
    Ok((repacked.len() < file.len()).then_some(repacked))
}
