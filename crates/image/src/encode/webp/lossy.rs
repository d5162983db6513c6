//! Lossy frames: colour by `trimsail-vp8`, and any alpha plane beside it.

use std::sync::OnceLock;

use trimsail_base::{Cancel, Result};
use trimsail_vp8::{Encoder, Options};
use trimsail_vp8l::encode_alpha_until;

use super::container::push_chunk;
use crate::encode::failed;
use crate::{Context, Format, Picture};

/// What the encoder learns of one picture before it knows the quality. It is worked out when it is first needed.
#[derive(Default)]
pub(crate) struct Analysis(OnceLock<Result<Encoder>>);

impl Analysis {
    /// `picture` must be the same in every call.
    pub fn of(&self, picture: &Picture, threads: usize) -> Result<&Encoder> {
        self.0.get_or_init(|| analyse(picture, threads)).as_ref().map_err(Clone::clone)
    }
}

pub(super) fn encode(
    picture: &Picture,
    analysis: &Analysis,
    quality: f32,
    effort: u8,
    context: &Context,
) -> Result<Vec<u8>> {
    let threads = context.threads.count();
    let options = Options { quality, effort, threads, reconstruct: false };
    let stop = || context.cancel.is_cancelled();
    let colour = || {
        let frame = analysis.of(picture, threads)?.encode_until(&options, &stop);
        frame.map(|frame| frame.bytes).ok_or_else(Cancel::error)
    };
    let opacity = || match picture {
        Picture::Rgba(raster) => {
            let plane = raster.map(|pixel| pixel[3]).pixels;
            Some(encode_alpha_until(&plane, raster.size.width as usize, effort, &stop).ok_or_else(Cancel::error))
        }
        _ => None,
    };
    let (colour, opacity): (Result<_>, _) =
        if threads > 1 && picture.has_alpha() { rayon::join(colour, opacity) } else { (colour(), opacity()) };
    let mut frame = Vec::new();
    if let Some(opacity) = opacity {
        push_chunk(&mut frame, b"ALPH", &opacity?);
    }
    push_chunk(&mut frame, b"VP8 ", &colour?);
    Ok(frame)
}

fn analyse(picture: &Picture, threads: usize) -> Result<Encoder> {
    let (width, height) = (picture.size().width as usize, picture.size().height as usize);
    let planes = match picture {
        Picture::Rgb(raster) => trimsail_vp8::Picture::from_rgb(width, height, 3, raster.bytes(), threads),
        Picture::Rgba(raster) => trimsail_vp8::Picture::from_rgb(width, height, 4, raster.bytes(), threads),
        Picture::YCbCr(planes) => trimsail_vp8::Picture::from_full_range(width, height, planes.bytes(), threads),
    };
    planes.map(Encoder::new).map_err(|cause| failed(Format::Webp, cause))
}
