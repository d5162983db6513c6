//! Alan Paeth's predictor, which PNG and AV1 both use.

/// The neighbour that is nearest to `left + above - corner`. Ties go to the left, then to the one above.
#[inline(always)]
pub fn paeth(left: u8, above: u8, corner: u8) -> u8 {
    let (across, down) = (i16::from(above) - i16::from(corner), i16::from(left) - i16::from(corner));
    let (to_left, to_above, to_corner) = (across.abs(), down.abs(), (across + down).abs());
    let other = if to_above <= to_corner { above } else { corner };
    if to_left <= to_above.min(to_corner) { left } else { other }
}
