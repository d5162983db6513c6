//! Progressive JPEG, through libjpeg-turbo-rs.

use libjpeg_turbo_rs::{Encoder, PixelFormat, Subsampling};
use trimsail_base::Result;

use super::{Extras, Fidelity, Recipe, failed};
use crate::{Format, Picture};

/// Nicolas Robidoux's table, which mozjpeg and so sharp use for every plane. It keeps more than the standard's does
/// for the same bytes.
#[rustfmt::skip]
const TABLE: [u16; 64] = [
    16, 16, 16,  18,  25,  37,  56,  85,
    16, 17, 20,  27,  34,  40,  53,  75,
    16, 20, 24,  31,  43,  62,  91, 135,
    18, 27, 31,  40,  53,  74, 106, 156,
    25, 34, 43,  53,  69,  94, 131, 189,
    37, 40, 62,  74,  94, 124, 169, 238,
    56, 53, 91, 106, 131, 169, 226, 311,
    85, 75, 135, 156, 189, 238, 311, 418,
];

pub(super) fn encode(picture: &Picture, recipe: &Recipe, extras: &Extras<'_>) -> Result<Vec<u8>> {
    let Fidelity::Lossy(quality) = recipe.fidelity else {
        return Err(failed(Format::Jpeg, "JPEG has no lossless mode that browsers show"));
    };
    let scale = if quality < 50.0 { 50.0 / quality } else { 2.0 - quality / 50.0 };
    let table = TABLE.map(|step| (f32::from(step) * scale).round().clamp(1.0, 255.0) as u16);
    let rgb = picture.flattened(255);
    let mut encoder = Encoder::new(rgb.bytes(), rgb.size.width as usize, rgb.size.height as usize, PixelFormat::Rgb)
        .quant_table(0, table)
        .quant_table(1, table)
        .subsampling(if recipe.full_chroma { Subsampling::S444 } else { Subsampling::S420 })
        .progressive(recipe.effort > 0)
        .optimize_huffman(true);
    if let Some(profile) = extras.profile {
        encoder = encoder.icc_profile(profile);
    }
    if let Some(exif) = &extras.metadata.exif {
        encoder = encoder.exif_data(exif);
    }
    if let Some(xmp) = &extras.metadata.xmp {
        encoder = encoder.xmp_data(xmp);
    }
    encoder.encode().map_err(|cause| failed(Format::Jpeg, cause))
}
