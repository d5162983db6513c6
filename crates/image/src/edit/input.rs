//! Opens an input, and gives its frames as they are stored.

use std::borrow::Cow;
use std::ops::{ControlFlow, Range};

use serde::Deserialize;
use trimsail_base::{Code, Error, Result, catch_panic};

use super::canvas::Canvas;
use super::create::Bare;
use crate::colour::Model;
use crate::decode::storage::{SCREEN_DENSITY, Storage, Unit};
use crate::decode::{Header, damaged, svg};
use crate::geometry::Window;
use crate::layout::Layout;
use crate::metadata::Metadata;
use crate::orient::Orientation;
use crate::pipeline::{Frame, Wanted};
use crate::{Context, Format, Info, Picture, Size, Source, image, limits, memory};

/// How long a frame of raw pixels is shown.
const DEFAULT_DELAY_MS: u32 = 100;

/// An image to read.
pub struct Input<'a> {
    /// A file, raw pixels, or nothing for an image that is created.
    pub file: Source<'a>,
    /// How to read it.
    pub reading: Reading,
}

/// The options of an [`Input`]. The default reads the first frame of a file, as it is stored, in sRGB.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reading {
    pub(super) auto_orient: bool,
    ignore_icc: bool,
    /// An SVG's dots per inch.
    density: Option<f64>,
    page: u32,
    /// A negative number is all the rest.
    pages: Option<i32>,
    /// 0 leaves only the library's own limit.
    limit_input_pixels: u64,
    pub(super) bare: Option<Bare>,
}

impl Input<'_> {
    /// The key in an error's context which says that the header is at fault, and not the pixels.
    pub const IN_HEADER: &'static str = "in_header";

    /// The format of its file, or `None` if it is not one.
    pub fn format(&self) -> Result<Option<Format>> {
        self.reading.bare.is_none().then(|| Format::sniff(self.file.outline())).transpose()
    }
}

/// Takes a frame and its delay in milliseconds.
pub(super) type Sink<'a> = &'a mut dyn FnMut(Canvas, u32) -> Result<()>;

pub(super) struct Opened<'a> {
    pub input: &'a Input<'a>,
    /// What is read in place of the input's file.
    mended: Option<Vec<u8>>,
    pub header: Header,
    pub storage: Storage,
    /// Of one frame as it is stored. An SVG's is at its density.
    pub size: Size,
    /// The same before it was rounded.
    pub exact_size: (f64, f64),
    /// The frames that are asked for.
    pub pages: Range<u32>,
    /// A JPEG may be shrunk nearly all the way as it is decoded.
    pub is_quick: bool,
}

impl<'a> Opened<'a> {
    pub fn new(input: &'a Input<'a>) -> Result<Self> {
        let Input { file, reading } = input;
        let mended = if input.format() == Ok(Some(Format::Svg)) { svg::sized_by_content(file.outline()) } else { None };
        let (header, storage) = match &reading.bare {
            Some(bare) => bare_header(bare, file.outline())?,
            None => file_header(mended.as_deref().unwrap_or(file.outline()))
                .map_err(|error| error.with(Input::IN_HEADER, true))?,
        };
        let exact_size = exact_size(&header, &storage, reading.density.unwrap_or(SCREEN_DENSITY));
        let size = Size::new(exact_size.0.round().max(1.0) as u32, exact_size.1.round().max(1.0) as u32);
        let pages = match reading.bare {
            Some(_) => 0..header.frames,
            None => chosen_pages(reading, storage.pages)?,
        };
        let (pixels, limit) = (size.pixels().saturating_mul(pages.len() as u64), reading.limit_input_pixels);
        if limit > 0 && pixels > limit {
            return Err(Error::new(Code::LimitExceeded, "Input image exceeds pixel limit").with("limit", limit));
        }
        Ok(Self { input, mended, header, storage, size, exact_size, pages, is_quick: false })
    }

    pub fn format(&self) -> Option<Format> {
        self.input.reading.bare.is_none().then_some(self.header.format)
    }

    pub fn frames(&self) -> u32 {
        self.pages.len() as u32
    }

    /// In dots per inch.
    pub fn density(&self) -> Option<f64> {
        match self.header.format {
            Format::Svg => Some(self.input.reading.density.unwrap_or(SCREEN_DENSITY)),
            // One dot a millimetre is what programs write when they do not know.
            _ => self.storage.density.filter(|&dots| dots > 25.401 && dots.is_finite()),
        }
    }

    /// The turn that is part of the format, which every reader makes.
    pub fn built_in_turn(&self) -> Orientation {
        let is_built_in = matches!(self.header.format, Format::Avif | Format::Heic);
        if is_built_in { self.header.orientation } else { Orientation::default() }
    }

    /// The turn that EXIF asks for beyond that.
    pub fn exif_turn(&self) -> Orientation {
        if self.built_in_turn() == self.header.orientation { Orientation::default() } else { self.header.orientation }
    }

    /// The same, if the caller wants it made.
    pub fn automatic_turn(&self) -> Orientation {
        if self.input.reading.auto_orient { self.exif_turn() } else { Orientation::default() }
    }

