//! Finds what matters in a picture, for the shapes that depend on its pixels.

mod attention;
mod entropy;
mod trim;

use trimsail_base::Result;

use crate::geometry::Window;
use crate::layout::Layout;
use crate::{Context, Fit, Image, Position, Raster, Settings, Shape, Size};

/// The short side at which a picture is searched. A face in a group, or a line of text, still covers a few pixels.
const SHORT_SIDE: f64 = 128.0;
const LONGEST_SIDE: f64 = 1024.0;
/// Both light and dark shapes on a transparent ground stand out from mid-grey.
const PAGE: u8 = 128;

/// Whether the layout for `shape` can be known only from the pixels.
pub(crate) fn is_needed_for(shape: &Shape) -> bool {
    shape.trim || searches(shape)
}

fn searches(shape: &Shape) -> bool {
    shape.fit == Fit::Cover && shape.frame().is_some() && !matches!(shape.position, Position::Point { .. })
}

/// The layout that `settings` give to a picture of the size `source`, which is `whole` before rounding. `preview` is
/// that picture, at any size.
pub(crate) fn layout(
    preview: &Image,
    source: Size,
    whole: Window,
    &Settings { ref shape, bounds, .. }: &Settings,
    context: &Context,
) -> Result<Layout> {
    let seen = if shape.trim { trim::content(preview, context)?.into() } else { Window::whole(preview.size()) };
    let content =
        seen.reduced(f64::from(preview.size().width) / whole.width, f64::from(preview.size().height) / whole.height);
    let centred = Layout::new(source, content, shape, bounds);
    if !searches(shape) {
        return Ok(centred);
    }

    let scale = (SHORT_SIDE / seen.width.min(seen.height)).min(LONGEST_SIDE / seen.width.max(seen.height));
    let [width, height] = [seen.width, seen.height].map(|side| (side * scale).round().max(1.0) as u32);
    let small = preview.picture.resized(seen, Size::new(width, height), context.threads);
    let small = small.flattened(PAGE).into_owned();
    // A crop that covers its frame can slide along one axis only. The searches slide it along the rows.
    let (across, down) = (centred.window.width / content.width, centred.window.height / content.height);
    let is_sideways = across <= down;
    let length = f64::from(if is_sideways { width } else { height });
    let kept = (across.min(down) * length).round().max(1.0);
    let start = match shape.position {
        Position::Entropy => entropy::best_start(&along_rows(small, is_sideways), kept as usize),
        _ => attention::best_start(&along_rows(attention::saliency(&small), is_sideways), kept as usize),
    };
    let middle = (start as f64 + kept / 2.0) / length;
    Ok(Layout::new(source, content, &Shape { position: Position::Point { x: middle, y: middle }, ..*shape }, bounds))
}

fn along_rows<P: bytemuck::Pod>(raster: Raster<P>, is_sideways: bool) -> Raster<P> {
    if is_sideways { raster } else { raster.transposed() }
}

/// The index of the highest of `scores`. Of equal ones it takes the middle one, so a plain picture is cropped around
/// its centre.
fn highest(scores: &[f32]) -> usize {
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    let tied: Vec<_> = (0..scores.len()).filter(|&index| scores[index] >= best - 1e-4 * best.abs()).collect();
    tied[tied.len() / 2]
}
