//! Cuts a picture into tiles. They are coded apart, so they can be coded and decoded on several cores.

pub const SUPERBLOCK: usize = 64;
/// The most superblocks in a tile, about a megapixel. Smaller tiles cost bytes, since each learns its odds afresh.
const TILE_AREA: usize = 288;
/// The format's limits, in superblocks (AV1 specification, annex A.3).
const MAX_TILE_WIDTH: usize = 64;
const MAX_TILE_AREA: usize = 2304;

/// How one side is divided.
#[derive(Clone, Copy)]
pub struct Division {
    superblocks: usize,
    /// The base 2 logarithm of the number of tiles, and the least and most that the header can say.
    pub log: u32,
    pub least: u32,
    pub most: u32,
}

impl Division {
    fn new(pixels: usize) -> Self {
        let superblocks = pixels.div_ceil(SUPERBLOCK);
        Self { superblocks, log: 0, least: 0, most: doublings(1, superblocks.min(64)) }
    }

    fn tile(self) -> usize {
        self.superblocks.div_ceil(1 << self.log)
    }
}

pub struct Layout {
    pub columns: Division,
    pub rows: Division,
    /// Left, top, width and height, in raster order. The picture counts as padded to multiples of 8.
    pub tiles: Vec<[usize; 4]>,
}

impl Layout {
    /// Copies reach only inside a tile, so with them tiles are as large as can be.
    pub fn new(width: usize, height: usize, has_copies: bool) -> Self {
        let most_area = if has_copies { MAX_TILE_AREA } else { TILE_AREA };
        let (mut columns, mut rows) = (Division::new(width), Division::new(height));
        columns.least = doublings(MAX_TILE_WIDTH, columns.superblocks);
        columns.log = columns.least;
        while columns.tile() * rows.tile() > most_area && (columns.log < columns.most || rows.log < rows.most) {
            let is_wide = columns.tile() > rows.tile() && columns.log < columns.most;
            (if is_wide || rows.log == rows.most { &mut columns } else { &mut rows }).log += 1;
        }
        let fewest = columns.least.max(doublings(MAX_TILE_AREA, columns.superblocks * rows.superblocks));
        rows.least = fewest.saturating_sub(columns.log);

        let spans = |side: usize, division: Division| {
            let (side, step) = (side.next_multiple_of(8), division.tile() * SUPERBLOCK);
            (0..side).step_by(step).map(move |start| (start, step.min(side - start)))
        };
        let tiles =
            spans(height, rows).flat_map(|(y, high)| spans(width, columns).map(move |(x, wide)| [x, y, wide, high]));
        Self { columns, rows, tiles: tiles.collect() }
    }
}

fn doublings(from: usize, to: usize) -> u32 {
    to.div_ceil(from).next_power_of_two().ilog2()
}
