//! A request once it is validated: what to make of each source.

use std::path::PathBuf;

use trimsail_base::{Error, Result, check_range};
use trimsail_image::stamp::{self, SettingsHash, short_hash};
use trimsail_image::{Bounds, DEFAULT_SCORE, Format, Info, Quality, Settings, Shape, Target, limits};

use super::{ConvertRequest, OutputFormat};
use crate::output_path;

const MAX_WIDTHS: usize = 16;

pub(super) struct Recipe {
    /// What all outputs share. [`Self::settings_for`] adds each one's format and width.
    pub settings: Settings,
    /// Each format, with the hash of the settings for it.
    pub formats: Vec<(OutputFormat, SettingsHash)>,
    /// Narrowest first. With none, each format has one output.
    pub widths: Vec<u32>,
    pub place: Place,
    /// Whether the caller left the quality to trimsail.
    has_default_quality: bool,
}

/// Where outputs go.
#[derive(PartialEq)]
pub(super) enum Place {
    Beside,
    Folder(PathBuf),
    /// The one output of the one source.
    File(PathBuf),
    StandardOutput,
    /// Over the source.
    Source,
}

impl Recipe {
    pub fn new(request: &ConvertRequest) -> Result<Self> {
        let place = match &request.output {
            None if request.in_place => Place::Source,
            None => Place::Beside,
            Some(path) if output_path::is_standard_stream(path) => Place::StandardOutput,
            Some(path) if output_path::is_image_file(path) => Place::File(path.clone()),
            Some(path) => Place::Folder(path.clone()),
        };
        let mut widths = request.widths.clone();
        widths.sort_unstable();
        widths.dedup();
        let formats = formats(request, &place)?;
        let settings = settings(request)?;
        let recipe = Self {
            formats: formats.into_iter().map(|format| (format, hash(request, &settings, format))).collect(),
            has_default_quality: request.quality.is_none() && request.target_score.is_none(),
            settings,
            widths,
            place,
        };
        recipe.check_set()?;
        request.check_combinations()?;
        Ok(recipe)
    }

    fn check_set(&self) -> Result<()> {
        self.widths.iter().try_for_each(|&width| check_range("widths", Some(width), 1..=limits::MAX_SIDE))?;
        if self.widths.len() > MAX_WIDTHS {
            return Err(Error::argument("widths", format!("takes at most {MAX_WIDTHS}, not {}", self.widths.len())));
        }
        if self.is_set() && self.has(Target::Auto) {
            let why =
                "cannot be auto for several outputs, since markup needs each format at every width; try avif,webp";
            return Err(Error::argument("format", why));
        }
        if self.is_set() && matches!(self.place, Place::File(_) | Place::StandardOutput) {
            return Err(Error::argument("output", "takes one image, but `widths` or `format` asks for several"));
        }
        if self.settings.quality == Quality::Lossless && self.has(Target::Jpeg) {
            return Err(Error::argument("lossless", "is not possible in JPEG; choose the `format` webp, avif or png"));
        }
        Ok(())
    }

    pub fn is_set(&self) -> bool {
        self.formats.len() > 1 || !self.widths.is_empty()
    }

    fn has(&self, target: Target) -> bool {
        self.formats.iter().any(|(format, _)| *format == OutputFormat::Named(target))
    }

    /// The formats that give outputs their extension. `auto` counts as its usual one.
    pub fn named_formats(&self) -> impl Iterator<Item = Format> {
        self.formats.iter().filter_map(|(format, _)| match format {
            OutputFormat::Named(target) => Some(target.formats()[0]),
            OutputFormat::Same => None,
        })
    }

    pub fn output_folder(&self) -> Option<&std::path::Path> {
        if let Place::Folder(folder) = &self.place { Some(folder) } else { None }
    }

    /// Whether an output is worth writing only if it saves bytes. A page needs every width of a set, and whoever names
    /// a shape or a file wants just that.
    pub fn is_for_size(&self) -> bool {
        self.widths.is_empty()
            && self.settings.shape == Shape::default()
            && !matches!(self.place, Place::File(_) | Place::StandardOutput)
    }

    /// The width of the widest output of `source`, which is less than was asked for if the source is narrower.
    pub fn widest(&self, source: &Info) -> u32 {
        self.settings.at_width(source, self.widths.last().copied()).output_size(source).width
    }

    /// The widths of a set whose widest member has `widest` pixels.
    pub fn widths_up_to(&self, widest: u32) -> impl Iterator<Item = u32> {
        self.widths.iter().copied().take_while(move |&width| width < widest).chain([widest])
    }

    /// The settings for one output of `source`. A lossless file that keeps its format stays lossless.
    pub fn settings_for(&self, source: &Info, format: OutputFormat, width: Option<u32>) -> Option<Settings> {
        let mut settings = Settings { format: format.target(source.format)?, ..self.settings.at_width(source, width) };
        let is_free = self.has_default_quality && settings.max_bytes.is_none() && !self.is_set();
        if format == OutputFormat::Same && !source.is_lossy && is_free {
            settings.quality = Quality::Lossless;
        }
        Some(settings)
    }
}

