//! An exact size, and how a picture of another shape is fitted to it.

mod background;
mod position;

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_base::{Error, Result, check_range};

pub use self::background::Background;
pub use self::position::Position;
use crate::Size;
use crate::limits::MAX_SIDE;

/// The size and shape to give an image. The default changes nothing.
///
/// ```
/// use trimsail_image::{Context, Position, Settings, Shape, Size, convert};
///
/// # let photo = std::fs::read("tests/fixtures/shots/first.jpg")?;
/// let shape = Shape { position: Position::Attention, ..Shape::exactly(Size::new(100, 100)) };
/// let thumbnail = convert(&photo, &Settings { shape, ..Settings::default() }, &Context::default())?;
/// assert_eq!(thumbnail.size, Size::new(100, 100));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shape {
    /// In pixels, enlarging if need be. Without a height, the picture keeps its proportions.
    pub width: Option<u32>,
    /// In pixels, enlarging if need be. Without a width, the picture keeps its proportions.
    pub height: Option<u32>,
    /// What to do when the picture's proportions are not those of `width` and `height`.
    pub fit: Fit,
    /// The part that [`Fit::Cover`] keeps, or the place where [`Fit::Contain`] puts the picture.
    pub position: Position,
    /// The colour behind the picture, which fills its padding and shows through its transparent parts.
    pub background: Option<Background>,
    /// Cut off a plain or transparent border first.
    pub trim: bool,
}

/// How a picture meets a box of other proportions, as in CSS's `object-fit` and in sharp.
///
/// | Fit | The picture is | The result's size is |
/// | --- | --- | --- |
/// | `Cover` | cropped | the box's |
/// | `Contain` | padded | the box's |
/// | `Fill` | stretched, and a side that is not given stays as it is | the box's |
/// | `Inside` | whole | the largest that fits in the box |
/// | `Outside` | whole | the smallest that covers the box |
#[allow(missing_docs, reason = "described variants would turn the JSON schema's enum into alternatives")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(description = "")]
#[serde(rename_all = "lowercase")]
pub enum Fit {
    #[default]
    Cover,
    Contain,
    Fill,
    Inside,
    Outside,
}

impl Shape {
    /// Cropped around the centre to exactly `size`.
    pub fn exactly(size: Size) -> Self {
        Self { width: Some(size.width), height: Some(size.height), ..Self::default() }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        check_range("width", self.width, 1..=MAX_SIDE)?;
        check_range("height", self.height, 1..=MAX_SIDE)?;
        self.position.validate()
    }

    /// The box, where both its sides are given.
    pub(crate) fn frame(&self) -> Option<Size> {
        Some(Size::new(self.width?, self.height?))
    }

    /// The size of a whole picture of `width` by `height` once it is scaled, before any cropping or padding.
    pub(crate) fn scaled(&self, width: f64, height: f64) -> Size {
        let [across, down] = self.shrinkage(width, height);
        Size::new(shrunk(width, across), shrunk(height, down))
    }

    /// By how much such a picture is shrunk, across and down.
    pub(crate) fn shrinkage(&self, width: f64, height: f64) -> [f64; 2] {
        let across = self.width.map(|wanted| width / f64::from(wanted));
        let down = self.height.map(|wanted| height / f64::from(wanted));
        match (across, down, self.fit) {
            (_, _, Fit::Fill) => [across.unwrap_or(1.0), down.unwrap_or(1.0)],
            (Some(across), Some(down), Fit::Cover | Fit::Outside) => [across.min(down); 2],
            (Some(across), Some(down), Fit::Contain | Fit::Inside) => [across.max(down); 2],
            _ => [across.or(down).unwrap_or(1.0); 2],
        }
    }
}

/// The pixels of a side that is shrunk by `shrinkage`.
pub(crate) fn shrunk(side: f64, shrinkage: f64) -> u32 {
    // sharp hands libvips the reciprocal, and the last bit of that decides which way an exact half rounds.
    let scale = shrinkage.recip();
    let exact = if scale < 1.0 { side / scale.recip() } else { side * scale };
    exact.round().max(1.0) as u32
}

impl FromStr for Fit {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [Self::Cover, Self::Contain, Self::Fill, Self::Inside, Self::Outside];
        all.into_iter().find(|fit| name.eq_ignore_ascii_case(&fit.to_string())).ok_or_else(|| {
            Error::argument("fit", format!("must be cover, contain, fill, inside or outside, not {name:?}"))
        })
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
