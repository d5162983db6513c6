//! A value for each square of a picture, as transforms and groups of codes have.

#[derive(Clone)]
pub struct Tiles<T> {
    /// The log of a tile's side.
    pub bits: u32,
    pub across: usize,
    pub values: Vec<T>,
}

impl<T: Copy> Tiles<T> {
    pub fn new(width: usize, height: usize, bits: u32, value: T) -> Self {
        let across = width.div_ceil(1 << bits);
        Self { bits, across, values: vec![value; across * height.div_ceil(1 << bits)] }
    }

    /// The value at a pixel.
    #[inline(always)]
    pub fn at(&self, x: usize, y: usize) -> T {
        self.values[(y >> self.bits) * self.across + (x >> self.bits)]
    }

    /// The values before and above a tile, which are the cheapest to repeat.
    #[inline(always)]
    pub fn neighbours(&self, index: usize) -> [T; 2] {
        [1, self.across].map(|back| self.values[index.checked_sub(back).unwrap_or(index)])
    }
}

/// Turns ascending positions into columns and rows, without dividing.
pub struct Cursor {
    width: usize,
    row: usize,
    row_start: usize,
}

impl Cursor {
    pub fn new(width: usize, position: usize) -> Self {
        Self { width, row: position / width, row_start: position - position % width }
    }

    #[inline(always)]
    pub fn move_to(&mut self, position: usize) -> (usize, usize) {
        while position - self.row_start >= self.width {
            self.row += 1;
            self.row_start += self.width;
        }
        (position - self.row_start, self.row)
    }
}
