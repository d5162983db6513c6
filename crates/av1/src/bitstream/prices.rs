//! The prices of levels, gathered from the model into the small tables that the quantiser looks up.

use std::array::from_fn;

use super::levels::end_family;
use super::model::{Family, Model};
use crate::kernels::quantise::{LevelPrices, PER_BIT};
use crate::shape::{SHAPES, Shape};

/// For luma and chroma, by [`Shape::index`].
pub type Prices = [[LevelPrices; SHAPES.len()]; 2];

pub fn of(model: &Model) -> Prices {
    from_fn(|kind| SHAPES.map(|shape| of_shape(model, kind, shape)))
}

fn of_shape(model: &Model, kind: usize, shape: Shape) -> LevelPrices {
    const SIGN: f32 = 1.0;
    let group = shape.class() * 2 + kind;
    let parts = |bits: f32| (bits * PER_BIT + 0.5) as u8;
    // A shape uses the DC's context and three of the five runs of contexts. They differ in the first of these.
    let first_run = match shape.width.cmp(&shape.height) {
        std::cmp::Ordering::Equal => 1,
        std::cmp::Ordering::Less => 11,
        std::cmp::Ordering::Greater => 16,
    };
    let base = model.prices(Family::Base, group * 26);
    let base = |place: usize| match place {
        0 => &base[0],
        1..=5 => &base[first_run + place - 1],
        6..=10 => &base[place],
        _ => &base[place + 10],
    };
    // There is room for all but the DC's contexts. Two of those stand for the rest.
    let range = model.prices(Family::Range, group * 21);
    let range = |place: usize| match place {
        0 => &range[1],
        1 => &range[5],
        _ => &range[place + 5],
    };
    let last = |bits: usize| {
        let place = (1 << bits) / 2 + (1 << bits) / 4;
        let context =
            usize::from(bits > 0) + usize::from(place > shape.area() / 8) + usize::from(place > shape.area() / 4);
        let saying_where = model.prices(end_family(shape), kind)[0][bits] + bits.saturating_sub(1) as f32;
        ((saying_where + model.prices(Family::LastBase, group * 4 + context)[0][0] + SIGN) * PER_BIT + 0.5) as i16
    };
    LevelPrices {
        base: from_fn(|level| from_fn(|place| parts(base(place)[level] + if level > 0 { SIGN } else { 0.0 }))),
        range: [from_fn(|place| parts(range(place)[0])), from_fn(|place| parts(range(place)[3] / 3.0))],
        last: from_fn(last),
    }
}
