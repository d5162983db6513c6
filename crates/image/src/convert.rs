//! The library's main calls. Each checks its arguments, waits for memory, and then runs the parts in order.

use trimsail_base::{Code, Error, Result, catch_panic};

use crate::decode::Header;
use crate::encode::{self, Extras, Fidelity};
use crate::geometry::Window;
use crate::layout::Layout;
use crate::pipeline::Wanted;
use crate::source::Source;
use crate::{
    Background, Bounds, Context, Fit, Format, Image, Info, Quality, Settings, Shape, Size, Target, memory, probe,
    probe_as_viewed, quality, settings, subject,
};

/// A finished file.
#[derive(Clone, Debug)]
pub struct Encoded {
    /// The whole file.
    pub bytes: Vec<u8>,
    /// The format that was written.
    pub format: Format,
    /// Its width and height.
    pub size: Size,
    /// 1 for a still.
    pub frames: u32,
    /// `None` for a lossless or near-lossless file.
    pub quality: Option<u8>,
    /// The SSIMULACRA2 score as estimated from sampled tiles, where a search chose the quality.
    pub score: Option<f64>,
    /// What the output could not keep.
    pub warnings: Vec<String>,
}

impl Encoded {
    /// Whether the encoder kept every pixel. A near-lossless file has no quality either, but it has a score.
    pub fn is_lossless(&self) -> bool {
        self.quality.is_none() && self.score.is_none()
    }
}

/// Converts the image in `file`, as a photo viewer shows it.
pub fn convert<'a>(file: impl Into<Source<'a>>, settings: &Settings, context: &Context) -> Result<Encoded> {
    convert_source(file.into(), settings, context)
}

fn convert_source(file: Source<'_>, settings: &Settings, context: &Context) -> Result<Encoded> {
    settings.validate()?;
    let source = probe_as_viewed(file)?;
    if !settings.shape.trim {
        encode::check_target(&source, settings.output_size(&source), settings.format)?;
    }
    let _room = context.reserve(memory::working_memory(&source, settings))?;
    let mut settings = *settings;
    if settings.format == Target::Jpeg && !source.has_alpha {
        // Padding would be flattened on white anyway, and this way a photo stays in YCbCr.
        settings.shape.background.get_or_insert(Background::WHITE);
    }
    write(&open(file, &settings, context)?, &settings, context)
}

/// Decodes `file` as a photo viewer shows it, in the shape and within the bounds of `settings`.
pub(crate) fn open(file: Source<'_>, settings: &Settings, context: &Context) -> Result<Image> {
    let header = Header::read(file.outline())?.into_viewed()?;
    let info = header.info();
    let source = info.size;
    let wanted = |layout| Wanted::upright(layout, settings.quality == Quality::Lossless);
    let layout = settings.layout(&info);
    if !subject::is_needed_for(&settings.shape) {
        return Image::from_file(file, header, wanted(layout), context);
    }
    if info.format == Format::Svg {
        return Image::from_file(file, header, wanted(drawing_layout(file, &info, settings, context)?), context);
    }
    // A crop that is still to be chosen can be cut from the whole picture at its final scale. A border has no known
    // width, so the scale is not known before it is found.
    let at_final_scale = Shape { fit: Fit::Outside, ..Shape::exactly(layout.canvas) };
    let at_final_scale = at_final_scale.scaled(source.width.into(), source.height.into());
    let size = if settings.shape.trim || at_final_scale.pixels() > source.pixels() { source } else { at_final_scale };
    let whole = Image::from_file(file, header, wanted(Layout::whole(source, size)), context)?;
    shaped(&whole, settings, context)
}

/// The layout for an SVG whose shape depends on its pixels. A preview is drawn to find it.
fn drawing_layout(file: Source<'_>, source: &Info, settings: &Settings, context: &Context) -> Result<Layout> {
    /// A border is found to one pixel of a preview that fits in this.
    const PREVIEW: Size = Size::new(2048, 2048);
    let shape = Shape { fit: Fit::Inside, ..Shape::exactly(PREVIEW) };
    let preview = open(file, &Settings { shape, ..Settings::default() }, context)?;
    subject::layout(&preview, source.size, source.window(), settings, context)
}

