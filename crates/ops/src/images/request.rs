//! The request to convert: its defaults, its MCP schema, and which of its arguments go together.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use trimsail_base::{Error, Result};
use trimsail_image::{DEFAULT_EFFORT, Fit};

use super::OutputFormats;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConvertRequest {
    /// An image file, or a folder of images.
    #[serde(rename = "input", deserialize_with = "one_path")]
    #[schemars(with = "String")]
    pub inputs: Vec<PathBuf>,
    /// The folder to write to, mirroring the input's subfolders, or for one image a file such as `card.jpg`. Left out,
    /// each output goes beside its source.
    pub output: Option<PathBuf>,
    /// 1 to 100, as in sharp. Left out, it is chosen for each image, which is the best choice for most jobs.
    #[schemars(range(min = 1, max = 100))]
    pub quality: Option<u8>,
    /// `webp` (the default), `avif`, `jpeg`, `png`, `same` (each source's own), or a list such as `avif,webp`. `auto` is
    /// WebP, unless AVIF is clearly smaller.
    #[schemars(with = "Option<String>")]
    pub format: Option<OutputFormats>,
    /// One output for each width, named like `a-480.webp`. Nothing is enlarged.
    #[serde(default)]
    pub widths: Vec<u32>,
    /// With `format: same`: replace each source where the result is clearly smaller. No copy is kept.
    #[serde(default)]
    pub in_place: bool,
    /// Also convert the images in subfolders.
    #[serde(default)]
    pub recursive: bool,
    /// Leave alone outputs that are up to date, and files that trimsail did not write. False replaces both.
    #[serde(default = "yes")]
    pub skip_existing: bool,
    /// The same as `skip_existing: false`.
    #[serde(default)]
    pub overwrite: bool,
    /// Write a JSON list of the outputs, with their sizes, SHA-256 and `<picture>` markup, to this file.
    pub manifest_path: Option<PathBuf>,
    /// Add a ThumbHash, a blurred data URL and a colour to the manifest.
    #[serde(default)]
    pub placeholder: bool,
    /// Where the outputs are served, such as `/img/`, for the manifest's markup.
    pub url_prefix: Option<String>,
    /// The `sizes` attribute of that markup. `100vw` by default.
    pub sizes: Option<String>,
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
    /// Also convert what `.gitignore` files inside the input match.
    #[serde(default)]
    pub no_ignore: bool,
    /// How many files to convert at once. One for each core by default.
    #[schemars(range(min = 1, max = 1024))]
    pub concurrency: Option<usize>,
    /// `K/N`: convert only the Kth of N disjoint parts, to share one job between machines.
    pub shard: Option<String>,
    /// Report what would be converted, and write nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Write nothing, and fail if any output is missing or stale.
    #[serde(default)]
    pub check: bool,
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

    pub(super) fn writes(&self) -> bool {
        !self.dry_run && !self.check
    }

    /// Refuses arguments that contradict each other, or that would silently do nothing.
    pub(super) fn check_combinations(&self) -> Result<()> {
        if self.manifest_path.is_none() {
            let for_manifest = [
                ("placeholder", self.placeholder),
                ("url_prefix", self.url_prefix.is_some()),
                ("sizes", self.sizes.is_some()),
            ];
            refuse_any(for_manifest, "goes into the manifest; name a file for that with `manifest_path`")?;
        }
        if self.widths.is_empty() {
            refuse_any([("sizes", self.sizes.is_some())], "does nothing without `widths`")?;
        }
        if self.url_prefix.as_ref().is_some_and(|prefix| prefix.contains(['?', '#'])) {
            return Err(Error::argument("url_prefix", "comes before a file's path, so it cannot hold ? or #"));
        }
        if self.check {
            let others = [("overwrite", self.replaces_existing()), ("dry_run", self.dry_run)];
            refuse_any(others, "does not go with `check`, which writes nothing")?;
        }
        if self.in_place {
            let others = [
                ("output", self.output.is_some()),
                ("widths", !self.widths.is_empty()),
                ("width", self.width.is_some()),
                ("height", self.height.is_some()),
                ("background", self.background.is_some()),
                ("trim", self.trim),
                ("allow_larger", self.allow_larger),
            ];
            refuse_any(others, "does not go with `in_place`, which only makes each source's own file smaller")?;
        }
        Ok(())
    }
}

/// Refuses the first of `arguments` that was given.
pub(super) fn refuse_any<const COUNT: usize>(arguments: [(&str, bool); COUNT], why: &str) -> Result<()> {
    match arguments.into_iter().find(|(_, is_given)| *is_given) {
        Some((name, _)) => Err(Error::argument(name, why)),
        None => Ok(()),
    }
}
