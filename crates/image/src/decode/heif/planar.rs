//! Planes as HEVC and AV1 code them, and their conversion to samples.

use crate::geometry::Rect;
use crate::samples::{Channels, Packed, Sample, Samples};
use crate::{Raster, Size, YCbCr};

pub(super) struct Planar<T> {
    pub luma: Raster<T>,
    pub chroma: Option<[Raster<T>; 2]>,
    /// The base 2 logarithm of the chroma's reduction, across and down.
    pub shift: (u32, u32),
    pub depth: u32,
    pub signal: Signal,
    pub primaries: u16,
    pub transfer: u16,
}

/// How the planes encode RGB, in the code points of ITU-T H.273.
#[derive(Clone, Copy)]
pub(super) struct Signal {
    pub matrix: u16,
    pub is_full_range: bool,
}

/// Copies a decoder's plane. A sample too deep for `T`, as in alpha deeper than its picture, loses its low bits.
pub(super) fn plane<'a, S: Sample, T: Sample>(size: Size, depth: u32, row: impl Fn(usize) -> &'a [S]) -> Raster<T> {
    let excess = depth - stored_depth::<T>(depth);
    let mut pixels = Vec::with_capacity(size.len());
    for y in 0..size.height as usize {
        pixels.extend(row(y).iter().map(|&sample| T::new(sample.into() >> excess)));
    }
    Raster { size, pixels }
}

pub(super) fn stored_depth<T: Sample>(depth: u32) -> u32 {
    depth.min(T::MAX.count_ones())
}

pub(super) fn chroma_size(size: Size, shift: (u32, u32)) -> Size {
    Size::new(size.width.div_ceil(1 << shift.0), size.height.div_ceil(1 << shift.1))
}

impl<T: Sample> Planar<T> {
    /// An empty picture of the same kind.
    pub fn blank(&self, size: Size) -> Self {
        let chroma = self.chroma.as_ref().map(|_| [(); 2].map(|()| Raster::zeroed(chroma_size(size, self.shift))));
        Self { luma: Raster::zeroed(size), chroma, ..*self }
    }

    /// Copies the corner of `tile` that has `size`. Returns false if it is of another kind, or too small.
    pub fn paste(&mut self, tile: &Self, left: u32, top: u32, size: Size) -> bool {
        let kind = |planar: &Self| (planar.shift, planar.depth, planar.chroma.is_some());
        if kind(self) != kind(tile) || Rect::whole(size).clipped_to(tile.luma.size).size != size {
            return false;
        }
        let paste = |to: &mut Raster<T>, from: &Raster<T>, shift: (u32, u32)| {
            let visible = chroma_size(size, shift);
            let cropped = (from.size != visible).then(|| from.crop(Rect::whole(visible)));
            to.paste(cropped.as_ref().unwrap_or(from), left >> shift.0, top >> shift.1);
        };
        paste(&mut self.luma, &tile.luma, (0, 0));
        for (to, from) in self.chroma.iter_mut().flatten().zip(tile.chroma.iter().flatten()) {
            paste(to, from, tile.shift);
        }
        true
    }

    /// The pixels of `area`, which both pictures must cover.
    pub fn into_samples(self, area: Rect, alpha: Option<Self>, is_premultiplied: bool) -> Samples {
        let is_jfif = T::MAX == 255 && self.signal.is_full_range && matches!(self.signal.matrix, 2 | 5 | 6);
        let is_aligned = self.shift == (0, 0) || (self.shift == (1, 1) && (area.left | area.top) & 1 == 0);
        if is_jfif && is_aligned && alpha.is_none() && self.chroma.is_some() {
            return Samples::YCbCr(self.into_ycbcr(area));
        }

        let channels = if alpha.is_some() { Channels::Rgba } else { Channels::Rgb };
        let width = area.size.width as usize;
        let mut data = vec![T::default(); area.size.len() * channels.count()];
        let to_rgb = matrix(self.signal.matrix, self.chroma.is_some());
        let quantise = |value: f32| T::new((value.clamp(0.0, 1.0) * T::MAX as f32 + 0.5) as u32);
        let mut rows = [(); 4].map(|()| vec![0.0; width]);
        for (y, output) in (area.top..).zip(data.chunks_exact_mut(width * channels.count())) {
            let [luma, blue, red, opacity] = &mut rows;
            self.read_luma(area.left, y, luma);
            for (plane, row) in self.chroma.iter().flatten().zip([&mut *blue, &mut *red]) {
                self.read_chroma(plane, area.left, y, row);
            }
            alpha.iter().for_each(|alpha| alpha.read_luma(area.left, y, opacity));
            for (x, pixel) in output.chunks_exact_mut(channels.count()).enumerate() {
                let [r, g, b] =
                    to_rgb.map(|[from_y, from_cb, from_cr]| from_y * luma[x] + from_cb * blue[x] + from_cr * red[x]);
                pixel.iter_mut().zip([r, g, b, opacity[x]]).for_each(|(sample, value)| *sample = quantise(value));
            }
        }
        let mut packed = Packed { size: area.size, channels, data };
        if is_premultiplied && alpha.is_some() {
            packed.unpremultiply();
        }
        T::wrap(packed)
    }

