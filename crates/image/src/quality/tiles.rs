//! Cuts a picture into tiles, and picks the few that stand in for it while qualities are tried.

use std::borrow::Cow;

use super::regions::BAND;
use super::score::scored_size;
use crate::geometry::Rect;
use crate::{Picture, Raster, Size};

/// A whole number of every codec's blocks, and wide enough for the metric's coarser scales to see something.
const SIDE: u32 = 128;
const COLUMNS: usize = 4;
const TILES: usize = 16;
/// Print is rare and fails first, so it gets this many more tiles, however little of it there is.
const PRINT_TILES: usize = COLUMNS;

#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub area: Rect,
    /// How many of the picture's tiles it stands for.
    pub weight: f64,
    /// It holds small print, or other fine lines on a calm ground.
    pub has_print: bool,
    detail: u32,
}

/// A mosaic of tiles drawn evenly from the picture's range of flat to busy areas, or the whole of a small picture.
/// The tiles say where they lie in what is returned.
pub(super) fn sample(picture: &Picture) -> (Cow<'_, Picture>, Vec<Tile>) {
    let all = survey(picture);
    if is_sampled_whole(picture.size()) {
        return (Cow::Borrowed(picture), all);
    }
    let (print, rest): (Vec<Tile>, Vec<Tile>) = all.iter().partition(|tile| tile.has_print);
    let count = if print.is_empty() { TILES } else { TILES + PRINT_TILES };
    let of_rest = (count * rest.len()).div_ceil(all.len()).min(TILES);
    // The score is ruled by the worst print, so that end is sampled more closely.
    let mut chosen = [spread(rest, of_rest, 1), spread(print, count - of_rest, 2)].concat();

    let size = chosen[0].area.size;
    // Tiles of a thin picture are cut short, and would knock those beside them off the codecs' grid of blocks.
    let columns = match size {
        Size { width: ..SIDE, .. } => 1,
        Size { height: ..SIDE, .. } => count as u32,
        _ => COLUMNS as u32,
    };
    let mut mosaic = Raster::zeroed(Size::new(columns * size.width, count as u32 / columns * size.height));
    for (place, tile) in (0..).zip(&mut chosen) {
        let pixels = picture.crop(tile.area);
        (tile.area.left, tile.area.top) = (place % columns * size.width, place / columns * size.height);
        mosaic.paste(&pixels.to_rgba(), tile.area.left, tile.area.top);
    }
    (Cow::Owned(Picture::from_rgba(mosaic)), chosen)
}

/// The most pixels that a search scores at a time, for a picture of `size`.
pub(crate) fn pixels_in_search(size: Size) -> u64 {
    if is_sampled_whole(size) {
        return scored_size(size).pixels();
    }
    (TILES + PRINT_TILES) as u64 * scored_size(tile_size(size)).pixels()
}

/// A mosaic of half the picture or more would save too little.
fn is_sampled_whole(size: Size) -> bool {
    starts(size.width).count() * starts(size.height).count() < 2 * TILES
}

fn tile_size(picture: Size) -> Size {
    Size::new(picture.width.min(SIDE), picture.height.min(SIDE))
}

/// Where tiles start along a side.
fn starts(side: u32) -> impl Iterator<Item = u32> {
    let last = side.saturating_sub(SIDE) / BAND * BAND;
    (0..last).step_by(SIDE as usize).chain([last])
}

/// Sorts `tiles` by detail, divides them into `count` groups, and takes the middle one of each. With a `power` of 1 the
/// groups are equal, and with more they get smaller towards the most detailed.
fn spread(mut tiles: Vec<Tile>, count: usize, power: i32) -> Vec<Tile> {
    tiles.sort_by_key(|tile| tile.detail);
    let total = tiles.len() as f64;
    let start = |group: usize| total - total * (1.0 - group as f64 / count as f64).powi(power);
    let middle = |group: usize| {
        let (from, to) = (start(group), start(group + 1));
        Tile { weight: to - from, ..tiles[from.midpoint(to) as usize] }
    };
    (0..count).map(middle).collect()
}

/// Tiles that cover the picture. The last of a row or column overlaps the one before, since margins hold print too.
fn survey(picture: &Picture) -> Vec<Tile> {
    let Size { width, height } = picture.size();
    let size = tile_size(picture.size());
    let tile = |area: Rect| match picture {
        Picture::Rgb(raster) => measure(raster, area),
        Picture::Rgba(raster) => measure(raster, area),
        Picture::YCbCr(planes) => measure(&planes.y, area),
    };
    starts(height).flat_map(|top| starts(width).map(move |left| Rect { left, top, size })).map(tile).collect()
}

/// Reads the steps from pixel to pixel along every fourth row, which no line of print can lie between.
fn measure<P: bytemuck::Pod>(raster: &Raster<P>, area: Rect) -> Tile {
    // A row through print has many steep steps, and unlike one through gravel, many that are next to nothing. These
    // counts are for each channel, and were set between `bench/fit`'s banners and its photographs.
    const STEEP: u8 = 64;
    const LEVEL: u8 = 2;
    const LEAST_STEEP: u32 = 12;
    const LEAST_LEVEL: u32 = 40;
    const LEAST_SHARP_HUES: u32 = 4;
    let channels = size_of::<P>();
    let colours = channels.min(3) as u32;
    let (mut detail, mut rows_of_print) = (0, 0);
    let row = |y| bytemuck::cast_slice::<P, u8>(&raster.row(y)[area.left as usize..][..area.size.width as usize]);
    let mut hues = HueSteps::default();
    for row in (area.top..area.top + area.size.height).step_by(4).map(row) {
        let (mut steep, mut level) = (0_u16, 0_u16);
        for (left, right) in row.iter().zip(&row[channels..]) {
            let step = left.abs_diff(*right);
            detail += u32::from(step);
            steep += u16::from(step >= STEEP);
            level += u16::from(step <= LEVEL);
        }
        if steep > 0 && colours == 3 {
            hues.add(row, channels);
        }
        // Alpha is mostly level, whatever the colours do.
        let level = u32::from(level).saturating_sub((channels as u32 - colours) * SIDE);
        rows_of_print += u32::from(u32::from(steep) >= LEAST_STEEP * colours.min(2) && level >= LEAST_LEVEL * colours);
    }
    let has_print = rows_of_print >= 2 || hues.sharp >= LEAST_SHARP_HUES;
    Tile { area, weight: 1.0, has_print, detail: if has_print && colours == 3 { hues.energy } else { detail } }
}

/// The steps in hue from pixel to pixel. They decide what print loses far more than its steps in brightness do.
#[derive(Default)]
struct HueSteps {
    /// The sum of their squares.
    energy: u32,
    /// How many are steeper than a camera records.
    sharp: u32,
}

impl HueSteps {
    fn add(&mut self, row: &[u8], channels: usize) {
        const SHARP: u32 = 80;
        let hues = row.chunks_exact(channels).map(|pixel| [0, 2].map(|at| i32::from(pixel[at]) - i32::from(pixel[1])));
        for (left, right) in hues.clone().zip(hues.skip(1)) {
            // The eye resolves blue against yellow less well than red against green.
            let step = left[0].abs_diff(right[0]).max(left[1].abs_diff(right[1]) / 2);
            self.energy += step * step;
            self.sharp += u32::from(step >= SHARP);
        }
    }
}
