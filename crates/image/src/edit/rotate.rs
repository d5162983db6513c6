//! Rotation by any angle, on a canvas that grows to hold the corners.

use trimsail_base::Result;

use super::canvas::{Canvas, Rgba, each_row};
use super::filter::{premultiplied, unpremultiplied};
use super::request::{BLACK, Rotate};
use crate::{Context, Picture, Raster, Size, limits};

/// The canvas that holds a picture of `size` once it is rotated.
pub(super) fn around(size: Size, rotation: Rotate) -> Size {
    let (sine, cosine) = (rotation.degrees % 360.0).to_radians().sin_cos();
    let side =
        |along: u32, across: u32| (f64::from(along) * cosine.abs() + f64::from(across) * sine.abs()).round() as u32;
    Size::new(side(size.width, size.height), side(size.height, size.width))
}

pub(super) fn rotate(canvas: &mut Canvas, rotation: Rotate, context: &Context) -> Result<()> {
    let (sine, cosine) = (rotation.degrees % 360.0).to_radians().sin_cos();
    let (width, height) = (f64::from(canvas.size().width), f64::from(canvas.size().height));
    let size = around(canvas.size(), rotation);
    limits::check_requested(size, 1)?;

    let ground = canvas.ground(rotation.background.unwrap_or(BLACK))?;
    let source = &*canvas.rgba();
    let mut result = Raster::zeroed(size);
    each_row(&mut result, context, |y, row| {
        let down = f64::from(y) - f64::from(size.height - 1) / 2.0;
        for (x, pixel) in (0..).zip(row) {
            let across = f64::from(x) - f64::from(size.width - 1) / 2.0;
            let from_x = across * cosine + down * sine + (width - 1.0) / 2.0;
            let from_y = down * cosine - across * sine + (height - 1.0) / 2.0;
            *pixel = bilinear(source, from_x, from_y, ground);
        }
    })?;
    canvas.picture = Picture::Rgba(result);
    Ok(())
}

/// The colour between four pixels. Beyond the edge is `ground`, so the edge is smooth too.
fn bilinear(source: &Rgba, x: f64, y: f64, ground: [u8; 4]) -> [u8; 4] {
    let Size { width, height } = source.size;
    if x <= -1.0 || y <= -1.0 || x >= f64::from(width) || y >= f64::from(height) {
        return ground;
    }
    // Counted from one pixel before the edge, a cast rounds down.
    let (right, bottom) = ((x + 1.0) as u32, (y + 1.0) as u32);
    let (across, down) = ((x + 1.0 - f64::from(right)) as f32, (y + 1.0 - f64::from(bottom)) as f32);
    let mut sum = [0.0; 4];
    for (row, height_share) in [(bottom.wrapping_sub(1), 1.0 - down), (bottom, down)] {
        for (column, width_share) in [(right.wrapping_sub(1), 1.0 - across), (right, across)] {
            let pixel = if row < height && column < width { source.row(row)[column as usize] } else { ground };
            for (sum, sample) in sum.iter_mut().zip(premultiplied(pixel)) {
                *sum += f32::from(sample) * height_share * width_share;
            }
        }
    }
    unpremultiplied(sum)
}
