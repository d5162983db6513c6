//! Eight-bit pixels, in the three shapes that the resizer and the encoders take.

use std::borrow::Cow;

use crate::Threads;
use crate::geometry::{Rect, Size, Window};
use crate::raster::{Raster, over};
use crate::resize::{self, Filter, Resampler};

/// The pixels of one frame. [`Picture::to_rgba`] and [`Picture::flattened`] give any kind in one layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Picture {
    /// Opaque.
    Rgb(Raster<[u8; 3]>),
    /// Alpha is not premultiplied.
    Rgba(Raster<[u8; 4]>),
    /// JPEG and HEIC sources stay in planes, which saves two colour conversions and half the resizing.
    YCbCr(YCbCr),
}

/// Full-range BT.601 planes, as in JFIF. Chroma is at full size (4:4:4), or at half size and centred (4:2:0).
/// Between the decoder and the resizer it may also be halved in one direction only.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct YCbCr {
    /// Luma.
    pub y: Raster<u8>,
    /// Chroma, from yellow to blue.
    pub cb: Raster<u8>,
    /// Chroma, from green to red.
    pub cr: Raster<u8>,
}

impl YCbCr {
    /// Whether chroma has fewer samples than luma.
    pub fn is_subsampled(&self) -> bool {
        self.cb.size != self.y.size
    }

    pub(crate) fn bytes(&self) -> [&[u8]; 3] {
        [&self.y, &self.cb, &self.cr].map(Raster::bytes)
    }

    /// By how much chroma is reduced, across and down.
    pub(crate) fn factors(&self) -> (u32, u32) {
        let (full, chroma) = (self.y.size, self.cb.size);
        (1 + u32::from(chroma.width < full.width), 1 + u32::from(chroma.height < full.height))
    }

    pub(crate) fn map(&self, change: impl Fn(&Raster<u8>) -> Raster<u8>) -> Self {
        Self { y: change(&self.y), cb: change(&self.cb), cr: change(&self.cr) }
    }

    pub(crate) fn with_full_chroma(self) -> Self {
        if !self.is_subsampled() {
            return self;
        }
        let [cb, cr] =
            [&self.cb, &self.cr].map(|plane| resize::upsample(plane, self.factors(), self.y.size, Threads::ONE));
        Self { y: self.y, cb, cr }
    }

    pub(crate) fn to_rgb(&self) -> Raster<[u8; 3]> {
        let size = self.y.size;
        let [cb, cr] = [&self.cb, &self.cr].map(|plane| match self.is_subsampled() {
            true => Cow::Owned(resize::upsample(plane, self.factors(), size, Threads::ONE)),
            false => Cow::Borrowed(plane),
        });
        let samples = self.y.pixels.iter().zip(&cb.pixels).zip(&cr.pixels);
        let pixels = samples.map(|((&y, &cb), &cr)| trimsail_signal::to_rgb([y, cb, cr]));
        Raster { size, pixels: pixels.collect() }
    }
}

impl Picture {
    /// Drops the alpha channel if every pixel is opaque.
    pub fn from_rgba(rgba: Raster<[u8; 4]>) -> Self {
        // Chunks keep the test vectorised and still let it stop early.
        let opaque = rgba.pixels.chunks(4096).all(|chunk| chunk.iter().fold(255, |all, pixel| all & pixel[3]) == 255);
        if opaque { Self::Rgb(rgba.map(|[r, g, b, _]| [r, g, b])) } else { Self::Rgba(rgba) }
    }

    /// Its width and height.
    pub fn size(&self) -> Size {
        match self {
            Self::Rgb(raster) => raster.size,
            Self::Rgba(raster) => raster.size,
            Self::YCbCr(planes) => planes.y.size,
        }
    }

    /// Whether it has an alpha channel.
    pub fn has_alpha(&self) -> bool {
        matches!(self, Self::Rgba(_))
    }

