//! Pixels that are not square.
//!
//! Most files give a density only because their format has the field, and programs fill it with anything. So an
//! uneven one is believed only where a device really makes it.

use crate::Size;

pub(crate) const METRES_PER_INCH: f64 = 0.0254;

/// The width of a pixel over its height, where a JPEG, PNG or BMP has a density that only a fax has (ITU-T T.4). Viewers
/// show every other density of these formats as square.
pub(super) fn of_fax(across: f64, down: f64) -> Option<f64> {
    let is_fax = matches!((across.round() as u32, down.round() as u32), (203 | 204, 98 | 196 | 391 | 392));
    is_fax.then(|| down / across)
}

/// The same from dots per metre.
pub(super) fn of_metric_fax(across: u32, down: u32) -> Option<f64> {
    of_fax(f64::from(across) * METRES_PER_INCH, f64::from(down) * METRES_PER_INCH)
}

/// The same for a TIFF, whose viewers follow a scanner's dots per inch too. 72 and 96 are what programs write when
/// they do not know.
pub(super) fn of_scan(across: f64, down: f64) -> Option<f64> {
    let is_measured = |dots: f64| (50.0..=9600.0).contains(&dots) && ![72.0, 96.0].contains(&dots.round());
    (is_measured(across) && is_measured(down)).then(|| down / across)
}

/// `size` with square pixels. The coarser side is stretched, so that no detail goes.
pub(super) fn squared(size: Size, pixel_shape: f64) -> Size {
    /// Under this is a writer's rounding, and over it is beyond any device.
    const BELIEVABLE: std::ops::RangeInclusive<f64> = 1.02..=4.2;
    let stretched =
        |side: u32, by: f64| if BELIEVABLE.contains(&by) { (f64::from(side) * by).round() as u32 } else { side };
    Size::new(stretched(size.width, pixel_shape), stretched(size.height, pixel_shape.recip()))
}