    pub fn memory_to_decode(&self, size: Size) -> u64 {
        memory::decoding_memory(&Info { size: self.header.size, ..self.header.info() }, size)
    }

    /// Gives `window` of each chosen frame at `size`. With `keeps_values`, colours stay in the file's profile.
    pub fn each_frame(
        &self,
        window: Window,
        size: Size,
        keeps_values: bool,
        context: &Context,
        sink: Sink,
    ) -> Result<()> {
        let Self { input: Input { file, reading }, header, storage, pages, .. } = self;
        let file = self.mended.as_ref().map_or(*file, Source::from);
        limits::check_requested(size, self.frames())?;
        let canvas = |picture: Picture, profile: Option<Vec<u8>>| {
            let has_alpha = header.has_alpha || picture.has_alpha();
            Canvas { picture, is_grey: storage.is_grey, has_alpha, profile: profile.filter(|_| !reading.ignore_icc) }
        };
        if let Some(bare) = &reading.bare {
            return pages.clone().try_for_each(|index| {
                let whole = bare.frame(file.outline(), index as usize)?;
                sink(canvas(Picture::cut(Cow::Owned(whole), window, size, context.threads), None), DEFAULT_DELAY_MS)
            });
        }
        if header.format == Format::Tiff && pages.end > 1 {
            return Err(Error::argument("pages", "cannot reach past the first page of a TIFF"));
        }
        let layout = Layout { window: self.in_own_units(window), ..Layout::whole(header.size, size) };
        // Eight-bit colours are converted after resizing, when there are fewer. Deep ones would lose by that.
        let exact_colour = keeps_values || reading.ignore_icc || !header.is_deep;
        let mut next = 0;
        let mut visit = |Frame { picture, profile, delay_ms }| {
            context.cancel.check()?;
            if pages.contains(&next) {
                sink(canvas(picture, profile), delay_ms)?;
            }
            next += 1;
            Ok(if next < pages.end { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        };
        let decoded = image::each_frame(
            file,
            header,
            Wanted { layout, exact_colour, is_unturned: true, is_quick: self.is_quick },
            context,
            &mut visit,
        );
        file.check_unchanged().and(decoded)?;
        if next < pages.end { Err(damaged(header.format, "a frame is missing")) } else { Ok(()) }
    }

    /// The chosen frames at full size, one below the other, and upright if the caller wants that.
    pub fn whole(&self, context: &Context) -> Result<Canvas> {
        let mut stack = None;
        self.each_frame(Window::whole(self.size), self.size, false, context, &mut |mut frame, _| {
            frame.picture = self.built_in_turn().then(self.automatic_turn()).apply(frame.take_picture());
            frame.stack_on(&mut stack)
        })?;
        Ok(stack.expect("a frame was chosen"))
    }

    /// An SVG is drawn from a window in its own units, whatever the density.
    fn in_own_units(&self, window: Window) -> Window {
        let Some((width, height)) = self.header.exact_size else { return window };
        window.reduced(f64::from(self.size.width) / width, f64::from(self.size.height) / height)
    }
}

fn file_header(bytes: &[u8]) -> Result<(Header, Storage)> {
    let header = Header::read(bytes)?;
    let storage = catch_panic(Code::DecodeFailed, || Storage::read(bytes, &header))?;
    Ok((header, storage))
}

fn bare_header(bare: &Bare, bytes: &[u8]) -> Result<(Header, Storage)> {
    let (size, channels) = (bare.frame_size(), bare.channels());
    let frames = bare.height / size.height.max(1);
    limits::check_requested(size, frames)?;
    bare.check_length(bytes)?;
    let still = Header::new(Format::Png, size, Metadata::default());
    let header = Header { has_alpha: channels.has_alpha(), is_deep: bare.is_deep, frames, ..still };
    let pages = bare.page_height.map(|_| frames);
    Ok((header, Storage { is_grey: Model::of(channels) == Model::Grey, pages, ..Storage::default() }))
}

fn exact_size(header: &Header, storage: &Storage, density: f64) -> (f64, f64) {
    /// CSS's, by which an SVG's inches were turned into pixels.
    const PIXELS_PER_INCH: f64 = 96.0;
    let Some((width, height)) = header.exact_size else { return (header.size.width.into(), header.size.height.into()) };
    let [across, down] = storage.units.map(|unit| match unit {
        Unit::Pixel => 1.0,
        // sharp's text is 12 pixels high by default, and a browser's is 16.
        Unit::Em => 12.0 / 16.0,
        Unit::Paper => density / PIXELS_PER_INCH,
    });
    (width * across * density / SCREEN_DENSITY, height * down * density / SCREEN_DENSITY)
}

/// A format without pages ignores the choice, so an animated PNG is its first frame.
fn chosen_pages(reading: &Reading, available: Option<u32>) -> Result<Range<u32>> {
    let Some(available) = available else { return Ok(0..1) };
    let first = reading.page;
    let end = u32::try_from(reading.pages.unwrap_or(1)).map_or(available, |count| first.saturating_add(count));
    if first >= end || end > available {
        return Err(Error::invalid_argument(format!(
            "bad page number: the image has pages 0 to {}",
            available.max(1) - 1
        )));
    }
    Ok(first..end)
}
