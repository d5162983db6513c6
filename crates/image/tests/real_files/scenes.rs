//! Pictures with the statistics of photographs and banners, made from a seed.

use trimsail_image::{Bounds, Context, Raster, Size, decode};

use crate::card::{Random, png, shown};

pub type Pixels = Raster<[u8; 4]>;

/// Left, top, width and height.
pub type Area = [u32; 4];

/// Shaded discs of all sizes that cover each other, softened as by a lens, under grain that varies from disc to disc.
pub fn photograph(seed: u64, size: Size) -> Pixels {
    let mut random = Random(seed);
    let (width, height) = (size.width as i32, size.height as i32);
    let mut canvas = vec![[120.0_f32, 130.0, 140.0, 1.0]; (width * height) as usize];
    for _ in 0..size.pixels() / 400 {
        let radius = (3.0 / (0.0004 + random.below(10_000) as f32 / 10_000.0).sqrt()) as i32;
        let (x, y) = (random.below(width as usize) as i32, random.below(height as usize) as i32);
        let [grey, red, blue, slope, grain] = [150, 50, 50, 60, 10].map(|limit| random.below(limit) as f32);
        for down in (-radius).max(-y)..radius.min(height - y) {
            let reach = ((radius * radius - down * down) as f32).sqrt() as i32;
            for across in (-reach).max(-x)..reach.min(width - x) {
                let level = 50.0 + grey + (slope - 30.0) * (across + down) as f32 / (2 * radius) as f32;
                canvas[((y + down) * width + x + across) as usize] =
                    [level + red - 25.0, level, level + blue - 25.0, grain];
            }
        }
    }
    Raster::from_fn(size, |x, y| {
        let at = |dx: i32, dy: i32| {
            canvas[((y as i32 + dy).clamp(0, height - 1) * width + (x as i32 + dx).clamp(0, width - 1)) as usize]
        };
        let around = [at(0, 0), at(-1, 0), at(1, 0), at(0, -1), at(0, 1)];
        let grain = (random.below(101) as f32 / 100.0 - 0.5) * (2.0 + around[0][3]);
        let [r, g, b] = [0, 1, 2].map(|c| (around.iter().map(|pixel| pixel[c]).sum::<f32>() / 5.0 + grain) as u8);
        [r, g, b, 255]
    })
}

pub fn fill(picture: &mut Pixels, [left, top, width, height]: Area, [r, g, b]: [u8; 3]) {
    for y in top..top + height {
        picture.pixels[(y * picture.size.width + left) as usize..][..width as usize].fill([r, g, b, 255]);
    }
}

/// Lines of letters, each made of some of seven thin strokes with one soft side.
pub fn write(picture: &mut Pixels, [left, top, width, height]: Area, ink: [u8; 3]) {
    const STROKES: [Area; 7] =
        [[0, 0, 5, 1], [0, 4, 5, 1], [0, 8, 5, 1], [0, 0, 1, 5], [4, 0, 1, 5], [0, 4, 1, 5], [4, 4, 1, 5]];
    let mut random = Random(u64::from(top));
    for y in (top + 5..top + height - 12).step_by(17) {
        for x in (left + 5..left + width - 10).step_by(8) {
            for [dx, dy, wide, high] in STROKES.into_iter().filter(|_| random.below(5) < 3) {
                for row in y + dy..y + dy + high {
                    let beside = &mut picture.pixels[(row * picture.size.width + x + dx + wide) as usize];
                    (0..3).for_each(|c| beside[c] = beside[c].midpoint(ink[c]));
                }
                fill(picture, [x + dx, y + dy, wide, high], ink);
            }
        }
    }
}

pub fn crop(picture: &Pixels, [left, top, width, height]: Area) -> Pixels {
    Raster::from_fn(Size::new(width, height), |x, y| picture.row(top + y)[(left + x) as usize])
}

pub fn score(source: &Pixels, output: &Pixels) -> f64 {
    let [source, output] =
        [source, output].map(|pixels| decode(&png(pixels), Bounds::NONE, &Context::default()).unwrap());
    trimsail_image::score(&source, &output, &Context::default()).unwrap()
}

pub fn psnr(source: &Pixels, output: &Pixels) -> f64 {
    let squares: f64 = source.bytes().iter().zip(output.bytes()).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2)).sum();
    10.0 * (255.0 * 255.0 * 3.0 * source.pixels.len() as f64 / squares).log10()
}

/// The bytes and the pixels of libwebp's file at `quality`. Its defaults are sharp's.
#[allow(unsafe_code)]
pub fn by_libwebp(source: &Pixels, quality: f32) -> (usize, Pixels) {
    let (width, height, mut start) = (source.size.width as i32, source.size.height as i32, std::ptr::null_mut());
    // SAFETY: the source has four bytes for each pixel, and libwebp's buffer is copied before it is freed.
    let file = unsafe {
        let length =
            libwebp_sys::WebPEncodeRGBA(source.bytes().as_ptr(), width, height, 4 * width, quality, &mut start);
        assert!(length > 0);
        let file = std::slice::from_raw_parts(start, length).to_vec();
        libwebp_sys::WebPFree(start.cast());
        file
    };
    (file.len(), shown(&file))
}
