//! The encoder's input: planes of eight bits a sample, in full range.

/// Rows of samples, with nothing between them.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Plane {
    pub width: usize,
    pub height: usize,
    pub samples: Vec<u8>,
}

impl Plane {
    /// Everything from this sample on.
    pub(crate) fn from(&self, x: usize, y: usize) -> &[u8] {
        &self.samples[y * self.width + x..]
    }

    /// Copies in `rows` of `width` samples.
    pub(crate) fn paste(&mut self, x: usize, y: usize, width: usize, rows: &[u8]) {
        let height = rows.len() >> width.ilog2();
        copy_block(rows, width, &mut self.samples[y * self.width + x..], self.width, width, height);
    }

    pub(crate) fn crop(&self, x: usize, y: usize, width: usize, height: usize) -> Vec<u8> {
        let mut rows = vec![0; width * height];
        copy_block(self.from(x, y), self.width, &mut rows, width, width, height);
        rows
    }
}

/// A row of constant length is copied by a move or two, where any other needs a call.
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

/// Each plane has `width` by `height` samples, but halved chroma has half as many each way, rounded up.
#[derive(Clone, Copy)]
pub struct Picture<'a> {
    pub width: usize,
    pub height: usize,
    /// One plane for grey or alpha. Otherwise Y, Cb and Cr of BT.601, or green, blue and red in a lossless frame.
    pub planes: &'a [&'a [u8]],
    /// No bits go to where this is zero.
    pub opacity: Option<&'a [u8]>,
}

impl Picture<'_> {
    /// The base 2 logarithm of the chroma's reduction.
    pub(crate) fn chroma_shift(&self) -> usize {
        usize::from(self.planes.get(1).is_some_and(|chroma| chroma.len() < self.width * self.height))
    }

    /// A rectangle of `samples`, a plane reduced by `shift`. Past the picture, the last row and column repeat.
    pub(crate) fn cut(&self, samples: &[u8], shift: usize, area: [usize; 4]) -> Plane {
        let (full_width, full_height) = (self.width.div_ceil(1 << shift), self.height.div_ceil(1 << shift));
        assert_eq!(samples.len(), full_width * full_height, "a plane is not of the picture's size");
        let area @ [.., width, height] = area.map(|length| length >> shift);
        Plane { width, height, samples: trimsail_signal::padded(samples, full_width, area) }
    }
}
