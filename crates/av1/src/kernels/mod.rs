//! The arithmetic. Nothing here fuses an operation or reorders a sum of floats: every processor gives the same bits.

pub mod edges;
pub mod forward;
pub mod inverse;
pub mod predict;
pub mod quantise;
pub mod weigh;

use fearless_simd::{f32x8, i16x16, prelude::*, u8x16};

/// In an order that does not depend on the processor.
#[inline(always)]
fn sum<S: Simd>(values: f32x8<S>) -> f32 {
    let (low, high) = values.split();
    let four = low + high;
    let two = four + four.rotate_elements_left::<2>();
    two[0] + two[1]
}

/// Sixteen samples.
#[inline(always)]
pub fn widened<S: Simd>(simd: S, samples: &[u8]) -> i16x16<S> {
    let (low, high) = u8x16::from_slice(simd, &samples[..16]).widen();
    low.combine(high).cast_signed()
}

/// Evaluates `$work` with the widest vectors that this processor has. What it calls must be `#[inline(always)]`.
macro_rules! vectorised {
    ($simd:pat => $work:expr) => {
        fearless_simd::dispatch!(trimsail_signal::vector_level(), $simd => $work)
    };
}

/// [`vectorised`], for a function that takes the width of a transform as a constant.
macro_rules! by_width {
    ($width:expr, $function:ident($($argument:expr),*)) => {
        match $width {
            4 => $crate::kernels::vectorised!(_ => $function::<4>($($argument),*)),
            8 => $crate::kernels::vectorised!(_ => $function::<8>($($argument),*)),
            16 => $crate::kernels::vectorised!(_ => $function::<16>($($argument),*)),
            _ => $crate::kernels::vectorised!(_ => $function::<32>($($argument),*)),
        }
    };
}

pub(crate) use {by_width, vectorised};
