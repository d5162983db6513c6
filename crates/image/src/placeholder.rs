//! Stand-ins that a page shows while an image loads.

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_base::Result;

use crate::convert::write;
use crate::{Bounds, Channels, Context, Image, Quality, Raster, Settings};

/// The largest side that ThumbHash takes.
const HASHED_SIDE: u32 = 100;
/// Enough to show where the light and the colours are once it is blurred, in about 200 characters.
const BLURRED_SIDE: u32 = 16;
const BLURRED_QUALITY: Quality = Quality::Fixed(60);

/// Three stand-ins for an image, to show while it loads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Placeholder {
    /// A ThumbHash, in base64.
    pub thumbhash: String,
    /// A WebP of at most 16 pixels a side, as a `data:` URL.
    pub blur_data_url: String,
    /// The mean colour of the visible pixels, as `#rrggbb`.
    pub colour: String,
}

impl Placeholder {
    /// The placeholders of `image`, or of an animation's first frame.
    pub fn of(image: &Image, context: &Context) -> Result<Self> {
        let size = Bounds::square(HASHED_SIDE).fit(image.size());
        let small = image.resized(size, context)?.to_rgba()?;
        let hash = thumbhash::rgba_to_thumb_hash(size.width as usize, size.height as usize, small.bytes());

        // Raw pixels carry no profile or metadata, which would outweigh the picture.
        let bare = Image::from_pixels(size, Channels::Rgba, small.bytes().to_vec())?;
        let tiny = bare.resized(Bounds::square(BLURRED_SIDE).fit(image.size()), context)?;
        let webp = write(&tiny, &Settings { quality: BLURRED_QUALITY, ..Settings::default() }, context)?;
        Ok(Self {
            thumbhash: BASE64_STANDARD.encode(hash),
            blur_data_url: format!("data:image/webp;base64,{}", BASE64_STANDARD.encode(webp.bytes)),
            colour: format!("#{}", hex::encode(mean_colour(&small))),
        })
    }
}

/// White, if nothing is visible.
fn mean_colour(picture: &Raster<[u8; 4]>) -> [u8; 3] {
    let opacity: u64 = picture.pixels.iter().map(|pixel| u64::from(pixel[3])).sum();
    [0, 1, 2].map(|channel| {
        let sum: u64 = picture.pixels.iter().map(|pixel| u64::from(pixel[channel]) * u64::from(pixel[3])).sum();
        (sum + opacity / 2).checked_div(opacity).unwrap_or(255) as u8
    })
}
