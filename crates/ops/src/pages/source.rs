//! An image that a caller hands over.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use schemars::JsonSchema;
use serde::Deserialize;
use trimsail_base::memory::Budget;
use trimsail_base::{Cancel, Error, Result};
use trimsail_image::{Format, Info, probe};
use trimsail_lighten::{Preset, Trial};

use super::Destination;
use crate::{Context, images};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// An image: give path or base64.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ImageArgument {
    /// A file, or the path of an artifact from an earlier call.
    pub path: Option<PathBuf>,
    /// The file's bytes in base64. A data: URL works too.
    pub base64: Option<String>,
}

impl From<PathBuf> for ImageArgument {
    fn from(path: PathBuf) -> Self {
        Self { path: Some(path), base64: None }
    }
}

pub(crate) struct Source {
    pub bytes: Vec<u8>,
    pub info: Info,
    pub path: Option<PathBuf>,
}

impl ImageArgument {
    pub(super) fn open(&self, destination: &Destination<'_>, context: &Context) -> Result<Source> {
        let bytes = match (&self.path, &self.base64) {
            (Some(path), None) => match destination.store().and_then(|store| store.read_path(path)) {
                Some(artifact) => artifact?,
                None => context.roots.check(path).and_then(|()| images::read_source(path))?,
            },
            (None, Some(text)) => from_base64(text)?,
            _ => return Err(Error::invalid_argument("an image takes either path or base64; give exactly one")),
        };
        Source::new(bytes, self.path.clone())
    }
}

fn from_base64(text: &str) -> Result<Vec<u8>> {
    let digits = text.strip_prefix("data:").and_then(|url| url.split_once(',')).map_or(text, |(_, digits)| digits);
    let unwrapped: Vec<_> = digits.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    BASE64
        .decode(unwrapped)
        .map_err(|cause| Error::invalid_argument(format!("base64 is not valid ({cause}); encode the file again")))
}

impl Source {
    pub fn new(bytes: Vec<u8>, path: Option<PathBuf>) -> Result<Self> {
        match (probe(&bytes), &path) {
            (Ok(info), _) => Ok(Self { bytes, info, path }),
            (Err(cause), Some(path)) => {
                Err(Error { message: format!("{}: {cause}", path.display()), ..cause }.with_path(path))
            }
            (Err(cause), None) => Err(cause),
        }
    }

    pub fn trial<'a>(&'a self, preset: Preset, cancel: &'a Cancel) -> Trial<'a> {
        Trial { file: &self.bytes, info: self.info, preset, memory: Budget::process(), cancel }
    }

    /// `photo.webp`, or `photo-640.webp` with a width. It is never the source's own name.
    pub fn output_name(&self, width: Option<u32>, format: Format) -> PathBuf {
        let path = self.path.as_deref().unwrap_or(Path::new("image"));
        let keeps_extension = path.extension().is_some_and(|own| own.eq_ignore_ascii_case(format.extension()));
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        match width {
            Some(width) => name.push(format!("-{width}")),
            None if keeps_extension => name.push(".min"),
            None => {}
        }
        name.push(format!(".{}", format.extension()));
        name.into()
    }
}