    /// The picture as it looks on a page of the grey level `page`.
    pub fn flattened(&self, page: u8) -> Cow<'_, Raster<[u8; 3]>> {
        match self {
            Self::Rgb(raster) => Cow::Borrowed(raster),
            Self::YCbCr(planes) => Cow::Owned(planes.to_rgb()),
            Self::Rgba(raster) => Cow::Owned(raster.map(|[r, g, b, alpha]| {
                let (alpha, page) = (u32::from(alpha), u32::from(page));
                [r, g, b].map(|sample| ((u32::from(sample) * alpha + page * (255 - alpha) + 127) / 255) as u8)
            })),
        }
    }

    /// The colours alone. Chroma stays at the size that it has.
    pub(crate) fn to_ycbcr(&self) -> Cow<'_, YCbCr> {
        let planes = match self {
            Self::YCbCr(planes) => return Cow::Borrowed(planes),
            Self::Rgb(raster) => trimsail_signal::to_ycbcr(&raster.pixels),
            Self::Rgba(raster) => trimsail_signal::to_ycbcr(&raster.pixels),
        };
        let [y, cb, cr] = planes.map(|pixels| Raster { size: self.size(), pixels });
        Cow::Owned(YCbCr { y, cb, cr })
    }

    /// The picture with an alpha channel, which is opaque if it had none.
    pub fn to_rgba(&self) -> Cow<'_, Raster<[u8; 4]>> {
        match self {
            Self::Rgba(raster) => Cow::Borrowed(raster),
            opaque => Cow::Owned(opaque.flattened(0).map(|[r, g, b]| [r, g, b, 255])),
        }
    }

    /// Its interleaved samples. Grey is taken from green, and alpha is dropped without a ground.
    #[cfg(feature = "edit")]
    pub(crate) fn samples(&self, channels: crate::Channels) -> Vec<u8> {
        use crate::Channels;
        match (channels, self) {
            (Channels::Grey, _) => self.to_rgba().map(|pixel| pixel[1]).pixels,
            (Channels::GreyAlpha, _) => self.to_rgba().map(|pixel| [pixel[1], pixel[3]]).pixels.into_flattened(),
            (Channels::Rgb, Self::Rgba(rgba)) => rgba.map(|[r, g, b, _]| [r, g, b]).pixels.into_flattened(),
            (Channels::Rgb, opaque) => opaque.flattened(0).into_owned().pixels.into_flattened(),
            _ => self.to_rgba().into_owned().pixels.into_flattened(),
        }
    }

    /// The picture with nothing of what lay under full transparency, which someone may have erased on purpose. Those
    /// pixels take the mean colour of their block, or of the block before, so that lossy coding bleeds no fringe.
    pub(crate) fn with_hidden_pixels_flattened(&self) -> Cow<'_, Self> {
        const BLOCK: usize = 8;
        let Self::Rgba(source) = self else { return Cow::Borrowed(self) };
        let (mut result, width, mut fill) = (source.clone(), source.size.width as usize, [0; 4]);
        for band in result.pixels.chunks_mut(BLOCK * width) {
            for columns in (0..width).step_by(BLOCK).map(|left| left..width.min(left + BLOCK)) {
                let visible = band.chunks(width).flat_map(|row| &row[columns.clone()]).filter(|pixel| pixel[3] > 0);
                let [r, g, b, count] = visible.fold([0; 4], |[r, g, b, count], pixel| {
                    [r + u32::from(pixel[0]), g + u32::from(pixel[1]), b + u32::from(pixel[2]), count + 1]
                });
                if count > 0 {
                    fill = [r, g, b, 0].map(|sum| (sum / count) as u8);
                }
                band.chunks_mut(width)
                    .flat_map(|row| &mut row[columns.clone()])
                    .filter(|pixel| pixel[3] == 0)
                    .for_each(|pixel| *pixel = fill);
            }
        }
        Cow::Owned(Self::Rgba(result))
    }

    /// `window` at `size`. Pixels are copied where they can be, and resampled where they cannot.
    pub(crate) fn cut(picture: Cow<'_, Self>, window: Window, size: Size, threads: Threads) -> Self {
        let area = window.touched(picture.size());
        let is_whole = area == Rect::whole(picture.size());
        let is_same_scale = area.size == size && window == area.into();
        let part = if is_same_scale && picture.can_copy(area) {
            if is_whole { picture.into_owned() } else { picture.crop(area) }
        } else {
            picture.resized(window, size, threads)
        };
        match part {
            // What was transparent may have been cut off.
            Self::Rgba(rgba) if !is_whole => Self::from_rgba(rgba),
            part => part,
        }
    }

    /// Whether a copy of `area` would be a picture that encoders take.
    fn can_copy(&self, area: Rect) -> bool {
        match self {
            Self::YCbCr(planes) if planes.is_subsampled() => {
                planes.cb.size == planes.y.size.halved() && area.left.is_multiple_of(2) && area.top.is_multiple_of(2)
            }
            _ => true,
        }
    }

    /// The picture at `place` on a canvas of `size`, which has the colour `ground`.
    pub(crate) fn laid_on(self, ground: [u8; 4], size: Size, place: Rect) -> Self {
        let Rect { left, top, .. } = place;
        let [red, green, blue, opacity] = ground;
        let is_padded = size != self.size();
        match self {
            Self::Rgba(rgba) if opacity > 0 => {
                Self::from_rgba(rgba.map(|pixel| over(ground, pixel)).padded(ground, size, left, top))
            }
            unchanged if !is_padded => unchanged,
            Self::Rgb(rgb) if opacity == 255 => Self::Rgb(rgb.padded([red, green, blue], size, left, top)),
            Self::YCbCr(planes) if opacity == 255 => {
                let planes = planes.with_full_chroma();
                let [y, cb, cr] = trimsail_signal::to_ycbcr(&[ground]).map(|plane| plane[0]);
                let pad = |plane: &Raster<u8>, ground| plane.padded(ground, size, left, top);
                Self::YCbCr(YCbCr { y: pad(&planes.y, y), cb: pad(&planes.cb, cb), cr: pad(&planes.cr, cr) })
            }
            other => Self::Rgba(other.to_rgba().padded(ground, size, left, top)),
        }
    }

    /// Lanczos resampling of `window` to `size`.
    pub(crate) fn resized(&self, window: Window, size: Size, threads: Threads) -> Self {
        self.resampled(Filter::Lanczos3, window, size, threads)
    }

    pub(crate) fn resampled(&self, filter: Filter, window: Window, size: Size, threads: Threads) -> Self {
        let full = Resampler::new(filter, self.size(), window, size);
        match self {
            Self::Rgb(raster) => Self::Rgb(full.apply::<_, 3>(raster, threads)),
            Self::Rgba(raster) => Self::Rgba(full.apply::<_, 4>(raster, threads)),
            Self::YCbCr(planes) => {
                let y = full.apply::<_, 1>(&planes.y, threads);
                // Chroma goes to full size: a shrunk 4:2:0 photo has that much detail, and encoders reduce it best.
                let chroma = if planes.is_subsampled() {
                    let (across, down) = planes.factors();
                    Resampler::new(filter, planes.cb.size, window.reduced(across.into(), down.into()), size)
                } else {
                    full
                };
                let [cb, cr] = [&planes.cb, &planes.cr].map(|plane| chroma.apply::<_, 1>(plane, threads));
                Self::YCbCr(YCbCr { y, cb, cr })
            }
        }
    }

    /// A copy of `area`, whose corner must be at even coordinates.
    pub(crate) fn crop(&self, area: Rect) -> Self {
        match self {
            Self::Rgb(raster) => Self::Rgb(raster.crop(area)),
            Self::Rgba(raster) => Self::Rgba(raster.crop(area)),
            Self::YCbCr(planes) => {
                let half = Rect { left: area.left / 2, top: area.top / 2, size: area.size.halved() };
                Self::YCbCr(planes.map(|plane| plane.crop(if plane.size == planes.y.size { area } else { half })))
            }
        }
    }
}
