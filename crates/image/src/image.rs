//! A decoded image, from a file or from raw pixels.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::sync::Arc;

use trimsail_base::{Code, Error, Result};

use crate::colour::{self, Colour};
use crate::decode::{self, Header, Visit};
use crate::layout::Layout;
use crate::metadata::Metadata;
use crate::pipeline::{self, Frame, Wanted};
use crate::samples::{Packed, Samples};
use crate::source::Source;
use crate::{Channels, Context, Format, Info, Isolation, Picture, Raster, Size, isolation, limits};

/// A decoded image: upright, eight bits deep, and in sRGB unless it carries a profile.
///
/// It comes from [`decode`](crate::decode()) or [`Image::from_pixels`], and becomes a file through
/// [`encode`](crate::encode()).
#[derive(Clone, Debug)]
pub struct Image {
    /// The picture, or the first frame of an animation.
    pub picture: Picture,
    /// What the source's header says.
    pub source: Info,
    pub(crate) profile: Option<Vec<u8>>,
    pub(crate) metadata: Metadata,
    /// How many of its pixels show one of the source's, along a side.
    pub(crate) scale: f64,
    pub(crate) left_out: Vec<&'static str>,
    animation: Option<Animation>,
}

/// An animation keeps its file and is decoded a frame at a time, so its length costs no memory.
#[derive(Clone, Debug)]
struct Animation {
    file: Arc<[u8]>,
    wanted: Wanted,
    /// What is done to each frame after it is decoded.
    later: Vec<Layout>,
}

impl Animation {
    fn add(&mut self, layout: Layout) {
        let first = &mut self.wanted.layout;
        if self.later.is_empty() && first.only_resizes() && layout.only_resizes() {
            *first = Layout::whole(first.source, layout.canvas);
        } else {
            self.later.push(layout);
        }
    }
}

impl Image {
    /// An image of eight-bit sRGB `samples`, row after row with no padding. Alpha is not premultiplied. It is encoded
    /// as a PNG file of those pixels would be.
    ///
    /// ```
    /// use trimsail_image::{Channels, Image, Size};
    ///
    /// let image = Image::from_pixels(Size::new(2, 1), Channels::Grey, vec![0, 200])?;
    /// assert_eq!(image.to_rgba()?.pixels, [[0, 0, 0, 255], [200, 200, 200, 255]]);
    /// assert!(Image::from_pixels(Size::new(2, 1), Channels::Rgb, vec![0, 200]).is_err());
    /// # Ok::<(), trimsail_image::Error>(())
    /// ```
    pub fn from_pixels(size: Size, channels: Channels, samples: Vec<u8>) -> Result<Self> {
        limits::check_requested(size, 1)?;
        let needed = size.len() * channels.count();
        if samples.len() != needed {
            let message = format!("{size} pixels of {channels:?} take {needed} bytes, not {}", samples.len());
            return Err(Error::invalid_argument(message));
        }
        let samples = Samples::Eight(Packed { size, channels, data: samples });
        let (picture, profile) = colour::normalise(samples, &Colour::Srgb, true)?;
        let header = Header { has_alpha: channels.has_alpha(), ..Header::new(Format::Png, size, Metadata::default()) };
        Ok(Self::new(picture, profile, header))
    }

    /// Pixels that came from no file.
    #[cfg(feature = "edit")]
    pub(crate) fn bare(picture: Picture) -> Self {
        let header = Header::new(Format::Png, picture.size(), Metadata::default());
        Self::new(picture, None, header)
    }

    pub(crate) fn new(picture: Picture, profile: Option<Vec<u8>>, header: Header) -> Self {
        let source = header.info();
        let Header { metadata, left_out, .. } = header;
        Self { picture, source, profile, metadata, scale: 1.0, left_out, animation: None }
    }

