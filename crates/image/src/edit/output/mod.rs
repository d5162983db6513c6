//! Takes the finished frames, and makes a file of them.

mod animation;
mod carry;
mod options;
mod still;

use serde::Serialize;
use trimsail_base::{Code, Error, Result};

use self::animation::Animation;
use self::carry::Destination;
pub use self::options::{Kind, Output};
use self::still::Still;
use super::canvas::Canvas;
use super::input::Opened;
use super::steps::Findings;
use crate::encode::Extras;
use crate::encode::tiff::Compression;
use crate::limits::{MAX_JPEG_SIDE, MAX_WEBP_SIDE};
use crate::{Channels, Context, Format, Picture, Size};

/// What was written, as in sharp's `info`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "sharp's documentation describes the fields")]
pub struct OutputInfo {
    pub format: Kind,
    pub width: u32,
    /// Of all the frames, one below the other.
    pub height: u32,
    pub channels: usize,
    pub premultiplied: bool,
    pub crop_offset_left: Option<i64>,
    pub crop_offset_top: Option<i64>,
    pub attention_x: Option<u32>,
    pub attention_y: Option<u32>,
    pub trim_offset_left: Option<i64>,
    pub trim_offset_top: Option<i64>,
    pub page_height: Option<u32>,
    pub pages: Option<u32>,
    pub has_alpha: bool,
    pub size: usize,
    /// What the decoder passed over.
    pub warnings: Vec<&'static str>,
}

enum Frames {
    /// A GIF, or a WebP of several frames.
    Animated(Option<Box<Animation>>),
    /// Any other format gets them one below the other.
    Stacked(Option<Canvas>),
}

pub(super) struct Writer<'a> {
    opened: &'a Opened<'a>,
    output: &'a Output,
    kind: Kind,
    destination: Option<Destination>,
    frames: Frames,
    count: usize,
    /// Known from the first frame on.
    layout: Option<FrameLayout>,
}

struct FrameLayout {
    size: Size,
    channels: Channels,
    profile: Option<Vec<u8>>,
}

impl<'a> Writer<'a> {
    pub fn new(opened: &'a Opened<'a>, output: &'a Output) -> Result<Self> {
        let kind = output.kind(opened.format());
        let is_animated = opened.frames() > 1;
        let frames = match kind {
            Kind::Gif => Frames::Animated(None),
            Kind::Webp if is_animated => Frames::Animated(None),
            // sharp cannot read these, so its callers keep the original, and do not expect a strip.
            _ if is_animated && matches!(opened.format(), Some(Format::Avif | Format::Heic | Format::Jxl)) => {
                let message = format!("an animated {} can only be written as WebP or GIF", opened.header.format);
                return Err(Error::new(Code::UnsupportedFormat, message));
            }
            Kind::Tiff if is_animated => return Err(Error::argument("pages", "must be 1 for TIFF output")),
            _ => Frames::Stacked(None),
        };
        let destination = output.metadata.profile.as_deref().map(Destination::open).transpose()?;
        Ok(Self { opened, output, kind, destination, frames, count: 0, layout: None })
    }

    pub fn frames_held(&self) -> u32 {
        if matches!(self.frames, Frames::Stacked(_)) { self.opened.frames() } else { 1 }
    }

    pub fn push(&mut self, mut canvas: Canvas, delay_ms: u32, context: &Context) -> Result<()> {
        let carry = &self.output.metadata;
        if self.kind == Kind::Gif {
            canvas.convert_to_srgb()?;
        } else if let Some(destination) = &self.destination {
            destination.convert(&mut canvas)?;
        }
        let size = canvas.size();
        self.check_size(Size::new(size.width, size.height.saturating_mul(self.frames_held())))?;
        if self.layout.as_ref().is_none_or(|known| canvas.has_alpha && !known.channels.has_alpha()) {
            let profile = carry.profile(self.opened, &canvas);
            self.layout = Some(FrameLayout { size, channels: canvas.channels(), profile });
        }
        let delay_ms = match self.output.delay[..] {
            [for_all] => for_all,
            _ => self.output.delay.get(self.count).copied().unwrap_or(delay_ms),
        };
        self.count += 1;
        match &mut self.frames {
            Frames::Animated(Some(animation)) => animation.push(without_idle_alpha(canvas.picture), delay_ms, context),
            Frames::Animated(none) => {
                let own_plays = if self.opened.frames() > 1 { self.opened.header.plays } else { 1 };
                let (first, plays) = (without_idle_alpha(canvas.picture), self.output.plays.unwrap_or(own_plays));
                *none = Some(Box::new(Animation::start(first, delay_ms, self.kind, plays, self.output, context)?));
                Ok(())
            }
            Frames::Stacked(stack) => canvas.stack_on(stack),
        }
    }

