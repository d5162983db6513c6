//! Intra prediction modes (8.4.2 and 8.4.3).

use heifer_hevc_dec::contexts::ctx;

use super::cabac::{Cabac, States};
use crate::pixels::predict::{DC, HORIZONTAL, PLANAR, VERTICAL};

#[inline(always)]
fn likely_modes(left: u8, above: u8) -> [u8; 3] {
    match (left, above) {
        _ if left != above => {
            let third = [PLANAR, DC].into_iter().find(|&mode| mode != left && mode != above);
            [left, above, third.unwrap_or(VERTICAL)]
        }
        (PLANAR | DC, _) => [PLANAR, DC, VERTICAL],
        _ => [left, 2 + (left + 29) % 32, 2 + (left - 1) % 32],
    }
}

#[inline(always)]
pub fn luma(cabac: &mut Cabac<'_>, is_likely: bool, left: u8, above: u8) -> u8 {
    let mut likely = likely_modes(left, above);
    if is_likely {
        return likely[cabac.unary(2) as usize];
    }
    likely.sort_unstable();
    likely.into_iter().fold(cabac.bits(5) as u8, |mode, skipped| mode + u8::from(mode >= skipped))
}

#[inline(always)]
pub fn chroma(cabac: &mut Cabac<'_>, states: &mut States, luma: u8) -> u8 {
    if !cabac.bin(&mut states[ctx::INTRA_CHROMA_PRED_MODE]) {
        return luma;
    }
    let mode = [PLANAR, VERTICAL, HORIZONTAL, DC][cabac.bits(2) as usize];
    if mode == luma { 34 } else { mode }
}
