//! The step and the weight of every coefficient, for each quantiser and transform that a frame comes to use.

use std::sync::OnceLock;

use crate::block::Transform;
use crate::kernels::forward::unit;
use crate::kernels::quantise::PER_BIT;
use crate::quantisers::Quantisers;
use crate::window::{GROUP, WINDOWS, Window};

/// For [`GROUP`] coefficients of a window.
#[repr(align(64))]
pub struct Group {
    /// From a coefficient as the forward transform gives it, to steps.
    pub per_step: [f32; GROUP],
    /// What an error of one step costs at a fine weight of one, and at a coarse weight of one, in parts of a bit.
    pub fine: [f32; GROUP],
    pub coarse: [f32; GROUP],
}

pub struct Scales {
    pub groups: Vec<Group>,
    /// In eighths of a sample.
    pub steps: Vec<i32>,
    /// The bits that a unit of squared error outside the window costs, at those two weights.
    pub outside: [f32; 2],
    /// The energy outside the window from which some coefficient there may well reach a level.
    pub outside_limit: f32,
}

/// Makes each [`Scales`] when it is first asked for.
pub struct ScaleCache<'a> {
    quantisers: &'a Quantisers,
    /// For luma and chroma, the factors on errors in single samples and in the means of 2x2, 4x4 and 8x8.
    bands: [[f32; 4]; 2],
    spread: f32,
    all: Vec<OnceLock<Scales>>,
}

impl<'a> ScaleCache<'a> {
    /// `spread` is the deviation in steps that the coefficients outside a window may have.
    pub fn new(quantisers: &'a Quantisers, bands: [[f32; 4]; 2], spread: f32) -> Self {
        let count = quantisers.segments.len() * 2 * WINDOWS * Transform::ALL.len();
        Self { quantisers, bands, spread, all: std::iter::repeat_with(OnceLock::new).take(count).collect() }
    }

    /// `kind` is 0 for luma and 1 for chroma.
    #[inline]
    pub fn get(&self, segment: usize, kind: usize, window: &Window, transform: Transform) -> &Scales {
        let index = ((segment * 2 + kind) * WINDOWS + window.index) * Transform::ALL.len() + transform as usize;
        self.all[index].get_or_init(|| self.make(segment, kind, window, transform))
    }

    fn make(&self, segment: usize, kind: usize, window: &Window, transform: Transform) -> Scales {
        let (shape, [dc, ac]) = (window.shape, self.quantisers.segments[segment].steps[kind]);
        let step = |raster: usize| {
            let factor =
                if transform == Transform::Identity { 32 } else { self.quantisers.factors(kind, shape)[raster] };
            (if raster == 0 { dc } else { ac } * i32::from(factor) + 16) >> 5
        };
        let [single, two, four, eight] = self.bands[kind].map(|band| band * self.quantisers.worth);
        let [in_two, in_four, in_eight] = &shape.spectrum().in_means[transform as usize];
        let weights =
            |raster: usize| [single + two * in_two[raster], four * in_four[raster] + eight * in_eight[raster]];

        let group = |group: usize| {
            let rasters: [usize; GROUP] = std::array::from_fn(|lane| window.in_transform(group * GROUP + lane));
            let size = |raster: usize| step(raster) as f32 / 8.0;
            let worth = |band: usize| rasters.map(|at| weights(at)[band] * size(at) * size(at) * PER_BIT);
            Group { per_step: rasters.map(|at| (size(at) * unit(shape)).recip()), fine: worth(0), coarse: worth(1) }
        };
        // Spectra fall off, so most of what lies outside is just outside.
        let (row, column) = (window.size.height.min(shape.height - 1), window.size.width.min(shape.width - 1));
        let beyond = if window.size.width < shape.width {
            row / 2 * shape.width + column
        } else {
            row * shape.width + column / 2
        };
        let deviation = self.spread * step(beyond) as f32 / 8.0;
        Scales {
            groups: (0..window.groups.len()).map(group).collect(),
            steps: (0..window.size.area()).map(|index| step(window.in_transform(index))).collect(),
            outside: weights(beyond),
            outside_limit: deviation * deviation * (shape.area() - window.size.area()) as f32,
        }
    }
}
