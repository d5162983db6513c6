//! One channel of a picture, as the encoders hold it.

/// Rows of samples, with nothing between them.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Plane {
    pub width: usize,
    pub height: usize,
    pub samples: Vec<u8>,
}

impl Plane {
    pub fn blank(width: usize, height: usize) -> Self {
        Self { width, height, samples: vec![0; width * height] }
    }

    pub fn cropped(&self, x: usize, y: usize, width: usize, height: usize) -> Self {
        Self { width, height, samples: crate::padded(&self.samples, self.width, [x, y, width, height]) }
    }

    /// Everything from this sample on.
    #[inline]
    pub fn from(&self, x: usize, y: usize) -> &[u8] {
        &self.samples[y * self.width + x..]
    }

    /// Copies in `rows` of `width` samples. Here and in [`Self::copy_to`], that is a power of two from 4 to 64.
    #[inline]
    pub fn paste(&mut self, x: usize, y: usize, width: usize, rows: &[u8]) {
        let height = rows.len() >> width.ilog2();
        copy_block(rows, width, &mut self.samples[y * self.width + x..], self.width, width, height);
    }

    /// Copies a rectangle to a place that does not overlap it. Each pair is across and then down.
    #[inline]
    pub fn copy_within(&mut self, from: [usize; 2], to: [usize; 2], [width, height]: [usize; 2]) {
        for row in 0..height {
            let start = (from[1] + row) * self.width + from[0];
            self.samples.copy_within(start..start + width, (to[1] + row) * self.width + to[0]);
        }
    }

    /// Copies out as many rows of `width` samples as `rows` holds.
    #[inline]
    pub fn copy_to(&self, x: usize, y: usize, width: usize, rows: &mut [u8]) {
        copy_block(self.from(x, y), self.width, rows, width, width, rows.len() >> width.ilog2());
    }
}

/// A row of constant length is copied by a move or two, where any other needs a call.
#[inline]
fn copy_block(from: &[u8], from_stride: usize, to: &mut [u8], to_stride: usize, width: usize, height: usize) {
    macro_rules! rows {
        ($width:literal) => {
            (0..height).for_each(|y| to[y * to_stride..][..$width].copy_from_slice(&from[y * from_stride..][..$width]))
        };
    }
    match width {
        4 => rows!(4),
        8 => rows!(8),
        16 => rows!(16),
        32 => rows!(32),
        _ => rows!(64),
    }
}