/// `image` in the shape and within the bounds of `settings`.
fn shaped(image: &Image, settings: &Settings, context: &Context) -> Result<Image> {
    image.laid_out(subject::layout(image, image.size(), Window::whole(image.size()), settings, context)?, context)
}

/// Decodes the image in `file` as a browser shows it, shrunk to fit `bounds`. That is faster than resizing it later.
/// It refuses an SVG, as [`probe`] does.
pub fn decode(file: &[u8], bounds: Bounds, context: &Context) -> Result<Image> {
    settings::check_bounds(bounds)?;
    let header = Header::read_raster(file)?;
    let source = header.info();
    let size = bounds.fit(source.size);
    let _room = context.reserve(memory::decoding_memory(&source, size))?;
    Image::from_file(file.into(), header, Wanted::upright(Layout::whole(source.size, size), false), context)
}

/// Encodes `image`. It is first given the shape in `settings`, and shrunk to fit their bounds.
pub fn encode(image: &Image, settings: &Settings, context: &Context) -> Result<Encoded> {
    settings.validate()?;
    let _room = context.reserve(memory::working_memory(&Info { size: image.size(), ..image.source }, settings))?;
    if settings.shape == Shape::default() && settings.bounds.fit(image.size()) == image.size() {
        return write(image, settings, context);
    }
    write(&shaped(image, settings, context)?, settings, context)
}

/// The SSIMULACRA2 score of `candidate` against `original`, which must have the same size: 100 is identical, 90 is
/// indistinguishable, 70 is high quality and 50 is medium. An animation is judged by its first frame.
pub fn score(original: &Image, candidate: &Image, context: &Context) -> Result<f64> {
    if original.size() != candidate.size() {
        let message =
            format!("pictures of {} and {} cannot be scored; resize one first", original.size(), candidate.size());
        return Err(Error::invalid_argument(message));
    }
    context.cancel.check()?;
    let _room = context.reserve(memory::scoring_memory(original.size()))?;
    quality::score(&*original.in_srgb()?, &*candidate.in_srgb()?)
}

/// Chooses a quality, encodes `image` at its own size, and checks the file's header.
pub(crate) fn write(image: &Image, settings: &Settings, context: &Context) -> Result<Encoded> {
    encode::check_target(&image.source, image.size(), settings.format)?;
    let extras = Extras { profile: image.profile.as_deref(), metadata: image.metadata.carried(settings.keep_metadata) };
    let chosen = catch_panic(Code::EncodeFailed, || quality::choose(image, settings, &extras, context))?;
    let (format, size, frames) = (chosen.recipe.format, image.size(), image.source.frames);

    let is_right = |found: Info| found.format == format && found.size == size && found.frames == frames;
    if !probe(&chosen.bytes).is_ok_and(is_right) {
        return Err(encode::failed(format, "it wrote something other than the picture"));
    }
    let warnings = warnings(image, settings, format);
    let quality = match chosen.recipe.fidelity {
        Fidelity::Lossy(quality) => Some(quality.round() as u8),
        Fidelity::NearLossless | Fidelity::Lossless => None,
    };
    Ok(Encoded { bytes: chosen.bytes, format, size, frames, quality, score: chosen.score, warnings })
}

fn warnings(image: &Image, settings: &Settings, format: Format) -> Vec<String> {
    let mut warnings: Vec<_> = image.left_out.iter().map(|&warning| warning.to_owned()).collect();
    let is_only_padding = settings.shape.fit == Fit::Contain && !image.source.has_alpha;
    if format == Format::Jpeg && image.picture.has_alpha() && !is_only_padding {
        warnings.push("JPEG has no transparency, so the picture was flattened on white".to_owned());
    }
    if image.source.has_more_pages {
        warnings.push("only the first page of the TIFF was converted".to_owned());
    }
    let has_exact_size = settings.shape.width.is_some() || settings.shape.height.is_some();
    if has_exact_size && image.scale > 1.0 {
        warnings.push(format!("the picture was enlarged to reach {}, so it may look soft", image.size()));
    }
    warnings
}
