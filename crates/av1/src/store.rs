//! The levels, samples and palette maps of every block that is tried in one superblock. Blocks only point into it, so
//! they are cheap to copy, and trying one allocates nothing.

use crate::block::Residual;

/// A run of values in one of a [`Store`]'s lists.
#[derive(Clone, Copy, Default, Debug)]
pub struct Span {
    start: u32,
    length: u32,
}

impl Span {
    pub const EMPTY: Self = Self { start: 0, length: 0 };

    /// From `start` to the present end of `list`.
    pub fn since<T>(start: usize, list: &[T]) -> Self {
        Self { start: start as u32, length: (list.len() - start) as u32 }
    }

    /// Appends `values` to `list`.
    #[inline(always)]
    pub fn push<T>(list: &mut Vec<T>, values: impl IntoIterator<Item = T>) -> Self {
        let start = list.len();
        list.extend(values);
        Self::since(start, list)
    }

    #[inline(always)]
    pub fn of<T>(self, list: &[T]) -> &[T] {
        &list[self.start as usize..][..self.length as usize]
    }

    pub fn is_empty(self) -> bool {
        self.length == 0
    }
}

#[derive(Default)]
pub struct Store {
    pub levels: Vec<i16>,
    pub residuals: Vec<Residual>,
    /// Samples, and the indices of palettes.
    pub bytes: Vec<u8>,
}

impl Store {
    pub fn clear(&mut self) {
        self.levels.clear();
        self.residuals.clear();
        self.bytes.clear();
    }
}
