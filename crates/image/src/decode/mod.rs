//! Reading files. Each format's module has a `header`, which touches no pixels, and a decoder.

mod bmp;
mod canvas;
pub(crate) mod density;
mod gif;
mod heif;
mod jpeg;
pub(crate) mod jxl;
pub(crate) mod png;
#[cfg(feature = "edit")]
pub(crate) mod storage;
pub(crate) mod svg;
pub(crate) mod tiff;
mod webp;

use std::fmt::Display;
use std::ops::ControlFlow;

use trimsail_base::{Code, Error, Result, catch_panic};

use crate::colour::{Colour, Conversion};
use crate::geometry::Window;
use crate::metadata::{Metadata, ShotHash};
use crate::orient::Orientation;
use crate::samples::Samples;
use crate::source::Source;
use crate::{Format, Size, Threads, limits};

/// What a file's header says about it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Info {
    /// Told by the content, whatever the file is called.
    pub format: Format,
    /// The upright size.
    pub size: Size,
    /// An SVG's width and height before they were rounded to `size`. It can be drawn at any multiple of them.
    pub exact_size: Option<(f64, f64)>,
    /// Whether it has an alpha channel, which may still be fully opaque.
    pub has_alpha: bool,
    /// Whether it has over eight bits a sample.
    pub is_deep: bool,
    /// 1 for a still.
    pub frames: u32,
    /// How often an animation plays; 0 is for ever.
    pub plays: u16,
    /// Whether a TIFF has pages after the first.
    pub has_more_pages: bool,
    /// Whether its metadata says where it was taken.
    pub has_gps: bool,
    /// Whether its metadata is no more than an output has by default.
    pub has_credit_only: bool,
    /// Whether its coding has already cost it detail.
    pub is_lossy: bool,
    /// Which shot of a camera it is, where EXIF says.
    pub shot: Option<ShotHash>,
}

impl Info {
    /// The whole upright picture.
    pub(crate) fn window(&self) -> Window {
        let exact = |(width, height)| Window { left: 0.0, top: 0.0, width, height };
        self.exact_size.map_or(Window::whole(self.size), exact)
    }
}

/// Reads the header of the image in `file`, and refuses it if it is over a limit. It refuses an SVG too, which a
/// browser needs no pixels for.
pub fn probe<'a>(file: impl Into<Source<'a>>) -> Result<Info> {
    Header::read_raster(file.into().outline()).map(|header| header.info())
}

/// [`probe`] for [`convert`](crate::convert()), which reads a file as a photo viewer does.
pub fn probe_as_viewed<'a>(file: impl Into<Source<'a>>) -> Result<Info> {
    Header::read(file.into().outline())?.into_viewed().map(|header| header.info())
}

/// Whether even a lossless output of `file` has other colour values, as it has for CMYK, HDR, a grey profile or an
/// unusual gamma.
pub fn needs_colour_conversion(file: &[u8]) -> Result<bool> {
    let header = Header::read(file)?;
    Ok(header.is_cmyk || !matches!(Conversion::new(&header.colour, true), Conversion::Keep(_)))
}

pub(crate) struct Header {
    pub format: Format,
    /// The size as stored, before `orientation`.
    pub size: Size,
    /// The size as shown, before `orientation`.
    pub shown: Size,
    /// The width of a pixel over its height, where the file gives one that can be believed.
    pub pixel_shape: Option<f64>,
    pub exact_size: Option<(f64, f64)>,
    pub orientation: Orientation,
    pub is_lossy: bool,
    pub is_cmyk: bool,
    pub has_alpha: bool,
    pub is_deep: bool,
    pub frames: u32,
    pub plays: u16,
    pub has_more_pages: bool,
    pub colour: Colour,
    pub metadata: Metadata,
    /// A warning for each thing in the file that the decoder passes over.
    pub left_out: Vec<&'static str>,
}

impl Header {
    /// [`Self::read`] for the images of a page, where an SVG must stay a drawing.
    pub fn read_raster(bytes: &[u8]) -> Result<Self> {
        if Format::sniff(bytes)? == Format::Svg {
            let message = "the file is an SVG drawing, which a page shows best as it is; convert it to get pixels";
            return Err(Error::new(Code::UnsupportedFormat, message));
        }
        Self::read(bytes)
    }

    pub fn read(bytes: &[u8]) -> Result<Self> {
        let header = catch_panic(Code::DecodeFailed, || match Format::sniff(bytes)? {
            Format::Jpeg => jpeg::header(bytes),
            Format::Png => png::header(bytes),
            Format::Webp => webp::header(bytes),
            Format::Gif => gif::header(bytes),
            Format::Bmp => bmp::header(bytes),
            Format::Tiff => tiff::header(bytes),
            Format::Jxl => jxl::header(bytes),
            Format::Svg => svg::header(bytes),
            format @ (Format::Avif | Format::Heic) => heif::header(bytes, format),
        })?;
        header.check_limits(header.size)?;
        // No browser's reading of a TIFF has to be kept, and a HEIC's is its viewer's.
        let header = Self { shown: header.size, ..header };
        if matches!(header.format, Format::Tiff | Format::Heic) { header.into_viewed() } else { Ok(header) }
    }