    fn into_ycbcr(self, area: Rect) -> YCbCr {
        let shift = self.shift;
        let cut = |plane: Raster<T>, area: Rect| {
            Raster::from_samples(
                area.size,
                if area.size == plane.size { plane.pixels } else { plane.crop(area).pixels },
            )
        };
        let chroma_area =
            Rect { left: area.left >> shift.0, top: area.top >> shift.1, size: chroma_size(area.size, shift) };
        let [cb, cr] = self.chroma.expect("checked by the caller").map(|plane| cut(plane, chroma_area));
        YCbCr { y: cut(self.luma, area), cb, cr }
    }

    /// The code of zero and the span of codes, for luma or for a colour difference.
    fn range(&self, is_difference: bool) -> (f32, f32) {
        let step = (1 << (self.depth - 8)) as f32;
        match (self.signal.is_full_range, is_difference) {
            (true, false) => (0.0, 256.0 * step - 1.0),
            (true, true) => (128.0 * step, 256.0 * step - 1.0),
            (false, false) => (16.0 * step, 219.0 * step),
            (false, true) => (128.0 * step, 224.0 * step),
        }
    }

    fn read_luma(&self, left: u32, y: u32, row: &mut [f32]) {
        let (zero, span) = self.range(false);
        for (value, &code) in row.iter_mut().zip(&self.luma.row(y)[left as usize..]) {
            *value = (code.into() as f32 - zero) * span.recip();
        }
    }

    /// Interpolates reduced chroma, whose samples sit midway between luma's.
    fn read_chroma(&self, plane: &Raster<T>, left: u32, y: u32, row: &mut [f32]) {
        let (zero, span) = self.range(self.signal.matrix != 0);
        let neighbours = |at: u32, shift: u32, count: u32| {
            let near = at >> shift;
            let far = if shift == 0 {
                near
            } else if at & 1 == 0 {
                near.saturating_sub(1)
            } else {
                near + 1
            };
            (near, far.min(count - 1))
        };
        let (near, far) = neighbours(y, self.shift.1, plane.size.height);
        let (near_row, far_row) = (plane.row(near), plane.row(far));
        let column = |x: u32| 3 * near_row[x as usize].into() + far_row[x as usize].into();
        for (x, value) in (left..).zip(row) {
            let (near, far) = neighbours(x, self.shift.0, plane.size.width);
            *value = ((3 * column(near) + column(far)) as f32 / 16.0 - zero) * span.recip();
        }
    }
}

/// The weights of the three planes in red, green and blue (ITU-T H.273, 8.3).
fn matrix(code: u16, has_chroma: bool) -> [[f32; 3]; 3] {
    let (red, blue) = match code {
        0 if has_chroma => return [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
        8 => return [[1.0, -1.0, 1.0], [1.0, 1.0, 0.0], [1.0, -1.0, -1.0]],
        1 => (0.2126, 0.0722),
        4 => (0.30, 0.11),
        7 => (0.212, 0.087),
        9 | 10 => (0.2627, 0.0593),
        _ => (0.299, 0.114),
    };
    let (from_cr, from_cb, green) = (2.0 * (1.0 - red), 2.0 * (1.0 - blue), 1.0 - red - blue);
    [[1.0, 0.0, from_cr], [1.0, -from_cb * blue / green, -from_cr * red / green], [1.0, from_cb, 0.0]]
}
