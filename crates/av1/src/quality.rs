//! What a quality number means.

/// A quality on sharp's scale, and the luma AC step that scores a little over sharp there. `examples/fit-avif` prints it.
pub const SCALE: [[f32; 2]; 8] =
    [[1.0, 876.0], [20.0, 438.0], [38.0, 227.0], [50.0, 124.0], [64.0, 67.5], [78.0, 38.0], [90.0, 15.0], [100.0, 4.0]];
