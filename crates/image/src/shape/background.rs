//! The colour behind a picture.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use trimsail_base::{Error, Result};

/// Red, green and blue in sRGB, and opacity. It parses from any CSS colour, such as `white` or `#1e293b80`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Background(pub [u8; 4]);

impl Background {
    /// Opaque white.
    pub const WHITE: Self = Self([255; 4]);
}

impl FromStr for Background {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let why = || format!("must be a CSS colour such as white, #1e293b or rgb(0 0 0 / 50%), not {text:?}");
        let colour = csscolorparser::parse(text).map_err(|_| Error::argument("background", why()))?;
        Ok(Self(colour.to_rgba8()))
    }
}

/// As `#rrggbbaa`.
impl fmt::Display for Background {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "#{}", hex::encode(self.0))
    }
}
