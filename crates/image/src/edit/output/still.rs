//! Hands one picture to the encoder of its format.

use libjpeg_turbo_rs::encode::pipeline::inject_metadata_full;
use libjpeg_turbo_rs::{PixelFormat, Subsampling, compress_optimized, compress_progressive};
use trimsail_base::{Error, Result};

use super::options::{Chroma, Jpeg, Kind, Level, Output, Webp};
use crate::decode::storage::SCREEN_DENSITY;
use crate::edit::input::Opened;
use crate::encode::tiff::{self, Compression, Page, Pixels};
use crate::encode::{self, Analysis, Extras, Fidelity, Recipe, png};
use crate::geometry::Window;
use crate::orient::Orientation;
use crate::quality::{self, Chosen, Content};
use crate::resize::Resampler;
use crate::{Channels, Context, DEFAULT_EFFORT, Format, Image, Picture, Quality, Settings, Target, YCbCr};

/// From this quality up, libvips keeps all the chroma of a TIFF.
const TIFF_FULL_CHROMA: u8 = 90;
/// The start marker, and the JFIF segment that both JPEG encoders write after it.
const JFIF_END: usize = 20;
/// Where that segment has its unit, and its dots across and down.
const JFIF_DENSITY: std::ops::Range<usize> = 13..18;
/// A segment's 65,535 bytes, less its length and XMP's namespace.
const LONGEST_JPEG_XMP: usize = 65_504;

pub(super) struct Still<'a> {
    pub opened: &'a Opened<'a>,
    pub output: &'a Output,
    pub channels: Channels,
    /// How viewers should turn it.
    pub turn: Orientation,
    pub extras: Extras<'a>,
    pub context: &'a Context,
}

