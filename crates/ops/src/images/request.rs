//! The request to convert: its defaults, its validation and its MCP schema.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use trimsail_base::{Error, Result, check_range};
use trimsail_image::stamp::{self, SettingsHash};
use trimsail_image::{Bounds, DEFAULT_EFFORT, DEFAULT_SCORE, Fit, Quality, Settings, Shape, Target};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConvertRequest {
    /// An image file, or a folder of images.
    #[serde(rename = "input", deserialize_with = "one_path")]
    #[schemars(with = "String")]
    pub inputs: Vec<PathBuf>,
    /// The folder to write to, mirroring the input's subfolders. Left out, each output goes beside its source.
    pub output: Option<PathBuf>,
    /// 1 to 100, as in sharp. Left out, it is chosen for each image, which is the best choice for most jobs.
    #[schemars(range(min = 1, max = 100))]
    pub quality: Option<u8>,
    /// `auto` is WebP, unless AVIF is clearly smaller at no lower score.
    #[serde(default)]
    pub format: Target,
    /// Also convert the images in subfolders.
    #[serde(default)]
    pub recursive: bool,
    /// Leave alone outputs that are up to date, and files that trimsail did not write. False replaces both.
    #[serde(default = "yes")]
    pub skip_existing: bool,
    /// The same as `skip_existing: false`.
    #[serde(default)]
    pub overwrite: bool,
    /// Write a JSON list of the outputs, with their sizes and SHA-256, to this file.
    pub manifest_path: Option<PathBuf>,
    /// The SSIMULACRA2 score to reach when `quality` is left out: 75 by default, 90 is indistinguishable.
    #[schemars(range(min = 1, max = 100))]
    pub target_score: Option<f64>,
    /// Lower the quality until each output takes at most this many bytes.
    #[schemars(range(min = 1))]
    pub max_bytes: Option<u64>,
    /// Keep every pixel exactly. Not for JPEG.
    #[serde(default)]
    pub lossless: bool,
    /// 0 is fastest, 9 gives the smallest files.
    #[serde(default = "default_effort")]
    #[schemars(range(min = 0, max = 9))]
    pub effort: u8,
    /// The exact width in pixels, enlarging if need be. Alone, it keeps the proportions.
    #[schemars(range(min = 1))]
    pub width: Option<u32>,
    /// The exact height in pixels.
    #[schemars(range(min = 1))]
    pub height: Option<u32>,
    /// With `width` and `height`, as in sharp: `cover` (the default) crops, `contain` pads, and `fill` stretches.
    pub fit: Option<Fit>,
    /// What a crop keeps: `centre` (the default), `top`, `right bottom` and so on, `attention`, `entropy`, or `X%,Y%`.
    pub position: Option<String>,
    /// A CSS colour for padding and behind transparent parts.
    pub background: Option<String>,
    /// Cut off a plain or transparent border first.
    #[serde(default)]
    pub trim: bool,
    /// Shrink wider images to this many pixels. Nothing is enlarged.
    #[schemars(range(min = 1))]
    pub max_width: Option<u32>,
    /// Shrink taller images to this many pixels.
    #[schemars(range(min = 1))]
    pub max_height: Option<u32>,
    /// Write an output even if it is no smaller than its source.
    #[serde(default)]
    pub allow_larger: bool,
    /// Keep all EXIF and XMP, location included. By default only the creator and copyright stay.
    #[serde(default)]
    pub keep_metadata: bool,
    /// Convert only the files that match one of these globs, such as `*.png` or `blog/**`.
    #[serde(default)]
    pub include: Vec<String>,
    /// Leave out the files and folders that match one of these globs.
    #[serde(default)]
    pub exclude: Vec<String>,
    /// How many files to convert at once. One for each core by default.
    #[schemars(range(min = 1, max = 1024))]
    pub concurrency: Option<usize>,
    /// `K/N`: convert only the Kth of N disjoint parts, to share one job between machines.
    pub shard: Option<String>,
    /// Report what would be converted, and write nothing.
    #[serde(default)]
    pub dry_run: bool,
}

fn yes() -> bool {
    true
}

fn default_effort() -> u8 {
    DEFAULT_EFFORT
}

fn one_path<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
    PathBuf::deserialize(deserializer).map(|path| vec![path])
}

