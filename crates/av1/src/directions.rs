//! The direction that the edges in a block run in, from the sums of its gradients' products.

use fearless_simd::{i32x8, prelude::*};

use crate::Plane;
use crate::block::{Mode, Place, Prediction};
use crate::kernels::{vectorised, widened};

/// The directional modes, by rising angle.
const MODES: [Mode; 8] = {
    use Mode::*;
    [D45, D67, Vertical, D113, D135, D157, Horizontal, D203]
};

/// For each 8x8 of a plane, a vector at twice the angle of its edges. Those of a larger block add up.
pub struct Directions {
    vectors: Vec<[i32; 2]>,
    across: usize,
}

/// What to try for a block.
pub struct Direction {
    /// The two modes that its edges lie between, the nearer first.
    pub modes: [Mode; 2],
    /// The steps of three degrees from the nearer one.
    pub turn: i8,
    pub is_upright: bool,
}

impl Direction {
    pub fn turned(&self) -> Prediction {
        Prediction { turn: self.turn, ..self.modes[0].into() }
    }
}

impl Directions {
    pub fn new(plane: &Plane) -> Self {
        let (width, across) = (plane.width, plane.width.div_ceil(16) * 2);
        let mut vectors = vec![[0; 2]; across * (plane.height / 8)];
        // Rows run on into the next, and the last into zeros. That only blurs a guess.
        let mut band = vec![0; 8 * width + 32];
        for (rows, vectors) in plane.samples.chunks_exact(8 * width).zip(vectors.chunks_exact_mut(across)) {
            band[..8 * width].copy_from_slice(rows);
            vectorised!(simd => for (pair, vectors) in vectors.as_chunks_mut().0.iter_mut().enumerate() {
                *vectors = two_cells(simd, &band[pair * 16..], width);
            });
        }
        Self { vectors, across }
    }

    pub fn of(&self, place: Place) -> Direction {
        let Place { x, y, shape, .. } = place.reduced(3);
        let (mut cosine, mut sine) = (0, 0);
        for row in y..y + shape.height {
            for vector in &self.vectors[row * self.across + x..][..shape.width] {
                (cosine, sine) = (cosine + vector[0], sine + vector[1]);
            }
        }
        // From 34 to 214 degrees, where the format's angles lie.
        let angle = degrees(cosine as f32, sine as f32) / 2.0;
        let angle = if angle < 34.0 { angle + 180.0 } else { angle };
        let place = (angle - 45.0) / 22.5;
        let nearest = ((place + 0.5) as usize).min(7);
        let other = (nearest + if place > nearest as f32 { 1 } else { 7 }) % 8;
        let off = (angle - MODES[nearest].angle().unwrap_or_default() as f32) / 3.0;
        let turn = ((off + 4.5) as i8 - 4).clamp(-3, 3);
        Direction { modes: [MODES[nearest], MODES[other]], turn, is_upright: cosine < 0 }
    }
}

#[inline(always)]
fn two_cells<S: Simd>(simd: S, samples: &[u8], stride: usize) -> [[i32; 2]; 2] {
    let (mut cosines, mut sines) = (i32x8::splat(simd, 0), i32x8::splat(simd, 0));
    let (mut left, mut right) = (widened(simd, samples), widened(simd, &samples[1..]));
    for y in 1..8 {
        let (lower_left, lower_right) =
            (widened(simd, &samples[y * stride..]), widened(simd, &samples[y * stride + 1..]));
        // The gradients along the two diagonals of each two by two.
        let (falling, rising) = (lower_right - left, lower_left - right);
        cosines += falling.pairwise_dot_product(rising);
        sines += falling.pairwise_dot_product(falling) - rising.pairwise_dot_product(rising);
        (left, right) = (lower_left, lower_right);
    }
    let ((first_cosines, second_cosines), (first_sines, second_sines)) = (cosines.split(), sines.split());
    [
        [2 * first_cosines.reduce_sum(), first_sines.reduce_sum()],
        [2 * second_cosines.reduce_sum(), second_sines.reduce_sum()],
    ]
}

/// The angle of a vector, from 0 to 360, to within a quarter of a degree. Unlike the system's, it is the same everywhere.
fn degrees(x: f32, y: f32) -> f32 {
    let slope = x.abs().min(y.abs()) / x.abs().max(y.abs()).max(1.0);
    let in_octant = slope * (45.0 + 15.64 * (1.0 - slope));
    let in_quadrant = if y.abs() > x.abs() { 90.0 - in_octant } else { in_octant };
    let in_half = if x < 0.0 { 180.0 - in_quadrant } else { in_quadrant };
    if y < 0.0 { 360.0 - in_half } else { in_half }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shape::Shape;

    #[test]
    fn stripes_at_each_of_the_formats_angles_are_found_within_a_step() {
        for (mode, turn) in MODES.into_iter().flat_map(|mode| (-2..=2).map(move |turn| (mode, turn))) {
            let (sin, cos) = ((mode.angle().unwrap() + 3 * turn) as f32).to_radians().sin_cos();
            let sample =
                |i: usize| (128.0 + 100.0 * (((i % 48) as f32 * sin + (i / 48) as f32 * cos) / 3.0).sin()) as u8;
            let plane = Plane { width: 48, height: 48, samples: (0..48 * 48).map(sample).collect() };
            let place = Place::at(0, 0, Shape::square(32));
            let found = Directions::new(&plane).of(place);
            assert!(found.modes[0] == mode && (i32::from(found.turn) - turn).abs() <= 1, "{mode:?} {turn}");
        }
    }
}
