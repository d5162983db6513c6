//! What a quality number means.

/// A quality, the luma AC step at a weight of one, and the mean SSIMULACRA2 score of photographs there.
///
/// The steps are those that score a little over libwebp at the same quality. `examples/fit` prints the table.
pub const SCALE: [[f32; 3]; 12] = [
    [0.0, 265.0, -16.5],
    [5.0, 136.0, 20.4],
    [10.0, 113.0, 30.0],
    [20.0, 87.0, 41.5],
    [35.0, 66.0, 52.8],
    [55.0, 50.0, 61.8],
    [70.0, 41.0, 67.0],
    [75.0, 37.0, 69.4],
    [80.0, 30.0, 74.0],
    [90.0, 15.8, 82.9],
    [95.0, 9.2, 86.9],
    [100.0, 5.0, 89.0],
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
