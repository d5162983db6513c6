//! HEIC and AVIF: one container (ISO/IEC 23008-12) around two codecs.

mod av1;
#[cfg(feature = "heic")]
mod hevc;
mod items;
mod planar;
mod sequence;

use heifer_isobmff::boxes::{ColorInfo, Property};
use heifer_isobmff::{HeifFile, ItemId};
use trimsail_base::{Error, Result};

use self::planar::{Planar, Signal};
use self::sequence::Sequence;
use super::{Header, RawFrame, damaged, truncated};
use crate::colour::{Colour, Model};
use crate::decode::Visit;
use crate::geometry::Rect;
use crate::metadata::{Blocks, Metadata};
use crate::orient::Orientation;
use crate::samples::Sample;
use crate::{Format, Size, Threads, limits};

pub(super) fn header(bytes: &[u8], format: Format) -> Result<Header> {
    let sequence = Sequence::parse(bytes, format)?;
    let file = HeifFile::parse(bytes);
    let blocks = file.as_ref().map_or(Blocks::default(), |file| Blocks {
        exif: file.exif(file.primary_id).ok().flatten(),
        xmp: file.xmp(file.primary_id).ok().flatten(),
        ..Blocks::default()
    });
    let mut header = Header::new(format, Size::default(), Metadata::from(blocks));
    let view = if let Some(sequence) = sequence {
        (header.frames, header.plays, header.has_alpha) = (sequence.frames(), sequence.plays, sequence.has_alpha());
        sequence.view
    } else {
        let file = file.map_err(|cause| failure(format, cause))?;
        let items = items::Items { file: &file, format };
        header.has_alpha = items.has_alpha();
        items.view()?
    };
    limits::check_pixels(view.coded, 1)?;
    // The container's transforms are the whole truth; an EXIF orientation only repeats them.
    Ok(Header {
        size: view.area.size,
        orientation: view.orientation,
        pixel_shape: view.pixel_shape,
        is_deep: view.is_deep,
        colour: view.colour.unwrap_or(Colour::Srgb),
        ..header
    })
}

pub(super) fn each_frame(bytes: &[u8], header: &Header, threads: Threads, visit: Visit<RawFrame>) -> Result<()> {
    let format = header.format;
    if let Some(sequence) = Sequence::parse(bytes, format)? {
        return sequence.each_frame(threads, visit);
    }
    let file = HeifFile::parse(bytes).map_err(|cause| failure(format, cause))?;
    let items = items::Items { file: &file, format };
    let frame = if header.is_deep { items.decode::<u16>(threads) } else { items.decode::<u8>(threads) };
    visit(frame?).map(drop)
}

/// How the properties of an item or a track say to show its coded picture.
struct View {
    coded: Size,
    area: Rect,
    orientation: Orientation,
    colour: Option<Colour>,
    signal: Option<Signal>,
    pixel_shape: Option<f64>,
    is_deep: bool,
}

