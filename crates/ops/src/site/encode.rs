//! Makes the variants of one image.

use trimsail_base::{Cancel, Code, Error, Result, catch_panic};
use trimsail_image::{Bounds, DEFAULT_SCORE, Format, Target, limits};
use trimsail_lighten::{Gain, Preset, guards};
use trimsail_page::rules::{WORTHWHILE, least_saving};

use crate::pages::{Policy, Source};

/// Larger pixel art has been enlarged, and is then lighter lossless anyway.
const PIXEL_ART: u64 = 640 * 480;
/// A still drawing of an SVG says nothing about these. A comment that starts with `!` is a licence, which must stay.
const NOT_MINIFIED: [&str; 7] = ["<animate", "<set", "@keyframes", "@media", "light-dark", "<foreignObject", "<!--!"];

pub struct Candidate {
    pub bytes: Vec<u8>,
    pub is_lossless: bool,
}

/// How to encode in `format` for a WebP `quality`.
pub fn policy(format: Target, quality: u8) -> Policy {
    // sharp's defaults, 80 and 50, look about alike, and both scales end at 100.
    let scaled = if quality <= 80 { u32::from(quality) * 5 / 8 } else { 50 + u32::from(quality - 80) * 5 / 2 };
    let avif_quality = scaled.clamp(1, 100) as u8;
    // An image that must keep its dimensions keeps them however large it is.
    let (max_width, max_height, max_pixels) = (u32::MAX, u32::MAX, limits::MAX_PIXELS);
    Policy { format, quality, avif_quality, max_width, max_height, max_pixels, ..Policy::default() }
}

/// For each of `widths`, which run from narrowest to widest, a file that passed the guards and is worth having.
pub fn raster(source: &Source, widths: &[u32], policy: &Policy, cancel: &Cancel) -> Result<Vec<Option<Candidate>>> {
    let sizes: Vec<_> = widths.iter().map(|&width| Bounds::width(width).fit(source.info.size)).collect();
    let mut preset = Preset::SITE;
    // An old format is left for a small saving. A modern one loses a second time, which has to be worth it.
    if matches!(source.info.format, Format::Webp | Format::Avif) {
        preset.gain = Gain::Bytes(least_saving(source.info.format.extension(), source.bytes.len() as u64) as usize);
    }
    let attempt = |policy: &Policy| {
        source.trial(preset, cancel).at_sizes(
            &sizes,
            policy.format,
            |format| policy.settings(format),
            |_, _, tried| {
                Ok(tried
                    .into_accepted()
                    .map(|made| Candidate { is_lossless: made.quality.is_none(), bytes: made.bytes }))
            },
        )
    };
    let mut made = attempt(policy)?;
    // A drawing may need more than a photo's quality. It gets that where it costs little. Pixel art stays lossless
    // at any cost, if the search for a score finds that it should.
    if !matches!(source.info.format, Format::Jpeg | Format::Webp | Format::Avif) {
        let may_be_pixel_art = source.info.format == Format::Gif || source.info.size.pixels() <= PIXEL_ART;
        let by_score = Policy { target_score: Some(DEFAULT_SCORE), ..policy.clone() };
        for (fixed, scored) in made.iter_mut().zip(attempt(&by_score)?) {
            let most = fixed.as_ref().map_or(usize::MAX, |fixed| fixed.bytes.len() + WORTHWHILE as usize);
            let is_better = match &scored {
                Some(scored) => may_be_pixel_art && scored.is_lossless || scored.bytes.len() < most,
                None => may_be_pixel_art,
            };
            if is_better {
                *fixed = scored;
            }
        }
    }
    Ok(made)
}

/// Minified versions of an SVG that are worth having, the smallest first. None has been drawn yet.
pub fn minified(svg: &[u8]) -> Vec<Vec<u8>> {
    use svgm_core::{Config, optimize_with_config};

    let Ok(text) = str::from_utf8(svg) else { return Vec::new() };
    if NOT_MINIFIED.iter().any(|sign| text.contains(sign)) {
        return Vec::new();
    }
    let minify = |preset| {
        let config = Config { preset, ..Config::default() };
        let run = || optimize_with_config(text, &config).map_err(|it| Error::new(Code::DecodeFailed, it.to_string()));
        Some(catch_panic(Code::EncodeFailed, run).ok()?.data.into_bytes())
    };
    let versions = [svgm_core::Preset::Default, svgm_core::Preset::Safe].into_iter().filter_map(minify);
    versions.filter(|version| guards::size(svg.len(), version.len(), Preset::MARKUP_BYTES).is_none()).collect()
}
