//! A JPEG encoder: planes in, a plain JFIF file out. It does no I/O.
//!
//! `tables` and `levels` decide the look, and `scan` codes the levels. [`repack`] codes those of an existing file again,
//! and [`reduced`] decodes one for a thumbnail.

mod dct;
mod frame;
mod levels;
mod reduce;
mod repack;
mod scan;
mod tables;
mod tuning;

use std::borrow::Cow;

use trimsail_signal::{grounds, halved, padded, step_at};

use frame::{Component, Frame, marker, push_segment};
pub use reduce::{Reduction, reduced};
pub use repack::{RepackError, has_attachment, repack};
use scan::Progression;
pub use tables::SCALE;
use tables::{Chroma, Table};
pub use tuning::Tuning;

pub struct Picture<'a> {
    pub width: u16,
    pub height: u16,
    /// Full-range Y, Cb and Cr. Chroma is either of full size, or of half the size rounded up.
    pub planes: [&'a [u8]; 3],
}

#[derive(Clone, Copy)]
pub struct Options {
    /// 1 to 100, on sharp's scale.
    pub quality: f32,
    pub is_progressive: bool,
    /// Chroma of full size is otherwise halved.
    pub keeps_chroma: bool,
}

pub fn encode(picture: &Picture, options: Options, tuning: &Tuning) -> Vec<u8> {
    let (width, height) = (usize::from(picture.width), usize::from(picture.height));
    let [luma, blue, red] = picture.planes;
    let chroma = match blue.len() < luma.len() {
        true => Chroma::AlreadyHalved,
        false if options.keeps_chroma => Chroma::Full,
        false => Chroma::Halved,
    };
    let smaller = (chroma == Chroma::Halved).then(|| [blue, red].map(|plane| halved(plane, width)));
    let planes = smaller.as_ref().map_or(picture.planes, |[blue, red]| [luma, blue, red]);
    let sampling = if chroma == Chroma::Full { 1 } else { 2 };
    let step = step_at(&SCALE, options.quality);
    let mut tables = [Table::luma(step, tuning), Table::chroma(step, chroma, tuning)];
    let widths = [width, width.div_ceil(sampling), width.div_ceil(sampling)];
    if grounds::find(&[0, 1, 2].map(|plane| (planes[plane], widths[plane]))).iter().any(Option::is_some) {
        tables.iter_mut().for_each(Table::keep_flat_colours);
    }
    let component = |(plane, samples): (usize, &[u8])| {
        let (factor, table) = if plane == 0 { (sampling, 0) } else { (1, 1) };
        let [blocks_x, blocks_y] = [width, height].map(|side| side.div_ceil(8 * sampling) * factor);
        let is_whole = widths[plane] == 8 * blocks_x && samples.len() == 64 * blocks_x * blocks_y;
        let samples: Cow<'_, [u8]> = if is_whole {
            samples.into()
        } else {
            padded(samples, widths[plane], [0, 0, blocks_x * 8, blocks_y * 8]).into()
        };
        let levels = levels::quantise(&samples, blocks_x * 8, &tables[table], tuning);
        Component { id: plane as u8 + 1, sampling: [factor; 2], table: table as u8, plane: levels }
    };
    let frame = Frame {
        size: [picture.width, picture.height],
        tables: tables.iter().map(|table| table.steps).collect(),
        components: planes.into_iter().enumerate().map(component).collect(),
    };
    let mut file = vec![0xff, marker::START_OF_IMAGE];
    // Version 1.1, square pixels and no thumbnail.
    push_segment(&mut file, marker::JFIF, b"JFIF\0\x01\x01\0\0\x01\0\x01\0\0");
    let progressions = [0, 1, 2].map(|component| Progression::likely_best(&frame, component));
    scan::write_frame(&frame, options.is_progressive.then_some(&progressions), &mut file);
    file
}
