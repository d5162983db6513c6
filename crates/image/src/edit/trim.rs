//! Finds a border by sharp's rule, under which a speck of noise is not content.

use serde::Deserialize;
use trimsail_base::{Error, Result};

use super::canvas::Canvas;
use super::extend::Edge;
use super::request::Colour;
use crate::Size;
use crate::geometry::Rect;
use crate::raster::over;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Trim {
    /// Without it, the colour of the top left corner.
    background: Option<Colour>,
    threshold: f64,
    /// A single pixel counts, where otherwise the median of nine must.
    line_art: bool,
    margin: u32,
}

impl Trim {
    /// What is kept, which is all of a picture that has one colour.
    pub fn content(self, canvas: &mut Canvas) -> Result<Rect> {
        let size = canvas.size();
        if size.width < 3 && size.height < 3 {
            return Err(Error::invalid_argument("Image to trim must be at least 3x3 pixels"));
        }
        let channels = if canvas.has_alpha { 4 } else { 3 };
        let picture = &*canvas.rgba();
        let ground = self.background.unwrap_or(picture.pixels[0]);
        let threshold = self.threshold.min(255.0) as i16;
        let differences = |x: i64, y: i64| {
            let pixel = picture.row(Edge::Copy.source(y, size.height))[Edge::Copy.source(x, size.width) as usize];
            let [red, green, blue, _] = over([ground[0], ground[1], ground[2], 255], pixel);
            let shown = [red, green, blue, pixel[3]];
            [0, 1, 2, 3].map(|channel| i16::from(shown[channel]) - i16::from(ground[channel]))
        };
        let differs = |x, y| differences(x, y)[..channels].iter().any(|difference| difference.abs() > threshold);
        let median_differs = |x: i64, y: i64| {
            let around: [_; 9] = std::array::from_fn(|at| differences(x + at as i64 % 3 - 1, y + at as i64 / 3 - 1));
            let most_are =
                |channel: usize, sign: i16| around.iter().filter(|it| it[channel] * sign > threshold).count() >= 5;
            (0..channels).any(|channel| most_are(channel, 1) || most_are(channel, -1))
        };
        // The plain test is quick, and the median of what lies outside its rectangle cannot differ.
        let Some(mut area) = Rect::around(size, |x, y| differs(x.into(), y.into())) else {
            return Ok(Rect::whole(size));
        };
        if !self.line_art {
            let inner = Rect::around(area.size, |x, y| median_differs((area.left + x).into(), (area.top + y).into()));
            let Some(inner) = inner else { return Ok(Rect::whole(size)) };
            area = Rect { left: area.left + inner.left, top: area.top + inner.top, size: inner.size };
        }
        let with_margins = Size::new(area.size.width + 2 * self.margin, area.size.height + 2 * self.margin);
        let (left, top) = (area.left.saturating_sub(self.margin), area.top.saturating_sub(self.margin));
        Ok(Rect { left, top, size: with_margins }.clipped_to(size))
    }
}
