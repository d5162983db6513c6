//! Which part of a picture a crop keeps.

use std::fmt;
use std::str::FromStr;

use trimsail_base::{Error, Result};

/// Which part of a picture a crop keeps. It parses from sharp's names, such as `top`, `right bottom`, `northwest` or
/// `attention`, and from a focal point such as `30%,70%`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Position {
    /// A crop has this point as near to its centre as it can. Padding is shared out in these proportions.
    Point {
        /// From 0 at the left to 1 at the right.
        x: f64,
        /// From 0 at the top to 1 at the bottom.
        y: f64,
    },
    /// The part that stands out most: a face, a product or text.
    Attention,
    /// The part with the most varied tones.
    Entropy,
}

impl Position {
    /// The default.
    pub const CENTRE: Self = Self::Point { x: 0.5, y: 0.5 };

    /// The point, or the centre where the pixels decide.
    pub(crate) fn point(self) -> (f64, f64) {
        match self {
            Self::Point { x, y } => (x, y),
            Self::Attention | Self::Entropy => (0.5, 0.5),
        }
    }

    pub(super) fn validate(self) -> Result<()> {
        let (x, y) = self.point();
        if (0.0..=1.0).contains(&x) && (0.0..=1.0).contains(&y) {
            return Ok(());
        }
        Err(Error::argument("position", format!("must lie between 0%,0% and 100%,100%, not at {self}")))
    }

    fn from_percentages(text: &str) -> Option<Self> {
        let share = |part: &str| Some(part.trim().strip_suffix('%')?.parse::<f64>().ok()? / 100.0);
        let (x, y) = text.split_once(',')?;
        Some(Self::Point { x: share(x)?, y: share(y)? })
    }

    /// The two words of a corner may come in either order, joined by a space, a hyphen or nothing.
    fn from_name(text: &str) -> Option<Self> {
        let (x, y) = match text.to_ascii_lowercase().replace([' ', '-', '_'], "").as_str() {
            "attention" => return Some(Self::Attention),
            "entropy" => return Some(Self::Entropy),
            "centre" | "center" => (0.5, 0.5),
            "top" | "north" => (0.5, 0.0),
            "right" | "east" => (1.0, 0.5),
            "bottom" | "south" => (0.5, 1.0),
            "left" | "west" => (0.0, 0.5),
            "lefttop" | "topleft" | "northwest" => (0.0, 0.0),
            "righttop" | "topright" | "northeast" => (1.0, 0.0),
            "leftbottom" | "bottomleft" | "southwest" => (0.0, 1.0),
            "rightbottom" | "bottomright" | "southeast" => (1.0, 1.0),
            _ => return None,
        };
        Some(Self::Point { x, y })
    }
}

impl Default for Position {
    fn default() -> Self {
        Self::CENTRE
    }
}

impl FromStr for Position {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some(position) = Self::from_name(text).or_else(|| Self::from_percentages(text)) else {
            let why = "must be centre, a side or corner such as top or left-bottom, attention, entropy, or a point such \
                       as 30%,70%";
            return Err(Error::argument("position", format!("{why}, not {text:?}")));
        };
        position.validate()?;
        Ok(position)
    }
}

/// Every name for one position is shown alike.
impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // Single precision hides the rounding of the division by 100.
            Self::Point { x, y } => write!(formatter, "{}%,{}%", (x * 100.0) as f32, (y * 100.0) as f32),
            Self::Attention => formatter.write_str("attention"),
            Self::Entropy => formatter.write_str("entropy"),
        }
    }
}