fn formats(request: &ConvertRequest, place: &Place) -> Result<Vec<OutputFormat>> {
    let given = request.format.as_ref().map(|formats| &formats.0[..]);
    match (place, given) {
        (Place::File(path), None) => Ok(vec![OutputFormat::Named(output_path::target(path, Target::Auto)?)]),
        (Place::File(path), Some(&[OutputFormat::Named(asked)])) => {
            Ok(vec![OutputFormat::Named(output_path::target(path, asked)?)])
        }
        (Place::File(_), Some([OutputFormat::Same])) => {
            Err(Error::argument("format", "cannot be same where the extension of `output` names the format"))
        }
        (Place::Source, Some([OutputFormat::Same])) => Ok(vec![OutputFormat::Same]),
        (Place::Source, _) => Err(Error::argument("in_place", "needs `format: same`, since each file keeps its name")),
        _ => Ok(request.format.clone().unwrap_or_default().0),
    }
}

fn settings(request: &ConvertRequest) -> Result<Settings> {
    check_range("quality", request.quality, 1..=100)?;
    check_range("target_score", request.target_score, 1.0..=100.0)?;
    check_range("max_bytes", request.max_bytes, 1..=u64::MAX)?;
    check_range("concurrency", request.concurrency, 1..=1024)?;
    let quality = match (request.quality, request.target_score, request.lossless) {
        (None, score, false) => Quality::Score(score.unwrap_or(DEFAULT_SCORE)),
        (Some(number), None, false) => Quality::Fixed(number),
        (None, None, true) => Quality::Lossless,
        _ => return Err(Error::invalid_argument("give only one of `quality`, `target_score` and `lossless`")),
    };
    let settings = Settings {
        quality,
        effort: request.effort,
        shape: shape(request)?,
        bounds: Bounds { max_width: request.max_width, max_height: request.max_height },
        max_bytes: request.max_bytes.map(|bytes| bytes.saturating_sub(stamp::MAX_BYTES)),
        keep_metadata: request.keep_metadata,
        ..Settings::default()
    };
    settings.validate()?;
    Ok(settings)
}

fn shape(request: &ConvertRequest) -> Result<Shape> {
    let shape = Shape {
        width: request.width,
        height: request.height,
        fit: request.fit.unwrap_or_default(),
        position: request.position.as_deref().map(str::parse).transpose()?.unwrap_or_default(),
        background: request.background.as_deref().map(str::parse).transpose()?,
        trim: request.trim,
    };
    let has_size = request.width.is_some() || request.height.is_some();
    for (name, is_given) in [("fit", request.fit.is_some()), ("position", request.position.is_some())] {
        if is_given && !has_size {
            return Err(Error::argument(name, "does nothing without a size; give `width` and `height` too"));
        }
    }
    Ok(shape)
}

/// Users' outputs hold this hash, so the text must never change for settings that exist today. A new setting adds to
/// it only when it differs from its default.
fn hash(request: &ConvertRequest, settings: &Settings, format: OutputFormat) -> SettingsHash {
    let number = |value: Option<u64>| value.map_or(String::new(), |value| value.to_string());
    let quality = match settings.quality {
        Quality::Lossless => "lossless".to_owned(),
        Quality::Fixed(quality) => format!("q{quality}"),
        Quality::Score(score) => format!("s{score:.2}"),
    };
    let format = match format {
        OutputFormat::Named(target) => target.formats().iter().map(|format| format.extension()).collect(),
        OutputFormat::Same if request.in_place => vec!["in place"],
        OutputFormat::Same => vec!["same"],
    };
    let mut text = format!(
        "{} {quality} e{} w{} h{} b{} m{}",
        format.join("+"),
        request.effort,
        number(request.max_width.map(u64::from)),
        number(request.max_height.map(u64::from)),
        number(request.max_bytes),
        u8::from(request.keep_metadata),
    );
    let shape = settings.shape;
    if shape != Shape::default() {
        let [width, height] = [shape.width, shape.height].map(|side| number(side.map(u64::from)));
        let background = shape.background.map_or(String::new(), |colour| colour.to_string());
        text += &format!(" {width}x{height} {} {} {background} t{}", shape.fit, shape.position, u8::from(shape.trim));
    }
    short_hash(text.as_bytes())
}

/// The hash for one member of a set. It leaves the other widths out, so that adding one makes no others stale.
pub(crate) fn hash_at_width(settings: SettingsHash, width: u32) -> SettingsHash {
    short_hash([settings, width.to_le_bytes()].as_flattened())
}

/// Stands for any lossy settings with this format, which is all that `scan` knows of them.
pub(super) fn format_hash(format: OutputFormat) -> SettingsHash {
    short_hash(format!("{format:?}").as_bytes())
}
