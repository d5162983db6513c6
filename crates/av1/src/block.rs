//! What is decided for one block.

use crate::shape::Shape;
use crate::store::Span;

/// The intra prediction modes, in the format's order.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Mode {
    #[default]
    Dc,
    Vertical,
    Horizontal,
    D45,
    D135,
    D113,
    D157,
    D203,
    D67,
    Smooth,
    SmoothVertical,
    SmoothHorizontal,
    Paeth,
    FromLuma,
}

impl Mode {
    /// In degrees, for the modes that have a direction.
    pub fn angle(self) -> Option<i32> {
        [90, 180, 45, 135, 113, 157, 203, 67].get((self as usize).wrapping_sub(1)).copied()
    }

    pub fn is_smooth(self) -> bool {
        matches!(self, Self::Smooth | Self::SmoothVertical | Self::SmoothHorizontal)
    }

    /// The transform that chroma gets with this mode, which is also the likeliest for luma.
    pub fn transform(self, shape: Shape) -> Transform {
        match self {
            _ if shape.longer() == 32 => Transform::Cosine,
            Self::Dc | Self::D45 | Self::FromLuma => Transform::Cosine,
            Self::Vertical | Self::D113 | Self::D67 | Self::SmoothVertical => Transform::SineDown,
            Self::Horizontal | Self::D157 | Self::D203 | Self::SmoothHorizontal => Transform::SineAcross,
            Self::D135 | Self::Smooth | Self::Paeth => Transform::Sine,
        }
    }
}

/// The reduced set of intra transforms, in the format's order.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Transform {
    Identity,
    Cosine,
    Sine,
    SineDown,
    SineAcross,
}

impl Transform {
    pub const ALL: [Self; 5] = [Self::Identity, Self::Cosine, Self::Sine, Self::SineDown, Self::SineAcross];
}

/// Luma is predicted by one of these, and both chroma planes by another.
#[derive(Clone, Copy, Default, Debug)]
pub struct Prediction {
    pub mode: Mode,
    /// Steps of three degrees from a directional mode, up to three each way.
    pub turn: i8,
    /// With [`Mode::FromLuma`], each chroma plane's factor on luma, in eighths.
    pub alphas: [i8; 2],
    /// With [`Mode::Dc`] only.
    pub palette: Option<Palette>,
}

impl From<Mode> for Prediction {
    fn from(mode: Mode) -> Self {
        Self { mode, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Palette {
    /// In rising order: luma and zero, or both chroma values.
    pub entries: [[u8; 2]; 8],
    /// From two to eight.
    pub size: u8,
    /// An index for each sample of the block.
    pub map: Span,
}

impl Palette {
    pub fn colours(&self) -> &[[u8; 2]] {
        &self.entries[..self.size.into()]
    }
}

/// The quantised coefficients of one transform.
#[derive(Clone, Copy, Debug)]
pub struct Residual {
    pub transform: Transform,
    /// In scan order, up to the last that is not zero.
    pub levels: Span,
    pub activity: Activity,
}

impl Residual {
    pub const EMPTY: Self =
        Self { transform: Transform::Cosine, levels: Span::EMPTY, activity: Activity { level: 0, dc_sign: 0 } };
}

/// What the levels of a transform mean for the contexts of its neighbours.
#[derive(Clone, Copy, Default, Debug)]
pub struct Activity {
    /// The sum of their sizes, up to 63.
    pub level: u8,
    pub dc_sign: i8,
}

impl Activity {
    #[inline(always)]
    pub fn of(levels: &[i16]) -> Self {
        let total: u32 = levels.iter().map(|level| u32::from(level.unsigned_abs())).sum();
        Self { level: total.min(63) as u8, dc_sign: levels.first().map_or(0, |dc| dc.signum() as i8) }
    }
}

/// One plane of a block, coded.
#[derive(Clone, Copy, Default, Debug)]
pub struct Layer {
    pub residuals: Span,
    pub has_levels: bool,
    /// What the decoder will have, before its filters. Empty in a lossless frame, where that is the source.
    pub samples: Span,
}

/// From a block to the samples that it copies.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Offset {
    pub down: i16,
    pub right: i16,
}

/// Where a block is in its tile, in luma samples. Every block lies wholly inside, and is at least 8x8.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub x: usize,
    pub y: usize,
    pub shape: Shape,
    /// Whether the decoder already has the samples beyond those corners, if the tile reaches that far.
    pub has_above_right: bool,
    pub has_below_left: bool,
}

impl Place {
    /// One of a grid of like shapes that is coded in raster order.
    pub fn at(x: usize, y: usize, shape: Shape) -> Self {
        Self { x, y, shape, has_above_right: true, has_below_left: false }
    }

    /// The part of `shape` at an offset, where parts are coded in raster order.
    pub fn part(self, (x, y): (usize, usize), shape: Shape) -> Self {
        let (is_last_across, is_last_down) =
            (x + shape.width == self.shape.width, y + shape.height == self.shape.height);
        Self {
            x: self.x + x,
            y: self.y + y,
            shape,
            has_above_right: !is_last_across || (y == 0 && self.has_above_right),
            has_below_left: x == 0 && (!is_last_down || self.has_below_left),
        }
    }

    pub fn parts(self, shape: Shape) -> impl Iterator<Item = Self> {
        self.shape.pieces(shape).map(move |corner| self.part(corner, shape))
    }

    pub fn moved(self, offset: Offset) -> Self {
        Self {
            x: self.x.wrapping_add_signed(offset.right.into()),
            y: self.y.wrapping_add_signed(offset.down.into()),
            ..self
        }
    }

    /// The same place in a plane that is reduced by `shift`.
    pub fn reduced(self, shift: usize) -> Self {
        Self { x: self.x >> shift, y: self.y >> shift, shape: self.shape.reduced(shift), ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub place: Place,
    pub segment: usize,
    /// A copy has no other prediction, and no residual.
    pub copied_from: Option<Offset>,
    /// For luma, then chroma.
    pub predictions: [Prediction; 2],
    pub transform_shapes: [Shape; 2],
    /// Those of planes that the picture lacks are empty.
    pub layers: [Layer; 3],
}

impl Block {
    pub fn new(place: Place, segment: usize, transform_shapes: [Shape; 2]) -> Self {
        Self {
            place,
            segment,
            copied_from: None,
            predictions: Default::default(),
            transform_shapes,
            layers: Default::default(),
        }
    }

    pub fn is_skipped(&self) -> bool {
        self.layers.iter().all(|layer| !layer.has_levels)
    }
}