impl ConvertRequest {
    /// A request with every default.
    pub fn new(inputs: Vec<PathBuf>) -> Self {
        Self { inputs, ..serde_json::from_str(r#"{"input": ""}"#).expect("only the input is required") }
    }

    pub(super) fn replaces_existing(&self) -> bool {
        self.overwrite || !self.skip_existing
    }

    /// Validates the request, and gives the part of it that shapes each output.
    pub(super) fn settings(&self) -> Result<Settings> {
        check_range("quality", self.quality, 1..=100)?;
        check_range("target_score", self.target_score, 1.0..=100.0)?;
        check_range("effort", Some(self.effort), 0..=9)?;
        check_range("max_width", self.max_width, 1..=u32::MAX)?;
        check_range("max_height", self.max_height, 1..=u32::MAX)?;
        check_range("max_bytes", self.max_bytes, 1..=u64::MAX)?;
        check_range("concurrency", self.concurrency, 1..=1024)?;
        let quality = match (self.quality, self.target_score, self.lossless) {
            (None, score, false) => Quality::Score(score.unwrap_or(DEFAULT_SCORE)),
            (Some(number), None, false) => Quality::Fixed(number),
            (None, None, true) if self.format == Target::Jpeg => {
                return Err(Error::invalid_argument("JPEG cannot be lossless; choose the format webp, avif or png"));
            }
            (None, None, true) => Quality::Lossless,
            _ => return Err(Error::invalid_argument("give only one of a fixed quality, a target score and lossless")),
        };
        let settings = Settings {
            format: self.format,
            quality,
            effort: self.effort,
            shape: self.shape()?,
            bounds: Bounds { max_width: self.max_width, max_height: self.max_height },
            max_bytes: self.max_bytes.map(|bytes| bytes.saturating_sub(stamp::MAX_BYTES)),
            keep_metadata: self.keep_metadata,
        };
        settings.validate()?;
        Ok(settings)
    }

    fn shape(&self) -> Result<Shape> {
        let shape = Shape {
            width: self.width,
            height: self.height,
            fit: self.fit.unwrap_or_default(),
            position: self.position.as_deref().map(str::parse).transpose()?.unwrap_or_default(),
            background: self.background.as_deref().map(str::parse).transpose()?,
            trim: self.trim,
        };
        let has_size = self.width.is_some() || self.height.is_some();
        for (name, is_given) in [("fit", self.fit.is_some()), ("position", self.position.is_some())] {
            if is_given && !has_size {
                return Err(Error::argument(name, "does nothing without a size; give `width` and `height` too"));
            }
        }
        Ok(shape)
    }

    /// Users' outputs hold this hash, so the text must never change for settings that exist today. A new setting
    /// adds to it only when it differs from its default.
    pub(super) fn settings_hash(&self) -> SettingsHash {
        let number = |value: Option<u64>| value.map_or(String::new(), |value| value.to_string());
        let quality = match self.quality {
            _ if self.lossless => "lossless".to_owned(),
            Some(quality) => format!("q{quality}"),
            None => format!("s{:.2}", self.target_score.unwrap_or(DEFAULT_SCORE)),
        };
        let formats: Vec<_> = self.format.formats().iter().map(|format| format.extension()).collect();
        let mut text = format!(
            "{} {quality} e{} w{} h{} b{} m{}",
            formats.join("+"),
            self.effort,
            number(self.max_width.map(u64::from)),
            number(self.max_height.map(u64::from)),
            number(self.max_bytes),
            u8::from(self.keep_metadata),
        );
        let shape = self.shape().unwrap_or_default();
        if shape != Shape::default() {
            let [width, height] = [shape.width, shape.height].map(|side| number(side.map(u64::from)));
            let background = shape.background.map_or(String::new(), |colour| colour.to_string());
            text +=
                &format!(" {width}x{height} {} {} {background} t{}", shape.fit, shape.position, u8::from(shape.trim));
        }
        stamp::short_hash(text.as_bytes())
    }
}

/// Stands for any lossy settings with this format, which is all that `scan` knows of them.
pub(super) fn format_hash(format: Target) -> SettingsHash {
    stamp::short_hash(format!("{format:?}").as_bytes())
}
