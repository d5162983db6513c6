//! Reading a large PNG without holding all of it.

use std::io::{self, BufRead, Read, Seek};

use png::BitDepth;
use trimsail_base::Result;

use super::{channels, decoder, ends_with_pixels, failure};
use crate::Size;
use crate::decode::Strips;
use crate::samples::{Packed, Samples};
use crate::source::Source;

const NO_PIXELS: &[u8] = b"\0\0\0\0IDAT\x35\xaf\x06\x1e";

/// The file with its pixels left out. `None` for an animation, and for an output of ours, whose stamp covers them all.
pub(crate) fn outline(file: &mut (impl BufRead + Seek)) -> io::Result<Option<Vec<u8>>> {
    let mut outline = vec![0; 8];
    file.read_exact(&mut outline)?;
    loop {
        let mut head = [0; 8];
        file.read_exact(&mut head)?;
        let [a, b, c, d, name @ ..] = head;
        let with_checksum = i64::from(u32::from_be_bytes([a, b, c, d])) + 4;
        match &name {
            b"acTL" | crate::stamp::NAME => return Ok(None),
            b"IDAT" => {
                file.seek_relative(with_checksum)?;
                if !outline.ends_with(NO_PIXELS) {
                    outline.extend(NO_PIXELS);
                }
            }
            _ => {
                outline.extend(head);
                file.by_ref().take(with_checksum as u64).read_to_end(&mut outline)?;
            }
        }
        if &name == b"IEND" {
            return Ok(Some(outline));
        }
    }
}

/// Strips of `rows` rows, or `None` if the file has to be decoded whole.
pub(in crate::decode) fn strips(source: Source<'_>, rows: u32) -> Result<Option<Strips<'_>>> {
    let mut reader = decoder(source.reader()?).read_info().map_err(failure)?;
    let info = reader.info();
    if info.interlaced || info.animation_control.is_some() || ends_with_pixels(source.outline()) {
        return Ok(None);
    }
    let (width, height) = info.size();
    let (colour, depth) = reader.output_color_type();
    let channels = channels(colour);
    let strip = move |top: u32| {
        let size = Size::new(width, rows.min(height - top));
        let row_bytes = width as usize * channels.count() * if depth == BitDepth::Sixteen { 2 } else { 1 };
        let mut data = vec![0; row_bytes * size.height as usize];
        for row in data.chunks_exact_mut(row_bytes) {
            reader.read_row(row).map_err(failure)?;
        }
        if top + size.height == height {
            // Asking for one more has the last checksum read.
            reader.read_row(&mut []).map_err(failure)?;
        }
        Ok(if depth == BitDepth::Sixteen {
            let data = data.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect();
            Samples::Sixteen(Packed { size, channels, data })
        } else {
            Samples::Eight(Packed { size, channels, data })
        })
    };
    Ok(Some(Box::new((0..height).step_by(rows as usize).map(strip))))
}
