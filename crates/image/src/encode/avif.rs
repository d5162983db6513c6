//! AVIF, through maroontree.

use maroontree::{BitDepth, ChromaFormat, Cicp, EncodeConfig, MatrixCoefficients, PlanarImage, Speed};
use trimsail_base::{Result, cores};

use super::{Extras, Fidelity, Recipe, failed};
use crate::{Format, Picture};

/// sharp's qualities, and the encoder's own that score the same.
const QUALITIES: [(f32, f32); 6] = [(1.0, 1.0), (38.0, 25.0), (50.0, 44.0), (64.0, 60.0), (78.0, 80.0), (100.0, 100.0)];

/// Where ISO base media files keep XMP (XMP specification, part 3).
const XMP_BOX: [u8; 16] = 0xbe7a_cfcb_97a9_42e8_9c71_9994_91e3_afac_u128.to_be_bytes();

pub(super) fn encode(picture: &Picture, recipe: &Recipe, extras: &Extras<'_>) -> Result<Vec<u8>> {
    let is_lossy = matches!(recipe.fidelity, Fidelity::Lossy(_));
    let mut config = EncodeConfig::new()
        .with_threads(cores::per_image())
        .with_chroma(if is_lossy && !recipe.full_chroma { ChromaFormat::Yuv420 } else { ChromaFormat::Yuv444 })
        .with_speed(match recipe.effort {
            0..=1 => Speed::Fast,
            2..=3 => Speed::Medium,
            4..=7 => Speed::Slow,
            _ => Speed::ExtraSlow,
        });
    if let Fidelity::Lossy(quality) = recipe.fidelity {
        config.quality = own_quality(quality);
    } else {
        // Lossless planes are green, blue and red themselves.
        config.color_encoding = Some(Cicp { matrix: MatrixCoefficients::Identity, ..Cicp::srgb_ycbcr() });
    }
    config.icc = extras.profile.map(<[u8]>::to_vec);
    config.metadata.exif = extras.metadata.exif.clone();

    let (width, height) = (picture.size().width as usize, picture.size().height as usize);
    let encoded = match &*picture.with_hidden_pixels_flattened() {
        Picture::Rgba(rgba) => PlanarImage::from_interleaved_rgba(width, height, BitDepth::Eight, rgba.bytes())
            .and_then(|planes| {
                if is_lossy {
                    maroontree::encode_rgba8_with_alpha(&planes, &config)
                } else {
                    maroontree::encode_lossless_with_alpha(&planes, &config)
                }
            }),
        opaque => {
            let planes = PlanarImage::from_interleaved_rgb(width, height, BitDepth::Eight, opaque.flattened(0).bytes());
            planes.and_then(|planes| {
                if is_lossy {
                    maroontree::encode_rgb8(&planes, &config)
                } else {
                    maroontree::encode_lossless(&planes, &config)
                }
            })
        }
    };
    let mut file = encoded.map_err(|cause| failed(Format::Avif, cause))?;
    if let Some(xmp) = &extras.metadata.xmp {
        file.extend([&(24 + xmp.len() as u32).to_be_bytes()[..], b"uuid", &XMP_BOX, xmp].concat());
    }
    Ok(file)
}

fn own_quality(quality: f32) -> u8 {
    let pair = QUALITIES.windows(2).find(|pair| quality <= pair[1].0).unwrap_or(&QUALITIES[4..]);
    let share = (quality - pair[0].0) / (pair[1].0 - pair[0].0);
    (pair[0].1 + share * (pair[1].1 - pair[0].1)).round() as u8
}
