//! Adds, removes and picks channels.

use trimsail_base::{Error, Result};

use super::luminance;
use crate::edit::canvas::Canvas;
use crate::edit::request::Colour;
use crate::raster::over;
use crate::{Channels, Context, Image};

/// Each colour times the opacity, and the opacity times 255, so that nothing is rounded away.
#[inline(always)]
pub(in crate::edit) fn premultiplied([red, green, blue, alpha]: [u8; 4]) -> [u16; 4] {
    [red, green, blue, 255].map(|sample| u16::from(sample) * u16::from(alpha))
}

/// The pixel that a weighted sum of [`premultiplied`] ones stands for.
#[inline(always)]
pub(in crate::edit) fn unpremultiplied([red, green, blue, alpha]: [f32; 4]) -> [u8; 4] {
    let scale = if alpha > 0.0 { 255.0 / alpha } else { 0.0 };
    [red * scale, green * scale, blue * scale, alpha / 255.0].map(|sample| (sample + 0.5) as u8)
}

pub(in crate::edit) fn flatten(canvas: &mut Canvas, [red, green, blue, _]: Colour, context: &Context) -> Result<()> {
    if canvas.picture.has_alpha() {
        canvas.is_grey &= red == green && red == blue;
        let ground = canvas.ground([red, green, blue, 255])?;
        canvas.map(context, |pixel| over(ground, pixel))?;
    }
    canvas.has_alpha = false;
    Ok(())
}

/// Makes white transparent.
pub(in crate::edit) fn unflatten(canvas: &mut Canvas, context: &Context) -> Result<()> {
    canvas.has_alpha = true;
    canvas.map(context, |pixel @ [r, g, b, _]| if luminance(pixel) == 255 { [r, g, b, 0] } else { pixel })
}

pub(in crate::edit) fn remove_alpha(canvas: &mut Canvas, context: &Context) -> Result<()> {
    canvas.has_alpha = false;
    if canvas.picture.has_alpha() { canvas.map(context, |[r, g, b, _]| [r, g, b, 255]) } else { Ok(()) }
}

pub(in crate::edit) fn ensure_alpha(canvas: &mut Canvas, opacity: f32, context: &Context) -> Result<()> {
    let had_alpha = std::mem::replace(&mut canvas.has_alpha, true);
    let alpha = (opacity * 255.0) as u8;
    if had_alpha || alpha == 255 { Ok(()) } else { canvas.map(context, |[r, g, b, _]| [r, g, b, alpha]) }
}

/// Adds the channels of `other` after the canvas's own.
pub(in crate::edit) fn join_channels(canvas: &mut Canvas, other: &Canvas) -> Result<()> {
    let (size, own, added) = (canvas.size(), canvas.channels().count(), other.channels().count());
    let channels = match own + added {
        _ if other.size() != size => {
            return Err(Error::argument("joinChannel", format!("needs an image of {size}, not {}", other.size())));
        }
        2 => Channels::GreyAlpha,
        3 => Channels::Rgb,
        4 => Channels::Rgba,
        more => return Err(Error::argument("joinChannel", format!("can make at most 4 channels, not {more}"))),
    };
    let [first, second] = [&*canvas, other].map(|part| part.picture.samples(part.channels()));
    let pixels = first.chunks_exact(own).zip(second.chunks_exact(added));
    let data = pixels.flat_map(|(first, second)| first.iter().chain(second)).copied().collect();
    canvas.picture = Image::from_pixels(size, channels, data)?.picture;
    canvas.is_grey = channels == Channels::GreyAlpha;
    canvas.has_alpha = channels.has_alpha();
    Ok(())
}

/// Channel 3 is alpha, in a grey picture too.
pub(in crate::edit) fn extract_channel(canvas: &mut Canvas, channel: usize, context: &Context) -> Result<()> {
    let last = canvas.channels().count() - 1;
    let index = match channel {
        _ if canvas.has_alpha && (channel == last || channel == 3) => 3,
        _ if channel <= last => channel,
        _ => {
            let message = format!("Cannot extract channel {channel} from image with channels 0-{last}");
            return Err(Error::invalid_argument(message));
        }
    };
    canvas.is_grey = true;
    canvas.has_alpha = false;
    canvas.map(context, |pixel| [pixel[index], pixel[index], pixel[index], 255])
}
