//! What kind of picture this is.

use crate::encode::png::palette;
use crate::{Picture, Raster};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Content {
    Photo,
    /// Most visible pixels repeat their neighbour, as no sensor's do, but much of the rest is soft shading: a product
    /// on white, a banner, a screenshot with a photo in it.
    Mixed,
    /// A screenshot, logo or diagram.
    Drawn,
    /// Nothing but a gradient or one colour.
    Smooth,
}

impl Content {
    /// Whether the encoders should treat `picture`, which has this content, as a screenshot, logo or diagram.
    pub fn is_drawn(self, picture: &Picture) -> bool {
        self != Self::Photo && !matches!(picture, Picture::YCbCr(_))
    }

    pub fn of(picture: &Picture) -> Self {
        match picture {
            Picture::Rgb(raster) => classify(raster),
            Picture::Rgba(raster) => classify(raster),
            // A drawing that was saved as a JPEG is no longer clean enough to be coded as one.
            Picture::YCbCr(planes) => match classify(&planes.y) {
                Self::Drawn => Self::Mixed,
                other => other,
            },
        }
    }
}

fn classify<P: bytemuck::Pod>(raster: &Raster<P>) -> Content {
    let rows = (0..raster.size.height).step_by((raster.size.height as usize / 64).max(1));
    let pairs = rows.flat_map(|y| raster.row(y).windows(2)).map(|pair| [&pair[0], &pair[1]].map(bytemuck::bytes_of));
    let (mut repeats, mut shading, mut all) = (0_usize, 0, 0);
    for [left, right] in pairs.filter(|[_, right]| right.get(3) != Some(&0)) {
        let step = left.iter().zip(right).map(|(left, right)| left.abs_diff(*right)).fold(0, u8::max);
        repeats += usize::from(step == 0);
        shading += usize::from((1..=2).contains(&step));
        all += 1;
    }
    if (all - repeats - shading) * 2000 <= all {
        Content::Smooth
    } else if repeats * 2 < all {
        Content::Photo
    } else if shading * 12 > all {
        Content::Mixed
    } else {
        Content::Drawn
    }
}

/// Whether the picture has no more colours than a palette holds, as pixel art and GIFs do.
pub(super) fn fits_palette(picture: &Picture) -> bool {
    match picture {
        Picture::Rgb(raster) => palette::exact(&raster.pixels).is_some(),
        Picture::Rgba(raster) => palette::exact(&raster.pixels).is_some(),
        Picture::YCbCr(_) => false,
    }
}