    /// Decodes the first frame of `file`, which has `header`.
    pub(crate) fn from_file(file: Source<'_>, header: Header, wanted: Wanted, context: &Context) -> Result<Self> {
        limits::check_requested(wanted.layout.canvas, header.frames)?;
        let mut first = None;
        let decoded = each_frame(file, &header, wanted, context, &mut |frame| {
            first = Some(frame);
            Ok(ControlFlow::Break(()))
        });
        file.check_unchanged().and(decoded)?;
        let Frame { picture, profile, .. } =
            first.ok_or_else(|| decode::damaged(header.format, "it holds no picture"))?;
        let animation = match header.frames {
            1 => None,
            _ => Some(Animation { file: file.whole()?.into(), wanted, later: Vec::new() }),
        };
        let scale = if header.format == Format::Svg { 1.0 } else { wanted.layout.scale() };
        Ok(Self { scale, animation, ..Self::new(picture, profile, header) })
    }

    /// Its width and height.
    pub fn size(&self) -> Size {
        self.picture.size()
    }

    /// The pixels in sRGB, with alpha that is not premultiplied. For an animation, those of the first frame.
    pub fn to_rgba(&self) -> Result<Raster<[u8; 4]>> {
        Ok(self.in_srgb()?.to_rgba().into_owned())
    }

    /// The picture as a screen without wide colour shows it.
    pub fn in_srgb(&self) -> Result<Cow<'_, Picture>> {
        colour::to_srgb(&self.picture, self.profile.as_deref())
    }

    /// A copy at exactly `size`, stretched if that has another shape. [`Bounds::fit`](crate::Bounds::fit) gives a size
    /// of the same shape.
    pub fn resized(&self, size: Size, context: &Context) -> Result<Self> {
        self.laid_out(Layout::whole(self.size(), size), context)
    }

    /// A copy that follows `layout`, whose source is this image.
    pub(crate) fn laid_out(&self, layout: Layout, context: &Context) -> Result<Self> {
        limits::check_requested(layout.canvas, self.source.frames)?;
        context.cancel.check()?;
        let mut animation = self.animation.clone();
        if let Some(animation) = &mut animation {
            animation.add(layout);
        }
        Ok(Self {
            picture: self.follow(&layout, Cow::Borrowed(&self.picture), context)?,
            source: self.source,
            profile: self.profile.clone(),
            metadata: self.metadata.clone(),
            scale: self.scale * layout.scale(),
            left_out: self.left_out.clone(),
            animation,
        })
    }

    fn follow(&self, layout: &Layout, frame: Cow<'_, Picture>, context: &Context) -> Result<Picture> {
        let part = Picture::cut(frame, layout.window, layout.placed.size, context.threads);
        layout.place(part, self.profile.as_deref())
    }

    /// The first frame alone, for a thumbnail.
    pub fn into_still(self) -> Self {
        Self { source: Info { frames: 1, ..self.source }, animation: None, ..self }
    }

    /// Decodes the frames of an animation, each with its delay in milliseconds.
    pub(crate) fn each_frame(
        &self,
        context: &Context,
        mut visit: impl FnMut(Picture, u32) -> Result<()>,
    ) -> Result<()> {
        let Some(Animation { file, wanted, later }) = &self.animation else {
            return Err(Error::new(Code::InternalError, "the image is not an animation"));
        };
        each_frame(file.into(), &Header::read(file)?, *wanted, context, &mut |frame| {
            context.cancel.check()?;
            let mut picture = frame.picture;
            for layout in later {
                picture = self.follow(layout, Cow::Owned(picture), context)?;
            }
            visit(picture, frame.delay_ms)?;
            Ok(ControlFlow::Continue(()))
        })
    }
}

/// Runs the pipeline where `context` says that this format's decoder should run.
pub(crate) fn each_frame(
    file: Source<'_>,
    header: &Header,
    wanted: Wanted,
    context: &Context,
    visit: Visit<Frame>,
) -> Result<()> {
    context.cancel.check()?;
    match &context.isolation {
        Isolation::Child(program) if isolation::is_needed_for(header.format) => {
            isolation::each_frame(program, &file.whole()?, header, wanted, context, visit)
        }
        _ => pipeline::each_frame(file, header, wanted, context.threads, visit),
    }
}