impl Still<'_> {
    pub fn encode(&self, picture: Picture, kind: Kind) -> Result<Vec<u8>> {
        match kind {
            Kind::Jpeg => self.with_jpeg_segments(self.jpeg(picture, self.output.jpeg)?),
            Kind::Png => self.png(&picture),
            Kind::Webp => self.webp(picture),
            Kind::Heif => self.avif(picture),
            Kind::Tiff => self.tiff(picture),
            Kind::Gif | Kind::Raw => unreachable!("the writer makes these itself"),
        }
    }

    fn is_grey(&self) -> bool {
        self.channels.count() < 3
    }

    /// A file without metadata. As in sharp, black shows through what is transparent.
    fn jpeg(&self, picture: Picture, options: Jpeg) -> Result<Vec<u8>> {
        let full_chroma = options.chroma_subsampling == Chroma::Full;
        let picture = match picture {
            Picture::Rgba(_) => Picture::Rgb(picture.flattened(0).into_owned()),
            Picture::YCbCr(planes) if full_chroma => Picture::YCbCr(planes.with_full_chroma()),
            opaque => opaque,
        };
        // The encoder is progressive at any effort but 0.
        let effort = if options.progressive { DEFAULT_EFFORT } else { 0 };
        let (size, bare) = (picture.size(), Extras::default());
        match options.quality {
            Level::Auto => {
                let settings = Settings { format: Target::Jpeg, effort, ..Settings::default() };
                Ok(choose(picture, &settings, &bare, self.context)?.bytes)
            }
            // trimsail's own encoder always writes three channels.
            Level::Fixed(quality) if self.is_grey() => {
                let compress = if options.progressive { compress_progressive } else { compress_optimized };
                let samples = picture.samples(Channels::Grey);
                compress(
                    &samples,
                    size.width as usize,
                    size.height as usize,
                    PixelFormat::Grayscale,
                    quality,
                    Subsampling::S444,
                )
                .map_err(|cause| encode::failed(Format::Jpeg, cause))
            }
            Level::Fixed(quality) => {
                let recipe =
                    Recipe { full_chroma, ..recipe(&picture, Format::Jpeg, Fidelity::Lossy(quality.into()), effort) };
                encode::still(&picture, &Analysis::default(), &recipe, &bare, self.context)
            }
        }
    }

    fn with_jpeg_segments(&self, mut file: Vec<u8>) -> Result<Vec<u8>> {
        let carry = &self.output.metadata;
        if let Some(density) = carry.density(self.opened) {
            const INCH: u8 = 1;
            let [high, low] = (density.round() as u16).to_be_bytes();
            file[JFIF_DENSITY].copy_from_slice(&[INCH, high, low, high, low]);
        }
        let Extras { profile, metadata } = &self.extras;
        if let Some(iptc) = self.opened.storage.iptc.as_deref().filter(|_| carry.keeps_iptc) {
            let length = u16::try_from(iptc.len() + 2)
                .map_err(|_| Error::invalid_argument("the IPTC block is too long to keep"))?;
            file.splice(JFIF_END..JFIF_END, [&[0xff, 0xed], &length.to_be_bytes(), iptc].concat());
        }
        // As in sharp, XMP that does not fit in one segment is left out.
        let xmp = metadata.xmp.as_deref().filter(|packet| packet.len() <= LONGEST_JPEG_XMP);
        inject_metadata_full(&file, *profile, metadata.exif.as_deref(), xmp, None)
            .map_err(|cause| encode::failed(Format::Jpeg, cause))
    }

    fn png(&self, picture: &Picture) -> Result<Vec<u8>> {
        let asked = &self.output.png;
        let options = png::exact::Options {
            channels: self.channels,
            palette: asked.palette.then(|| asked.colours.into()),
            level: asked.compression_level,
            is_interlaced: asked.progressive,
            // A PNG keeps its density even without metadata, as in sharp. Viewers assume the usual one.
            density: self
                .output
                .metadata
                .density
                .or(self.opened.density())
                .filter(|dots| dots.round() != SCREEN_DENSITY),
        };
        let recipe = recipe(picture, Format::Png, Fidelity::Lossless, DEFAULT_EFFORT);
        png::exact::encode(picture, &options, &recipe, &self.extras, &self.context.cancel)
    }

    fn webp(&self, picture: Picture) -> Result<Vec<u8>> {
        let options = &self.output.webp;
        if options.near_lossless || options.lossless {
            let recipe = webp_recipe(&picture, options, self.context)?;
            return encode::still(&picture, &Analysis::default(), &recipe, &self.extras, self.context);
        }
        let settings = Settings { quality: options.quality.for_webp(), effort: options.effort, ..Settings::default() };
        Ok(choose(picture, &settings, &self.extras, self.context)?.bytes)
    }

    fn avif(&self, picture: Picture) -> Result<Vec<u8>> {
        let options = &self.output.heif;
        let quality = if options.lossless { Quality::Lossless } else { options.quality.for_avif() };
        let halves_chroma = options.chroma_subsampling == Chroma::Halved && !options.lossless && !picture.has_alpha();
        let picture = if halves_chroma { self.with_halved_chroma(&picture) } else { picture };
        // From its effort 3 on, sharp takes so long over a photo that the next effort is still twice as fast.
        let has_time = (3..9).contains(&options.effort) && !Content::of(&picture).is_drawn(&picture);
        let effort = options.effort + u8::from(has_time);
        let settings = Settings { format: Target::Avif, quality, effort, ..Settings::default() };
        Ok(choose(picture, &settings, &self.extras, self.context)?.bytes)
    }

    fn with_halved_chroma(&self, picture: &Picture) -> Picture {
        let YCbCr { y, cb, cr } = picture.to_ycbcr().into_owned();
        let resampler = Resampler::lanczos(cb.size, Window::whole(cb.size), y.size.halved());
        let [cb, cr] = [cb, cr].map(|plane| resampler.apply::<_, 1>(&plane, self.context.threads));
        Picture::YCbCr(YCbCr { y, cb, cr })
    }

    fn tiff(&self, picture: Picture) -> Result<Vec<u8>> {
        const MILLIMETRES_PER_INCH: f64 = 25.4;
        let options = &self.output.tiff;
        let carried = self.output.metadata.density.or(self.opened.density()).unwrap_or(MILLIMETRES_PER_INCH);
        let mut page = Page {
            size: picture.size(),
            channels: self.channels,
            density: [options.xres, options.yres].map(|dots| dots.map_or(carried, |dots| dots * MILLIMETRES_PER_INCH)),
            is_metric: options.is_metric,
            is_big: options.bigtiff,
            orientation: self.turn.to_exif(),
        };
        let pixels = match options.compression {
            Compression::Jpeg => {
                page.channels = if self.is_grey() { Channels::Grey } else { Channels::Rgb };
                let (chroma_subsampling, reduction) =
                    if options.quality >= TIFF_FULL_CHROMA { (Chroma::Full, 1) } else { (Chroma::Halved, 2) };
                let jpeg = Jpeg { quality: Level::Fixed(options.quality), progressive: false, chroma_subsampling };
                Pixels::Jpeg(self.jpeg(picture, jpeg)?, reduction)
            }
            compression => Pixels::Samples {
                samples: picture.samples(self.channels),
                compression,
                is_predicted: options.is_predicted,
            },
        };
        tiff::encode(&page, pixels, &self.extras)
    }
}

/// How to encode a WebP of `picture`, or an animation that starts with it.
pub(super) fn webp_recipe(picture: &Picture, options: &Webp, context: &Context) -> Result<Recipe> {
    let fidelity = match options.quality.for_webp() {
        _ if options.near_lossless => Fidelity::NearLossless,
        _ if options.lossless => Fidelity::Lossless,
        Quality::Fixed(quality) => Fidelity::Lossy(quality.into()),
        _ => choose(picture.clone(), &Settings::default(), &Extras::default(), context)?.recipe.fidelity,
    };
    Ok(recipe(picture, Format::Webp, fidelity, options.effort))
}

fn recipe(picture: &Picture, format: Format, fidelity: Fidelity, effort: u8) -> Recipe {
    let is_drawn = Content::of(picture).is_drawn(picture);
    Recipe { format, fidelity, is_drawn, full_chroma: false, print_quality: None, effort }
}

fn choose(picture: Picture, settings: &Settings, extras: &Extras<'_>, context: &Context) -> Result<Chosen> {
    quality::choose(&Image::bare(picture), settings, extras, context)
}
