//! The crop that keeps what stands out.
//!
//! Three cues are added up: objects that are set off from the border, dense sharp edges such as text has, and dark
//! features on skin. Their weights and powers were chosen by trying crops of pictures with labelled faces, products and
//! text.

use crate::{Raster, Size};

type Map = Raster<f32>;

/// What faces count for, beside 1 for objects and 1 for text.
const FACE_WEIGHT: f32 = 2.0;
/// With less than this much of the face cue in a mean pixel, it is taken for noise and counts for less.
const LEAST_FACE: f32 = 0.0005;
/// What the very edge of a crop counts for, beside 1 for its middle. It keeps a subject clear of the edges.
const EDGE_WEIGHT: f32 = 0.2;
/// The radius of a neighbourhood, in pixels. It is about the size of an eye or a letter.
const RADIUS: usize = 2;

/// How much each pixel stands out.
pub(super) fn saliency(picture: &Raster<[u8; 3]>) -> Map {
    let planes = trimsail_signal::to_ycbcr(&picture.pixels).map(|pixels| Raster { size: picture.size, pixels });
    let luma = planes[0].map(f32::from);
    let objects = objects(&planes);
    let text = sharpened(blurred(&edges(&luma)), 4);
    let faces = faces(picture, &luma, &objects);

    let [all_objects, all_text, all_faces] = [&objects, &text, &faces].map(|map| map.pixels.iter().sum::<f32>() + 1e-6);
    let all_faces = all_faces + LEAST_FACE * faces.pixels.len() as f32;
    Raster::from_fn(picture.size, |x, y| {
        at(&objects, x, y) / all_objects + at(&text, x, y) / all_text + FACE_WEIGHT * at(&faces, x, y) / all_faces
    })
}

/// The first of the `kept` columns to keep.
pub(super) fn best_start(saliency: &Map, kept: usize) -> usize {
    let width = saliency.size.width as usize;
    let columns: Vec<f32> = (0..width).map(|x| saliency.pixels[x..].iter().step_by(width).sum()).collect();
    let weight = |column: usize| {
        let from_middle = 2.0 * (column as f32 + 0.5) / kept as f32 - 1.0;
        1.0 - (1.0 - EDGE_WEIGHT) * from_middle * from_middle
    };
    let score = |crop: &[f32]| crop.iter().enumerate().map(|(column, sum)| weight(column) * sum).sum();
    super::highest(&columns.windows(kept).map(score).collect::<Vec<_>>())
}

/// From 0 for what blends into the border to 1 for what is most set off from it.
fn objects(planes: &[Raster<u8>; 3]) -> Map {
    let distances = planes.each_ref().map(barrier_distances);
    let sum = |index: usize| distances.iter().map(|plane| f32::from(plane[index])).sum();
    let size = planes[0].size;
    sharpened(Raster { size, pixels: (0..size.len()).map(sum).collect() }, 2)
}

/// For each pixel, the narrowest range of values on a path to the border. Three raster scans come close to that, as in
/// "Minimum Barrier Salient Object Detection at 80 FPS" by Zhang and others.
fn barrier_distances(plane: &Raster<u8>) -> Vec<u8> {
    let (width, height) = (plane.size.width as usize, plane.size.height as usize);
    let inner: Vec<_> = (1..height - 1).flat_map(|y| (1..width - 1).map(move |x| y * width + x)).collect();
    // The lowest and highest value on the best path so far.
    let mut ranges: Vec<_> = plane.pixels.iter().map(|&value| [value; 2]).collect();
    inner.iter().for_each(|&index| ranges[index] = [0, 255]);
    let mut extend = |index: usize, neighbours: [usize; 2]| {
        for neighbour in neighbours {
            let ([low, high], value) = (ranges[neighbour], plane.pixels[index]);
            let [low, high] = [low.min(value), high.max(value)];
            if high - low < ranges[index][1] - ranges[index][0] {
                ranges[index] = [low, high];
            }
        }
    };
    inner.iter().for_each(|&index| extend(index, [index - 1, index - width]));
    inner.iter().rev().for_each(|&index| extend(index, [index + 1, index + width]));
    inner.iter().for_each(|&index| extend(index, [index - 1, index - width]));
    ranges.into_iter().map(|[low, high]| high - low).collect()
}

/// The size of the Laplacian.
fn edges(luma: &Map) -> Map {
    let Size { width, height } = luma.size;
    Raster::from_fn(luma.size, |x, y| {
        if x == 0 || y == 0 || x == width - 1 || y == height - 1 {
            return 0.0;
        }
        let around = at(luma, x - 1, y) + at(luma, x + 1, y) + at(luma, x, y - 1) + at(luma, x, y + 1);
        (4.0 * at(luma, x, y) - around).abs()
    })
}

/// Eyes, brows and mouths: spots that are darker than the skin around them. Arms, sand and wood have the colour of
/// skin too, but few such spots, and are usually lower in the picture.
fn faces(picture: &Raster<[u8; 3]>, luma: &Map, objects: &Map) -> Map {
    let (skin, mean_luma) = (blurred(&picture.map(skin_likeness)), blurred(luma));
    Raster::from_fn(picture.size, |x, y| {
        // As a share of the light there, so that dark skin counts as much as pale.
        let darkness = (at(&mean_luma, x, y) - at(luma, x, y)).max(0.0) / (at(&mean_luma, x, y) + 20.0);
        let height = 1.0 - 0.9 * y as f32 / picture.size.height as f32;
        10.0 * darkness * at(&skin, x, y).powi(2) * (0.3 + at(objects, x, y)) * height.powi(3)
    })
}

/// From 0 to 1. Skin of every shade has about the same shares of red and green, and differs mostly in brightness.
fn skin_likeness(pixel: [u8; 3]) -> f32 {
    let [red, green, blue] = pixel.map(f32::from);
    let total = red + green + blue + 1.0;
    // The hue of what is nearly black is noise.
    if total <= 60.0 {
        return 0.0;
    }
    let distance = ((red / total - 0.44) / 0.09).powi(2) + ((green / total - 0.315) / 0.035).powi(2);
    (1.0 - distance).max(0.0)
}

/// Scales `map` so that its peak is 1, and raises it to `power`, which leaves only the strongest parts.
fn sharpened(map: Map, power: i32) -> Map {
    let peak = map.pixels.iter().copied().fold(1.0, f32::max);
    map.map(|value| (value / peak).powi(power))
}

/// The mean of each pixel's neighbourhood.
fn blurred(map: &Map) -> Map {
    let along_rows = |map: &Map| {
        Raster::from_fn(map.size, |x, y| {
            let row = map.row(y);
            let near = &row[(x as usize).saturating_sub(RADIUS)..row.len().min(x as usize + RADIUS + 1)];
            near.iter().sum::<f32>() / near.len() as f32
        })
    };
    along_rows(&along_rows(map).transposed()).transposed()
}

fn at(map: &Map, x: u32, y: u32) -> f32 {
    map.row(y)[x as usize]
}