    pub fn finish(self, findings: Findings, context: &Context) -> Result<(Vec<u8>, OutputInfo)> {
        let Self { opened, output, kind, .. } = self;
        let FrameLayout { size, mut channels, profile } = self.layout.expect("a frame was pushed");
        let turn = output.metadata.orientation(opened, kind);
        let extras = |size, turn| {
            Ok::<_, Error>(Extras {
                profile: profile.as_deref(),
                metadata: output.metadata.blocks(opened, size, turn)?,
            })
        };
        let is_jpeg = kind == Kind::Jpeg || (kind == Kind::Tiff && output.tiff.compression == Compression::Jpeg);
        let has_alpha = channels.has_alpha() && !is_jpeg;
        let bytes = match self.frames {
            Frames::Animated(animation) => {
                animation.expect("a frame was pushed").finish(&extras(size, turn)?, context)?
            }
            Frames::Stacked(canvas) if kind == Kind::Raw => {
                if findings.is_greyscale || channels == Channels::GreyAlpha {
                    channels = Channels::Grey;
                }
                canvas.expect("a frame was pushed").picture.samples(channels)
            }
            Frames::Stacked(canvas) => {
                let mut picture = without_idle_alpha(canvas.expect("a frame was pushed").picture);
                let mut turn = turn;
                // Browsers follow no EXIF orientation in an AVIF.
                if kind == Kind::Heif {
                    picture = std::mem::take(&mut turn).apply(picture);
                }
                let extras = extras(picture.size(), turn)?;
                Still { opened, output, channels, turn, extras, context }.encode(picture, kind)?
            }
        };
        let frames = opened.frames();
        let (crop, middle) = findings.crop.unzip();
        let info = OutputInfo {
            format: kind,
            width: size.width,
            height: size.height * frames,
            channels: if is_jpeg { channels.count().min(3) } else { channels.count() },
            premultiplied: findings.is_premultiplied,
            crop_offset_left: crop.map(|area| -i64::from(area.left)),
            crop_offset_top: crop.map(|area| -i64::from(area.top)),
            attention_x: middle.map(|[x, _]| x),
            attention_y: middle.map(|[_, y]| y),
            trim_offset_left: findings.trimmed.map(|area| -i64::from(area.left)),
            trim_offset_top: findings.trimmed.map(|area| -i64::from(area.top)),
            page_height: (frames > 1).then_some(size.height),
            pages: (frames > 1).then_some(frames),
            has_alpha,
            size: bytes.len(),
            warnings: opened.header.left_out.clone(),
        };
        Ok((bytes, info))
    }

    fn check_size(&self, size: Size) -> Result<()> {
        let (name, longest) = match self.kind {
            Kind::Jpeg => ("JPEG", MAX_JPEG_SIDE),
            Kind::Tiff if self.output.tiff.compression == Compression::Jpeg => ("JPEG", MAX_JPEG_SIDE),
            Kind::Webp => ("WebP", MAX_WEBP_SIDE),
            Kind::Gif => ("GIF", 65_535),
            Kind::Heif => ("HEIF", MAX_WEBP_SIDE),
            Kind::Png | Kind::Tiff | Kind::Raw => return Ok(()),
        };
        if size.width.max(size.height) <= longest {
            return Ok(());
        }
        let message = format!(
            "Processed image is too large for the {name} format: {size}, where a side may have {longest} pixels"
        );
        Err(Error::new(Code::LimitExceeded, message).with("limit", longest))
    }
}

fn without_idle_alpha(picture: Picture) -> Picture {
    match picture {
        Picture::Rgba(rgba) => Picture::from_rgba(rgba),
        opaque => opaque,
    }
}