    /// With what photo viewers follow and browsers ignore.
    pub fn into_viewed(mut self) -> Result<Self> {
        self.shown = self.pixel_shape.map_or(self.size, |shape| density::squared(self.size, shape));
        self.check_limits(self.shown)?;
        let is_from_camera = matches!(self.format, Format::Jpeg | Format::Tiff);
        if is_from_camera && self.metadata.is_adobe_rgb && self.colour == Colour::Srgb {
            self.colour = Colour::AdobeRgb;
        }
        Ok(self)
    }

    fn check_limits(&self, size: Size) -> Result<()> {
        match self.format {
            // Its own area costs nothing, since only the output is drawn.
            Format::Svg => limits::check_side(size, "export a smaller one"),
            _ => limits::check_pixels(size, self.frames),
        }
    }

    /// The header of an opaque sRGB still, turned as its EXIF says.
    pub fn new(format: Format, size: Size, metadata: Metadata) -> Self {
        Self {
            format,
            size,
            shown: size,
            pixel_shape: None,
            exact_size: None,
            is_lossy: matches!(format, Format::Jpeg | Format::Avif | Format::Heic),
            orientation: metadata.orientation,
            has_alpha: false,
            is_deep: false,
            is_cmyk: false,
            frames: 1,
            plays: 0,
            has_more_pages: false,
            colour: Colour::Srgb,
            metadata,
            left_out: Vec::new(),
        }
    }

    pub fn info(&self) -> Info {
        let &Self { format, exact_size, has_alpha, is_deep, frames, plays, has_more_pages, is_lossy, .. } = self;
        let Metadata { has_gps, shot, .. } = self.metadata;
        let (size, has_credit_only) = (self.orientation.turn(self.shown), self.metadata.is_credit_only());
        Info {
            format,
            size,
            exact_size,
            has_alpha,
            is_deep,
            frames,
            plays,
            has_more_pages,
            has_gps,
            has_credit_only,
            is_lossy,
            shot,
        }
    }
}

/// One whole frame as its decoder gives it.
pub(crate) struct RawFrame {
    pub samples: Samples,
    /// Where the needed window lies in the samples, if the decoder has shrunk them or left some out.
    pub window: Option<Window>,
    /// Set where only the coded stream names the colour space.
    pub colour: Option<Colour>,
    pub delay_ms: u32,
}

impl From<Samples> for RawFrame {
    fn from(samples: Samples) -> Self {
        Self { samples, window: None, colour: None, delay_ms: 0 }
    }
}

/// Takes each frame in turn, and says whether it wants another.
pub(crate) type Visit<'a, T> = &'a mut dyn FnMut(T) -> Result<ControlFlow<()>>;

/// What will be used of a frame, before it is turned upright.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    /// The part that is kept, in stored pixels.
    pub window: Window,
    /// The size that it is given.
    pub size: Size,
    /// The decoder may shrink nearly all the way, for a slightly softer picture.
    pub is_quick: bool,
}

impl Need {
    /// By how much the window is shrunk, along the axis that is shrunk less.
    pub fn shrinkage(&self) -> f64 {
        (self.window.width / f64::from(self.size.width)).min(self.window.height / f64::from(self.size.height))
    }
}

/// Decodes each frame. A decoder may leave out what is not needed, and may shrink, but stays well above the size.
pub(crate) fn each_frame(
    bytes: &[u8],
    header: &Header,
    need: Need,
    threads: Threads,
    visit: Visit<RawFrame>,
) -> Result<()> {
    let still = match header.format {
        Format::Jpeg => jpeg::decode(bytes, header, need, threads)?,
        Format::Bmp => bmp::decode(bytes)?.into(),
        Format::Tiff => tiff::decode(bytes, header)?.into(),
        Format::Svg => svg::draw(bytes, need)?,
        Format::Jxl => return jxl::each_frame(bytes, header, visit),
        Format::Png => return png::each_frame(bytes, header, visit),
        Format::Webp => return webp::each_frame(bytes, header, visit),
        Format::Gif => return gif::each_frame(bytes, header, visit),
        Format::Avif | Format::Heic => return heif::each_frame(bytes, header, threads, visit),
    };
    visit(still).map(drop)
}

/// The parts of one picture, each as wide as the whole, from the top down.
pub(crate) type Strips<'a> = Box<dyn Iterator<Item = Result<Samples>> + 'a>;

/// A still as strips of `rows` rows or more, if it is of a kind that can be read so.
pub(crate) fn strips<'a>(source: Source<'a>, header: &Header, rows: u32) -> Result<Option<Strips<'a>>> {
    match header.format {
        Format::Png => png::strips(source, rows),
        Format::Tiff => tiff::strips(source, rows).map(Some),
        _ => Ok(None),
    }
}

pub(crate) fn damaged(format: Format, cause: impl Display) -> Error {
    let cause = cause.to_string();
    let cause = cause.trim_matches(|c: char| c.is_whitespace() || c == '"' || c == '.');
    Error::new(Code::DecodeFailed, format!("the {format} file is damaged ({cause}); copy or export it again"))
}

fn truncated(format: Format) -> Error {
    Error::new(Code::DecodeFailed, format!("the {format} file is truncated; copy or download it again"))
}

fn unsupported(format: Format, feature: impl Display) -> Error {
    let message = format!("this kind of {format} file cannot be read ({feature}); export it as PNG or JPEG");
    Error::new(Code::UnsupportedFormat, message)
}
