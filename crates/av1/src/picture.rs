//! The encoder's input: planes of eight bits a sample, in full range.

use trimsail_signal::Plane;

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

    /// Every plane of `area`.
    pub(crate) fn tile(&self, area: [usize; 4]) -> Vec<Plane> {
        let cut = |(plane, samples): (usize, &&[u8])| self.cut(samples, plane.min(self.chroma_shift()), area);
        self.planes.iter().enumerate().map(cut).collect()
    }

    /// A rectangle of `samples`, a plane reduced by `shift`. Past the picture, the last row and column repeat.
    pub(crate) fn cut(&self, samples: &[u8], shift: usize, area: [usize; 4]) -> Plane {
        let (full_width, full_height) = (self.width.div_ceil(1 << shift), self.height.div_ceil(1 << shift));
        assert_eq!(samples.len(), full_width * full_height, "a plane is not of the picture's size");
        let area @ [.., width, height] = area.map(|length| length >> shift);
        Plane { width, height, samples: trimsail_signal::padded(samples, full_width, area) }
    }
}
