//! Files that must be refused, with the cause.

use trimsail_base::Code;
use trimsail_image::{Bounds, Quality, Settings, Size, Target, probe};

use crate::card::*;

#[test]
fn what_is_not_an_image_is_named() {
    let cases: [(&[u8], &str); 5] = [
        (b"", "empty"),
        (b"\xef\xbb\xbf\r\n<!DOCTYPE html><html><svg></svg>404", "HTML"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS"),
        (b"<?xml version=\"1.0\"?><Error>NoSuchKey</Error>", "XML"),
        (b"%PDF-1.7", "not a JPEG"),
    ];
    for (bytes, cause) in cases {
        let error = convert(bytes, &Settings::default()).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}

#[test]
fn a_truncated_file_of_any_format_is_an_error_that_says_so() {
    let photo = png(&Random(3).photo(Size::new(160, 120)));
    let made =
        |format, effort| convert(&photo, &Settings { effort, ..settings(format, Quality::Fixed(90)) }).unwrap().bytes;
    let mut files =
        vec![photo.clone(), made(Target::Jpeg, 0), made(Target::Jpeg, 4), made(Target::Webp, 4), made(Target::Avif, 0)];
    files.extend(
        [
            "card/exact-palette.bmp",
            "animated/three-plays.gif",
            "alpha/plain.heic",
            "card/exact-16-bit.tif",
            "jxl/card-lossy.jxl",
            "located/everywhere.jxl",
        ]
        .map(fixture),
    );
    for (index, file) in files.iter().enumerate() {
        for percent in (10..=90).step_by(5).chain([98]) {
            let Err(error) = convert(&file[..file.len() * percent / 100], &lossless()) else {
                panic!("file {index} converts at {percent}%")
            };
            assert!(error.message.contains("truncated"), "file {index} at {percent}%: {error}");
        }
    }
}

#[test]
fn a_jpeg_whose_data_stops_early_gives_no_half_grey_output() {
    let photo = png(&Random(3).photo(Size::new(160, 120)));
    let whole = convert(&photo, &Settings { effort: 0, ..settings(Target::Jpeg, Quality::Fixed(90)) }).unwrap().bytes;
    let (start, end) = (&whole[..whole.len() / 2], &whole[whole.len() - 2..]);
    // Closed by a repair tool, and left as zeros by a download that had reserved the space.
    for file in [[start, end].concat(), [start, &vec![0; whole.len() / 2]].concat()] {
        for bounds in [Bounds::NONE, Bounds::width(16)] {
            assert_eq!(
                convert(&file, &Settings { bounds, ..lossless() }).err().map(|error| error.code),
                Some(Code::DecodeFailed)
            );
        }
    }
}

fn patched(mut file: Vec<u8>, after: &[u8], offset: usize, bytes: &[u8]) -> Vec<u8> {
    let at = memchr::memmem::find(&file, after).unwrap() + offset;
    file[at..at + bytes.len()].copy_from_slice(bytes);
    file
}

fn png_chunk(name: &[u8], data: &[u8]) -> Vec<u8> {
    let body = [name, data].concat();
    [&(data.len() as u32).to_be_bytes()[..], &body, &crc32fast::hash(&body).to_be_bytes()].concat()
}

#[test]
fn over_a_limit_is_refused_from_the_header() {
    let small = fixture("grey/plain.png");
    let with_header = |chunks: &[Vec<u8>]| [&small[..8], &chunks.concat(), &small[33..]].concat();
    let header =
        |side: u32| png_chunk(b"IHDR", &[&side.to_be_bytes()[..], &side.to_be_bytes(), &[8, 0, 0, 0, 0]].concat());
    let bomb = [b"Comment\0\0".as_slice(), &miniz_oxide::deflate::compress_to_vec_zlib(&vec![0; 12 << 20], 1)].concat();
    let cases = [
        with_header(&[header(16_385)]),
        with_header(&[header(2000), png_chunk(b"acTL", &[0, 0, 1, 0, 0, 0, 0, 0])]),
        with_header(&[header(8), png_chunk(b"zTXt", &bomb), png_chunk(b"zTXt", &bomb), png_chunk(b"iCCP", &bomb)]),
        patched(fixture("card/orientation-1.jpg"), b"\xff\xc0", 5, &[0xf0, 0, 0xf0, 0]),
        patched(fixture("card/exact-palette.gif"), b"GIF", 6, &[0, 0xf0, 0, 0xf0]),
        patched(fixture("frame-past-the-edge.gif"), b",\x20\0\x18\0", 5, &[0, 0xf0, 0, 0xf0]),
        patched(fixture("card/exact-palette.bmp"), b"BM", 18, &[0, 0xf0, 0, 0, 0, 0xf0, 0, 0]),
        patched(fixture("animated/three-plays.webp"), b"VP8X", 12, &[0, 0xf0, 0, 0, 0xf0, 0]),
        patched(fixture("alpha/plain.avif"), b"ispe", 8, &[0, 1, 0, 0, 0, 1, 0, 0]),
        patched(fixture("card/container-grid.heic"), b"ispe", 8, &[0, 1, 0, 0, 0, 1, 0, 0]),
    ];
    for (index, file) in cases.iter().enumerate() {
        assert_eq!(probe(file).map_err(|error| error.code), Err(Code::LimitExceeded), "case {index}");
    }
}
