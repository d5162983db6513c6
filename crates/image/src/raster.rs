//! A rectangle of pixels of any type, row after row with no padding.

use bytemuck::Pod;

use crate::geometry::{Rect, Size};

/// A rectangle of pixels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Raster<P> {
    /// Its width and height.
    pub size: Size,
    /// Row after row from the top left, with no padding. There must be one for each pixel of `size`.
    pub pixels: Vec<P>,
}

impl<P: Pod> Raster<P> {
    /// A raster whose every sample is zero.
    pub fn zeroed(size: Size) -> Self {
        Self { size, pixels: bytemuck::zeroed_vec(size.len()) }
    }

    /// A raster whose pixels `pixel` gives, from their column and row.
    pub fn from_fn(size: Size, mut pixel: impl FnMut(u32, u32) -> P) -> Self {
        let places = (0..size.height).flat_map(|y| (0..size.width).map(move |x| (x, y)));
        Self { size, pixels: places.map(|(x, y)| pixel(x, y)).collect() }
    }

    /// Takes over interleaved samples, without a copy where their allocation allows it.
    pub(crate) fn from_samples<S: Pod>(size: Size, samples: Vec<S>) -> Self {
        let pixels =
            bytemuck::try_cast_vec(samples).unwrap_or_else(|(_, samples)| bytemuck::pod_collect_to_vec(&samples));
        assert_eq!(pixels.len(), size.len(), "the samples do not fill {size}");
        Self { size, pixels }
    }

    /// All the samples.
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.pixels)
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.pixels)
    }

    /// Row `y`, counted from the top.
    pub fn row(&self, y: u32) -> &[P] {
        &self.pixels[y as usize * self.size.width as usize..][..self.size.width as usize]
    }

    pub(crate) fn row_mut(&mut self, y: u32) -> &mut [P] {
        &mut self.pixels[y as usize * self.size.width as usize..][..self.size.width as usize]
    }

    /// A raster of the same size, with each pixel converted.
    pub fn map<Q>(&self, convert: impl FnMut(P) -> Q) -> Raster<Q> {
        Raster { size: self.size, pixels: self.pixels.iter().copied().map(convert).collect() }
    }

    /// A copy of `area`, which must lie inside.
    pub(crate) fn crop(&self, area: Rect) -> Self {
        let mut pixels = Vec::with_capacity(area.size.len());
        for y in area.top..area.top + area.size.height {
            pixels.extend_from_slice(&self.row(y)[area.left as usize..][..area.size.width as usize]);
        }
        Self { size: area.size, pixels }
    }

    /// Combines `patch`, placed at `left` and `top`, with what is there. Parts beyond the edge are dropped.
    pub(crate) fn draw<Q: Pod>(&mut self, patch: &Raster<Q>, left: u32, top: u32, combine: impl Fn(P, Q) -> P) {
        let area = Rect { left, top, size: patch.size }.clipped_to(self.size);
        for y in 0..area.size.height {
            for (below, &above) in self.row_mut(area.top + y)[area.left as usize..].iter_mut().zip(patch.row(y)) {
                *below = combine(*below, above);
            }
        }
    }

    pub(crate) fn paste(&mut self, patch: &Self, left: u32, top: u32) {
        self.draw(patch, left, top, |_, above| above);
    }
}