impl View {
    /// `properties` lists the outermost item's first. Colour comes from the first that has any.
    fn new<'a>(coded: Size, format: Format, properties: impl Iterator<Item = &'a Property>) -> Result<Self> {
        let mut view = Self {
            coded,
            area: Rect::whole(coded),
            orientation: Orientation::default(),
            colour: None,
            signal: None,
            pixel_shape: None,
            is_deep: false,
        };
        let (mut profile, mut is_grey) = (None, false);
        for property in properties {
            match property {
                Property::Rotation(quarters) => {
                    (0..*quarters).for_each(|_| view.orientation = view.orientation.then_turn_anticlockwise())
                }
                Property::Mirror(top_to_bottom) => view.orientation = view.orientation.then_mirror(*top_to_bottom),
                &Property::CleanAperture { width, height, horiz_offset, vert_offset } => {
                    let spans =
                        aperture(coded.width, width, horiz_offset).zip(aperture(coded.height, height, vert_offset));
                    let ((left, width), (top, height)) =
                        spans.ok_or_else(|| damaged(format, "its crop lies outside the picture"))?;
                    view.area = Rect { left, top, size: Size::new(width, height) };
                }
                Property::Color(ColorInfo::Icc(bytes)) if !bytes.is_empty() => _ = profile.get_or_insert(bytes),
                &Property::Color(ColorInfo::Nclx { primaries, transfer, matrix, full_range })
                    if view.signal.is_none() =>
                {
                    view.signal = Some(Signal { matrix, is_full_range: full_range });
                    // Code point 2 is "unspecified", which leaves the word to the stream.
                    view.colour =
                        ((primaries, transfer) != (2, 2)).then(|| Colour::from_code_points(primaries, transfer));
                }
                Property::HevcConfig(config) => {
                    view.is_deep |= config.bit_depth_luma.max(config.bit_depth_chroma) > 8;
                    is_grey = config.chroma_format == 0;
                }
                Property::Unknown(name, spacing) if name.0 == *b"pasp" => {
                    if let [across, down] = *spacing.as_chunks().0 {
                        let shape = f64::from(u32::from_be_bytes(across)) / f64::from(u32::from_be_bytes(down));
                        view.pixel_shape.get_or_insert(shape);
                    }
                }
                Property::Unknown(name, config) if name.0 == *b"av1C" => {
                    let flags = config.get(2).copied().unwrap_or(0);
                    view.is_deep |= flags & 0x40 != 0;
                    is_grey = flags & 0x10 != 0;
                }
                _ => {}
            }
        }
        if let Some(profile) = profile.filter(|_| !matches!(view.colour, Some(Colour::Hdr { .. }))) {
            view.colour = Some(Colour::Icc(profile.clone(), if is_grey { Model::Grey } else { Model::Rgb }));
        }
        Ok(view)
    }

    fn frame<T: Sample>(
        &self,
        mut picture: Planar<T>,
        alpha: Option<Planar<T>>,
        is_premultiplied: bool,
        format: Format,
    ) -> Result<RawFrame> {
        let covers = |planar: &Planar<T>| self.area.clipped_to(planar.luma.size) == self.area;
        if !covers(&picture) || !alpha.as_ref().is_none_or(covers) {
            return Err(damaged(format, "the picture is smaller than its header says"));
        }
        picture.signal = self.signal.unwrap_or(picture.signal);
        let colour = self.colour.is_none().then(|| Colour::from_code_points(picture.primaries, picture.transfer));
        Ok(RawFrame { colour, ..picture.into_samples(self.area, alpha, is_premultiplied).into() })
    }
}

/// The start and length of a `clap` crop along a side of `full` pixels (ISO/IEC 14496-12, 12.1.4).
fn aperture(full: u32, length: (u32, u32), offset: (i32, u32)) -> Option<(u32, u32)> {
    let length = (f64::from(length.0) / f64::from(length.1)).round();
    let start = (f64::from(offset.0) / f64::from(offset.1) + (f64::from(full) - length) / 2.0).floor();
    (length >= 1.0 && start >= 0.0 && start + length <= f64::from(full)).then_some((start as u32, length as u32))
}

fn failure(format: Format, cause: heifer_isobmff::Error) -> Error {
    match cause {
        heifer_isobmff::Error::UnexpectedEof => truncated(format),
        cause => damaged(format, cause),
    }
}

/// Codecs pad to whole blocks, but a stream that claims much more than its container's `size` is lying.
fn max_coded_pixels(size: Size) -> u64 {
    Size::new(size.width + 256, size.height + 256).pixels()
}

fn is_alpha_urn(urn: &[u8]) -> bool {
    urn.starts_with(b"urn:mpeg:hevc:2015:auxid:1") || urn.starts_with(b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha")
}

fn first_input(file: &HeifFile<'_>, item: ItemId) -> Option<ItemId> {
    file.referenced_items(item, b"dimg").first().copied()
}
