//! How a file stores its pixels. No decoder needs this, but a caller may ask.

use exif::{In, Tag, Value};
use trimsail_base::Result;
use zune_jpeg::SampleRatios;

use super::density::METRES_PER_INCH;
use super::{Header, gif, jpeg, png, svg, tiff};
use crate::{Format, limits, metadata, riff};

/// What a file without a density is taken to have.
pub(crate) const SCREEN_DENSITY: f64 = 72.0;
/// TIFF's and EXIF's number for the unit.
pub(crate) const CENTIMETRE: u32 = 3;

#[derive(Default)]
pub(crate) struct Storage {
    pub is_grey: bool,
    pub is_palette: bool,
    pub is_progressive: bool,
    pub bits: Option<u8>,
    /// In dots per inch.
    pub density: Option<f64>,
    pub resolution_unit: Option<u32>,
    pub subsampling: Option<&'static str>,
    /// Of a format that can hold several.
    pub pages: Option<u32>,
    /// Each frame's, in milliseconds.
    pub delays: Vec<u32>,
    /// One sample for grey, and otherwise three.
    pub background: Vec<u16>,
    /// Keywords and their texts.
    pub comments: Vec<(String, String)>,
    /// JPEG's APP13 segment.
    pub iptc: Option<Vec<u8>>,
    /// Of an SVG's width and height.
    pub units: [Unit; 2],
}

#[derive(Clone, Copy, Default)]
pub(crate) enum Unit {
    #[default]
    Pixel,
    Em,
    /// Inches, millimetres and the like.
    Paper,
}

impl Storage {
    pub fn read(bytes: &[u8], header: &Header) -> Result<Self> {
        let mut storage = match header.format {
            Format::Jpeg => of_jpeg(bytes).unwrap_or_default(),
            Format::Png => of_png(bytes),
            Format::Gif => of_gif(bytes)?,
            Format::Webp => of_webp(bytes),
            Format::Tiff => return tiff::storage::read(bytes),
            Format::Svg => of_svg(bytes)?,
            Format::Avif | Format::Heic | Format::Jxl => {
                Self { pages: Some(header.frames), bits: (!header.is_deep).then_some(8), ..Self::default() }
            }
            Format::Bmp => Self::default(),
        };
        if let Some((density, unit)) = header.metadata.exif.as_deref().and_then(density_in_exif) {
            storage.density = Some(density);
            storage.resolution_unit = Some(unit);
        }
        Ok(storage)
    }
}

fn density_in_exif(block: &[u8]) -> Option<(f64, u32)> {
    let exif = metadata::exif::parse(block)?;
    let unit = exif.get_field(Tag::ResolutionUnit, In::PRIMARY)?.value.get_uint(0)?;
    let Value::Rational(dots) = &exif.get_field(Tag::XResolution, In::PRIMARY)?.value else { return None };
    let dots = dots.first()?.to_f64();
    Some((if unit == CENTIMETRE { dots * 2.54 } else { dots }, unit))
}

fn of_jpeg(bytes: &[u8]) -> Option<Storage> {
    let info = jpeg::open(bytes, false).ok()?.info()?;
    let density = match bytes.get(6..18) {
        Some(&[b'J', b'F', b'I', b'F', 0, _, _, unit @ (1 | 2), high, low, ..]) => {
            f64::from(u16::from_be_bytes([high, low])) * if unit == 2 { 2.54 } else { 1.0 }
        }
        _ => SCREEN_DENSITY,
    };
    let subsampling = match (info.sample_ratio, info.components) {
        (SampleRatios::None, 4) => "4:4:4:4",
        (SampleRatios::None, _) => "4:4:4",
        (_, 4) => "4:2:0:4",
        (SampleRatios::H, _) => "4:2:2",
        _ => "4:2:0",
    };
    Some(Storage {
        is_grey: info.components == 1,
        is_progressive: info.sof.is_progressive(),
        density: Some(density),
        subsampling: Some(subsampling),
        iptc: info.iptc_data.map(|resources| [b"Photoshop 3.0\0", &resources[..]].concat()),
        ..Storage::default()
    })
}

fn of_png(bytes: &[u8]) -> Storage {
    let mut storage = Storage { density: Some(SCREEN_DENSITY), ..Storage::default() };
    let mut allowance = limits::MAX_METADATA_BYTES;
    for (name, data, _) in png::chunks(bytes) {
        match (name, data) {
            (b"IHDR", &[.., bits, colour_type, _, _, interlace]) => {
                storage.bits = Some(bits);
                storage.is_grey = matches!(colour_type, 0 | 4);
                storage.is_palette = colour_type == 3;
                storage.is_progressive = interlace == 1;
            }
            (b"pHYs", &[a, b, c, d, .., 1]) => {
                storage.density = Some(f64::from(u32::from_be_bytes([a, b, c, d])) * METRES_PER_INCH);
            }
            (b"bKGD", _) => {
                let shift = if storage.bits == Some(16) { 8 } else { 0 };
                storage.background = data.as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair) >> shift).collect();
            }
            (b"tEXt" | b"zTXt" | b"iTXt", _) if !data.starts_with(b"XML:com.adobe.xmp") => {
                let Ok(Some((keyword, text))) = png::keyword_and_value(name, data, &mut allowance) else { continue };
                storage.comments.extend(
                    metadata::text(keyword).map(|keyword| (keyword, String::from_utf8_lossy(&text).into_owned())),
                );
            }
            _ => {}
        }
    }
    storage
}

fn of_gif(bytes: &[u8]) -> Result<Storage> {
    let decoder = gif::open(bytes, |options| options.skip_frame_decoding(true))?;
    let palette = decoder.global_palette().unwrap_or_default().as_chunks::<3>().0;
    let background = decoder.bg_color().and_then(|index| palette.get(index)).copied().unwrap_or_default();
    let mut colours = palette.len();
    let (mut delays, mut is_progressive) = (Vec::new(), false);
    for frame in decoder.into_iter().map_while(Result::ok) {
        delays.push(u32::from(frame.delay) * 10);
        colours = colours.max(frame.palette.map_or(0, |own| own.len() / 3));
        is_progressive |= frame.interlaced;
    }
    Ok(Storage {
        is_palette: true,
        is_progressive,
        bits: Some(colours.max(2).ilog2() as u8),
        pages: Some(delays.len() as u32),
        delays,
        background: background.map(u16::from).into(),
        ..Storage::default()
    })
}

fn of_webp(bytes: &[u8]) -> Storage {
    let frames = riff::chunks(bytes).filter(|(name, _)| name == b"ANMF");
    let delay =
        |(_, data): (_, &[u8])| data.get(12..)?.first_chunk().map(|&[a, b, c]| u32::from_le_bytes([a, b, c, 0]));
    let delays: Vec<_> = frames.filter_map(delay).collect();
    Storage { pages: (!delays.is_empty()).then_some(delays.len() as u32), delays, ..Storage::default() }
}

fn of_svg(bytes: &[u8]) -> Result<Storage> {
    let text = svg::document::text(bytes)?;
    let xml = svg::document::parse(&text)?;
    let units = ["width", "height"].map(|side| {
        let length = xml.root_element().attribute(side).unwrap_or_default().trim();
        match length.trim_start_matches(|letter: char| !letter.is_ascii_alphabetic()) {
            "in" | "cm" | "mm" | "pt" | "pc" => Unit::Paper,
            "em" if !xml.root_element().has_attribute("font-size") => Unit::Em,
            _ => Unit::Pixel,
        }
    });
    Ok(Storage { units, ..Storage::default() })
}
