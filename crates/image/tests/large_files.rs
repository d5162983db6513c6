//! A large PNG or TIFF is shrunk from disk. There is one test here, so that the process's peak memory is its own.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use tiff::encoder::{TiffEncoder, colortype::RGB8};
use tiff::tags::Tag;
use trimsail_image::stamp::short_hash;
use trimsail_image::{Bounds, Code, Context, Quality, Settings, Source, SourceFile, Target, convert, decode};

const SIDE: u32 = 4096;
const FILE_BYTES: u64 = 3 * SIDE as u64 * SIDE as u64;

/// Red rises to the right, and green downwards.
fn rows() -> impl Iterator<Item = Vec<u8>> {
    (0..=255).flat_map(|green| {
        let row: Vec<u8> = (0..SIDE).flat_map(|x| [(x / 16) as u8, green, 77]).collect();
        std::iter::repeat_n(row, 16)
    })
}

/// The author comes after the pixels, where editors put it.
fn write_png(path: &Path) {
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path).unwrap()), SIDE, SIDE);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::NoCompression);
    let mut writer = encoder.write_header().unwrap();
    let mut pixels = writer.stream_writer().unwrap();
    rows().for_each(|row| pixels.write_all(&row).unwrap());
    pixels.finish().unwrap();
    writer.write_text_chunk(&png::text_metadata::TEXtChunk::new("Author", "Example Studio")).unwrap();
}

fn write_tiff(path: &Path) {
    let mut encoder = TiffEncoder::new(BufWriter::new(File::create(path).unwrap())).unwrap();
    let mut page = encoder.new_image::<RGB8>(SIDE, SIDE).unwrap();
    page.encoder().write_tag(Tag::Artist, "Example Studio").unwrap();
    page.rows_per_strip(1).unwrap();
    rows().for_each(|row| page.write_strip(&row).unwrap());
    page.finish().unwrap();
}

#[cfg(target_os = "linux")]
fn assert_peak_is_under(bytes: u64) {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let peak = 1024 * line.trim_end_matches("kB").trim().parse::<u64>().unwrap();
    assert!(peak < bytes, "{peak}");
}

#[test]
fn a_large_file_is_shrunk_without_being_held() {
    let (folder, context) = (tempfile::tempdir().unwrap(), &Context::default());
    let paths = ["scan.png", "scan.tif"].map(|name| folder.path().join(name));
    write_png(&paths[0]);
    write_tiff(&paths[1]);
    let bounds = Bounds::width(256);
    let settings = Settings { format: Target::Png, quality: Quality::Lossless, bounds, ..Settings::default() };
    let files = paths.each_ref().map(|path| SourceFile::open(path).unwrap());
    let outputs = files.each_ref().map(|file| convert(file, &settings, context).unwrap().bytes);
    #[cfg(target_os = "linux")]
    assert_peak_is_under(FILE_BYTES);

    for ((path, file), output) in paths.iter().zip(&files).zip(&outputs) {
        let shown = decode(output, Bounds::NONE, context).unwrap().to_rgba().unwrap();
        assert!((0..=255).all(|y| (0..=255).all(|x| shown.row(y.into())[usize::from(x)] == [x, y, 77, 255])));
        assert!(output.windows(14).any(|text| text == b"Example Studio"));

        let bytes = std::fs::read(path).unwrap();
        let source = Source::from(file);
        assert_eq!((source.size(), source.hash().unwrap()), (bytes.len() as u64, short_hash(&bytes)));

        File::options().write(true).open(path).unwrap().set_len(FILE_BYTES / 2).unwrap();
        assert!(convert(file, &settings, context).unwrap_err().message.contains("changed while"));
        let cut = SourceFile::open(path).unwrap();
        assert_eq!(convert(&cut, &settings, context).unwrap_err().code, Code::DecodeFailed);
    }
}
