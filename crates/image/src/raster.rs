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

    /// Adds the rows of `below`, which is as wide.
    pub(crate) fn append(&mut self, below: &Self) {
        assert_eq!(self.size.width, below.size.width, "the rows differ in width");
        self.pixels.extend_from_slice(&below.pixels);
        self.size.height += below.size.height;
    }

    /// Removes `count` rows from the top.
    pub(crate) fn remove_rows(&mut self, count: u32) {
        self.pixels.drain(..count as usize * self.size.width as usize);
        self.size.height -= count;
    }

    /// Rows become columns.
    pub(crate) fn transposed(&self) -> Self {
        // A band of rows stays in the cache while its columns are read.
        const BAND: usize = 64;
        let (width, height) = (self.size.width as usize, self.size.height as usize);
        let mut result = Self::zeroed(Size::new(self.size.height, self.size.width));
        for (index, band) in self.pixels.chunks(BAND * width).enumerate() {
            for (x, row) in result.pixels.chunks_exact_mut(height).enumerate() {
                for (to, from) in row[index * BAND..].iter_mut().zip(band.chunks_exact(width)) {
                    *to = from[x];
                }
            }
        }
        result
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

    /// A copy on a canvas of `size` that is filled with `ground`.
    pub(crate) fn padded(&self, ground: P, size: Size, left: u32, top: u32) -> Self {
        let mut canvas = Self { size, pixels: vec![ground; size.len()] };
        canvas.paste(self, left, top);
        canvas
    }

    pub(crate) fn paste(&mut self, patch: &Self, left: u32, top: u32) {
        self.draw(patch, left, top, |_, above| above);
    }
}

/// The pixel `above` drawn over the one `below`.
pub(crate) fn over(below: [u8; 4], above: [u8; 4]) -> [u8; 4] {
    match above[3] {
        0 => below,
        255 => above,
        alpha => {
            let (top, bottom) = (u32::from(alpha) * 255, u32::from(below[3]) * u32::from(255 - alpha));
            let total = top + bottom;
            let mix = |channel: usize| {
                (u32::from(above[channel]) * top + u32::from(below[channel]) * bottom + total / 2) / total
            };
            [mix(0), mix(1), mix(2), (total + 127) / 255].map(|value| value as u8)
        }
    }
}
