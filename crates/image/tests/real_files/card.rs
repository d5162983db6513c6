//! The card that the fixtures show (see `fixtures/make.py`), and how to check an output against it.

use std::fs;
use std::path::{Path, PathBuf};

use trimsail_base::Result;
use trimsail_image::{Bounds, Context, Encoded, Quality, Raster, Settings, Size, Target};

pub const SIZE: Size = Size::new(64, 48);
pub const CARD: [[u8; 4]; 4] = [[200, 60, 50, 255], [60, 170, 80, 255], [50, 80, 190, 255], [230, 220, 200, 255]];

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(folder().join(name)).unwrap()
}

/// The names and bytes of the fixtures whose paths start with `prefix`, of which there must be `count`.
pub fn fixtures(prefix: &str, count: usize) -> Vec<(String, Vec<u8>)> {
    let (subfolder, start) = prefix.split_once('/').unwrap();
    let names =
        fs::read_dir(folder().join(subfolder)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> =
        names.filter(|name| name.starts_with(start)).map(|name| format!("{subfolder}/{name}")).collect();
    names.sort();
    assert_eq!(names.len(), count, "{prefix}");
    names.into_iter().map(|name| (name.clone(), fixture(&name))).collect()
}

pub fn settings(format: Target, quality: Quality) -> Settings {
    Settings { format, quality, ..Settings::default() }
}

pub fn lossless() -> Settings {
    settings(Target::Webp, Quality::Lossless)
}

pub fn convert(bytes: &[u8], settings: &Settings) -> Result<Encoded> {
    trimsail_image::convert(bytes, settings, &Context::default())
}

/// The pixels of a file as an sRGB screen shows them.
pub fn shown(bytes: &[u8]) -> Raster<[u8; 4]> {
    trimsail_image::decode(bytes, Bounds::NONE, &Context::default()).unwrap().in_srgb().unwrap().to_rgba().into_owned()
}

/// A plain PNG of `pixels`.
pub fn png(pixels: &Raster<[u8; 4]>) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, pixels.size.width, pixels.size.height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fastest);
    encoder.write_header().unwrap().write_image_data(pixels.bytes()).unwrap();
    file
}

pub fn contains(file: &[u8], text: &str) -> bool {
    memchr::memmem::find(file, text.as_bytes()).is_some()
}

/// Checks each quarter near two opposite corners, so that a shifted picture fails too.
pub fn assert_quarters(name: &str, pixels: &Raster<[u8; 4]>, expected: [[u8; 4]; 4], tolerance: u8) {
    let Size { width, height } = pixels.size;
    for (index, wanted) in (0..).zip(expected) {
        for (x, y) in [(3, 3), (13, 13)] {
            let found = pixels.row((index / 2 * 16 + y) * height / 32)[((index % 2 * 16 + x) * width / 32) as usize];
            let channels = if wanted[3] == 0 { 3..4 } else { 0..4 };
            let is_near = channels.into_iter().all(|channel| found[channel].abs_diff(wanted[channel]) <= tolerance);
            assert!(is_near, "{name}: quarter {index} is {found:?}, not {wanted:?}");
        }
    }
}

/// Converts with the defaults and losslessly, checks both against `expected`, and returns the first.
pub fn assert_converts_to(name: &str, bytes: &[u8], expected: [[u8; 4]; 4], tolerance: u8) -> Encoded {
    let [usual, _] = [(Settings::default(), tolerance + 8), (lossless(), tolerance)].map(|(settings, tolerance)| {
        let encoded = convert(bytes, &settings).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!((encoded.size, encoded.frames), (SIZE, 1), "{name}");
        assert_quarters(name, &shown(&encoded.bytes), expected, tolerance);
        encoded
    });
    usual
}

pub fn assert_all_show_the_card(prefix: &str, count: usize, tolerance: u8) -> Vec<(String, Encoded)> {
    let check = |(name, bytes): (String, Vec<u8>)| (name.clone(), assert_converts_to(&name, &bytes, CARD, tolerance));
    fixtures(prefix, count).into_iter().map(check).collect()
}

/// A small seeded generator, so that a failure happens again.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    pub fn noise(&mut self, size: Size) -> Raster<[u8; 4]> {
        Raster::from_fn(size, |_, _| [self.below(256) as u8, self.below(256) as u8, self.below(256) as u8, 255])
    }

    /// Soft shapes under a little grain, which codecs treat as a photo.
    pub fn photo(&mut self, size: Size) -> Raster<[u8; 4]> {
        Raster::from_fn(size, |x, y| {
            let (x, y, grain) = (x as f32, y as f32, self.below(9) as f32);
            let level = 110.0 + 50.0 * (x / 23.0 + (y / 9.0).sin()).sin() + 25.0 * (x * y / 900.0).cos() + grain;
            [(level + 20.0 * (y / 50.0).sin()) as u8, level as u8, (level - 20.0 * (x / 70.0).sin()) as u8, 255]
        })
    }
}
