//! Resampling, on `fast_image_resize`'s vector kernels.

use bytemuck::Pod;
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{U8, U8x3, U8x4};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use trimsail_base::cores;

use crate::geometry::Size;
use crate::picture::{Picture, YCbCr};
use crate::raster::Raster;

/// The width and height of the source, in its own pixels, that the result shows. It is fractional where the last
/// column or row of a reduced plane covers less of the picture than the others.
pub(crate) type Extent = (f64, f64);

pub(crate) fn whole(size: Size) -> Extent {
    (size.width.into(), size.height.into())
}

/// Lanczos resampling of `extent` to `size`. Alpha is premultiplied meanwhile, so hidden colours leave no fringe.
pub(crate) fn resize(picture: &Picture, extent: Extent, size: Size) -> Picture {
    let filter = FilterType::Lanczos3;
    match picture {
        Picture::Rgb(raster) => Picture::Rgb(resample::<_, U8x3>(raster, extent, size, filter)),
        Picture::Rgba(raster) => Picture::Rgba(resample::<_, U8x4>(raster, extent, size, filter)),
        Picture::YCbCr(planes) => {
            // Chroma goes to full size: a shrunk 4:2:0 photo has that much detail, and encoders reduce it best.
            let share = if planes.is_subsampled() { 0.5 } else { 1.0 };
            let luma = || resample::<_, U8>(&planes.y, extent, size, filter);
            let chroma = || {
                [&planes.cb, &planes.cr]
                    .map(|plane| resample::<_, U8>(plane, (extent.0 * share, extent.1 * share), size, filter))
            };
            let (y, [cb, cr]) = if cores::per_image() > 1 { rayon::join(luma, chroma) } else { (luma(), chroma()) };
            Picture::YCbCr(YCbCr { y, cb, cr })
        }
    }
}

/// Brings a plane that was reduced by `factors` back to `size`, interpolating as JPEG and WebP decoders do.
pub(crate) fn upsample(plane: &Raster<u8>, factors: (u32, u32), size: Size) -> Raster<u8> {
    let extent = (f64::from(size.width) / f64::from(factors.0), f64::from(size.height) / f64::from(factors.1));
    resample::<_, U8>(plane, extent, size, FilterType::Bilinear)
}

fn resample<P: Pod, K: PixelTrait>(source: &Raster<P>, extent: Extent, size: Size, filter: FilterType) -> Raster<P> {
    let mut result = Raster::zeroed(size);
    let from = TypedImageRef::<K>::from_buffer(source.size.width, source.size.height, source.bytes());
    let to = TypedImage::<K>::from_buffer(size.width, size.height, result.bytes_mut());
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter)).crop(0.0, 0.0, extent.0, extent.1);
    Resizer::new()
        .resize_typed(&from.expect("a raster is whole"), &mut to.expect("a raster is whole"), &options)
        .expect("the extent lies inside the source");
    result
}
