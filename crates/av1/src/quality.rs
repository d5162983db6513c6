//! What a quality number means.

/// A quality on sharp's scale, and the luma AC step that scores a little over sharp there. `examples/fit-avif` prints it.
pub const SCALE: [[f32; 2]; 8] = [
    [1.0, 1080.0],
    [20.0, 535.0],
    [38.0, 282.0],
    [50.0, 151.5],
    [64.0, 86.5],
    [78.0, 52.0],
    [90.0, 26.0],
    [100.0, 4.0],
];

/// A quality, and how far from an SSIMULACRA2 score of 100 it leaves a usual photograph.
const USUAL_DISTANCES: [[f32; 2]; 8] =
    [[1.0, 102.0], [20.0, 68.0], [38.0, 44.9], [50.0, 29.2], [64.0, 19.8], [78.0, 14.1], [90.0, 9.5], [100.0, 5.0]];

/// The SSIMULACRA2 score that a photograph usually gets at `quality`, give or take 6.
///
/// Its distance from 100 is off by nearly the same factor at every quality, so one measurement corrects all of them.
pub fn expected_score(quality: f32) -> f32 {
    100.0 - trimsail_signal::step_at(&USUAL_DISTANCES, quality)
}
