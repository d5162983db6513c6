//! The library's main calls. Each checks its arguments, waits for memory, and then runs the parts in order.

use trimsail_base::{Code, Error, Result, catch_panic};

use crate::decode::Header;
use crate::encode::{self, Extras, Fidelity};
use crate::pipeline::Wanted;
use crate::{Bounds, Context, Format, Image, Info, Quality, Settings, Size, memory, probe, quality, settings};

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

/// Converts the image in `file`, as a photo viewer shows it.
pub fn convert(file: &[u8], settings: &Settings, context: &Context) -> Result<Encoded> {
    settings.validate()?;
    let header = Header::read(file)?.into_viewed()?;
    let source = header.info();
    let size = settings.bounds.fit(source.size);
    encode::check_target(&source, size, settings.format)?;
    let _room = context.reserve(memory::working_memory(&source, settings))?;
    let wanted = Wanted { size, exact_colour: settings.quality == Quality::Lossless };
    let image = Image::from_file(file, header, wanted, context)?;
    write(&image, settings, context)
}

/// Decodes the image in `file` as a browser shows it, shrunk to fit `bounds`. That is faster than resizing it later.
pub fn decode(file: &[u8], bounds: Bounds, context: &Context) -> Result<Image> {
    settings::check_bounds(bounds)?;
    let header = Header::read(file)?;
    let source = header.info();
    let size = bounds.fit(source.size);
    let _room = context.reserve(memory::decoding_memory(&source, size))?;
    Image::from_file(file, header, Wanted { size, exact_colour: false }, context)
}

/// Encodes `image`. It is first shrunk if it does not fit the bounds in `settings`.
pub fn encode(image: &Image, settings: &Settings, context: &Context) -> Result<Encoded> {
    settings.validate()?;
    let size = settings.bounds.fit(image.size());
    encode::check_target(&image.source, size, settings.format)?;
    let _room = context.reserve(memory::working_memory(&Info { size: image.size(), ..image.source }, settings))?;
    if size == image.size() {
        return write(image, settings, context);
    }
    write(&image.resized(size, context)?, settings, context)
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
fn write(image: &Image, settings: &Settings, context: &Context) -> Result<Encoded> {
    let extras = Extras { profile: image.profile.as_deref(), metadata: image.metadata.carried(settings.keep_metadata) };
    let chosen = catch_panic(Code::EncodeFailed, || quality::choose(image, settings, &extras, context))?;
    let (format, size, frames) = (chosen.recipe.format, image.size(), image.source.frames);

    let is_right = |found: Info| found.format == format && found.size == size && found.frames == frames;
    if !probe(&chosen.bytes).is_ok_and(is_right) {
        return Err(encode::failed(format, "it wrote something other than the picture"));
    }
    let mut warnings = Vec::new();
    if format == Format::Jpeg && image.picture.has_alpha() {
        warnings.push("JPEG has no transparency, so the picture was flattened on white".to_owned());
    }
    if image.source.has_more_pages {
        warnings.push("only the first page of the TIFF was converted".to_owned());
    }
    let quality = match chosen.recipe.fidelity {
        Fidelity::Lossy(quality) => Some(quality.round() as u8),
        Fidelity::NearLossless | Fidelity::Lossless => None,
    };
    Ok(Encoded { bytes: chosen.bytes, format, size, frames, quality, score: chosen.score, warnings })
}
