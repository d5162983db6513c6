//! The same source gives the same bytes on every processor.

use crate::scratch::*;

/// A picture with waves, grain, thin strokes and a flat band, so that every kind of block is coded.
fn bitmap(width: usize, height: usize) -> Vec<u8> {
    let pixel = |i: usize| {
        let (x, y, grain) = (i % width, i / width, (i * i).wrapping_mul(0x9e37_79b1) >> 13 & 15);
        let wave = (110.0 + 80.0 * ((x * y) as f32 / 700.0).sin()) as usize + grain;
        match y * 4 / height {
            0 => [40, 90, 200],
            1 if y % 14 < 9 && grain < 5 => [20, 0, 230],
            1 => [120, 120, 120],
            _ => [wave as u8, (wave / 2 + x / 3) as u8, (255 - wave) as u8],
        }
    };
    let fields = [54 + 3 * width * height, 0, 54, 40, width, height, 24 << 16 | 1, 0, 0, 0, 0, 0, 0];
    let header = fields.into_iter().flat_map(|field| (field as u32).to_le_bytes());
    b"BM".iter().copied().chain(header).chain((0..width * height).flat_map(pixel)).collect()
}

#[test]
fn every_set_of_vector_instructions_writes_the_same_bytes() {
    let scratch = Scratch::with(&[("in/halved.jpg", PHOTO), ("in/clear.png", "alpha/plain.png")]);
    scratch.write("in/banner.bmp", bitmap(260, 190));
    let cases = [
        ("webp --quality 60", "webp"),
        ("webp --lossless", "webp"),
        ("avif --quality 60", "avif"),
        ("jpeg --quality 60", "jpg"),
    ];
    for (format, extension) in cases {
        let outputs = ["widest", "avx2", "sse4.2", "baseline"].map(|vectors| {
            let words = format!("convert in -o {vectors} --format {format} --max-width 250 --allow-larger");
            assert!(scratch.command(&words).env("TRIMSAIL_VECTORS", vectors).output().unwrap().status.success());
            ["halved", "clear", "banner"].map(|name| scratch.read(&format!("{vectors}/{name}.{extension}")))
        });
        assert!(outputs.iter().all(|files| *files == outputs[0]), "{format}");
    }
}
