//! The syntax (AV1 specification, sections 5 and 8). Each element is spelt out once, for any [`Sink`].

pub mod block;
pub mod headers;
pub mod levels;
pub mod model;
pub mod offset;
pub mod palette;
pub mod partition;
pub mod prices;
pub mod range;

use self::model::{Family, Model};

/// Takes symbols, to price them or to write them.
pub trait Sink {
    fn symbol(&mut self, family: Family, context: usize, symbol: usize);
    /// `count` bits with even odds, the highest first.
    fn literal(&mut self, count: u32, value: u32);
}

/// Adds up what symbols would cost.
pub struct Meter<'a> {
    model: &'a Model,
    bits: f32,
}

/// The bits that `write` would take.
#[inline(always)]
pub fn price(model: &Model, write: impl FnOnce(&mut Meter)) -> f32 {
    let mut meter = Meter { model, bits: 0.0 };
    write(&mut meter);
    meter.bits
}

impl Sink for Meter<'_> {
    #[inline(always)]
    fn symbol(&mut self, family: Family, context: usize, symbol: usize) {
        self.bits += self.model.prices(family, context)[0][symbol];
    }

    #[inline(always)]
    fn literal(&mut self, count: u32, _: u32) {
        self.bits += count as f32;
    }
}
