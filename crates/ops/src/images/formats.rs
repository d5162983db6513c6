//! The `format` argument: one output format, or several.

use std::str::FromStr;

use serde::{Deserialize, Deserializer};
use trimsail_base::{Error, Result};
use trimsail_image::{Format, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputFormat {
    Named(Target),
    /// The source's own, under the source's own extension.
    Same,
}

impl OutputFormat {
    /// What to write for a source in the format `source`. Some formats can only be read.
    pub(super) fn target(self, source: Format) -> Option<Target> {
        match self {
            Self::Named(target) => Some(target),
            Self::Same => crate::output_path::target_of(source),
        }
    }
}

/// At least one format, and none twice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutputFormats(pub(super) Vec<OutputFormat>);

impl Default for OutputFormats {
    fn default() -> Self {
        Target::default().into()
    }
}

impl From<Target> for OutputFormats {
    fn from(target: Target) -> Self {
        Self(vec![OutputFormat::Named(target)])
    }
}

impl FromStr for OutputFormats {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let mut formats = Vec::new();
        for name in list.split(',').map(str::trim) {
            let format = match name.parse() {
                Ok(target) => OutputFormat::Named(target),
                Err(_) if name.eq_ignore_ascii_case("same") => OutputFormat::Same,
                Err(_) => {
                    return Err(Error::invalid_argument(format!(
                        "{name:?} is not webp, avif, jpeg, png, auto or same; a list looks like avif,webp"
                    )));
                }
            };
            if !formats.contains(&format) {
                formats.push(format);
            }
        }
        Ok(Self(formats))
    }
}

impl<'de> Deserialize<'de> for OutputFormats {
    /// Models write a list as an array, whatever the schema says.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a format such as \"webp\", or a list such as \"avif,webp\"")]
        enum List {
            Text(String),
            Array(Vec<String>),
        }
        let list = match List::deserialize(deserializer)? {
            List::Text(list) => list,
            List::Array(names) => names.join(","),
        };
        list.parse().map_err(serde::de::Error::custom)
    }
}
