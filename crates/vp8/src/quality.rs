//! What a quality number means.

/// A quality, the luma AC step at a weight of one, and the mean SSIMULACRA2 score of photographs there.
///
/// The steps are those that score a little over libwebp at the same quality. `examples/fit-webp` prints the table; the
/// last step is finer than it says, because there the mean score is held down by chroma subsampling.
pub const SCALE: [[f32; 3]; 12] = [
    [0.0, 275.5, -17.5],
    [5.0, 129.5, 20.2],
    [10.0, 106.5, 30.0],
    [20.0, 81.0, 42.2],
    [35.0, 60.2, 53.8],
    [55.0, 44.3, 63.4],
    [70.0, 36.0, 68.5],
    [75.0, 34.0, 69.9],
    [80.0, 26.6, 74.7],
    [90.0, 14.8, 82.9],
    [95.0, 8.3, 86.7],
    [100.0, 4.8, 88.7],
];

pub fn step(quality: f32) -> f32 {
    look_up(quality, 1)
}

pub fn typical_score(quality: f32) -> f32 {
    look_up(quality, 2)
}

fn look_up(quality: f32, column: usize) -> f32 {
    let quality = if quality.is_nan() { 0.0 } else { quality.clamp(0.0, 100.0) };
    let next = SCALE.partition_point(|row| row[0] < quality).max(1);
    let (low, high) = (SCALE[next - 1], SCALE[next]);
    low[column] + (high[column] - low[column]) * (quality - low[0]) / (high[0] - low[0])
}
