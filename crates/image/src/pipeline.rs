//! The steps from a file's bytes to upright pictures, in order.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use trimsail_base::{Code, Result, catch_panic};

use crate::colour::Conversion;
use crate::decode::{self, Header, Need, RawFrame, Visit};
use crate::geometry::Window;
use crate::layout::Layout;
use crate::orient::Orientation;
use crate::source::Source;
use crate::{Picture, Raster, Threads, colour, resize, strips};

/// A smaller picture is decoded whole, which is quicker.
const LEAST_PIXELS_FOR_STRIPS: u64 = 1 << 24;
const STRIP_PIXELS: u32 = 1 << 19;

/// What the steps should make of each frame.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Wanted {
    pub layout: Layout,
    /// Keep RGB values and their profile as they are wherever that is possible.
    pub exact_colour: bool,
    /// Leave the picture as it is stored. The layout is then that of the stored picture.
    pub is_unturned: bool,
    /// See [`Need::is_quick`].
    pub is_quick: bool,
}

impl Wanted {
    pub fn upright(layout: Layout, exact_colour: bool) -> Self {
        Self { layout, exact_colour, is_unturned: false, is_quick: false }
    }

    fn turn(&self, header: &Header) -> Orientation {
        if self.is_unturned { Orientation::default() } else { header.orientation }
    }
}

/// A picture that has been through every step.
pub(crate) struct Frame {
    pub picture: Picture,
    pub profile: Option<Vec<u8>>,
    pub delay_ms: u32,
}

/// Decodes each frame of the file in this process, and takes it through the steps.
pub(crate) fn each_frame(
    file: Source<'_>,
    header: &Header,
    wanted: Wanted,
    threads: Threads,
    visit: Visit<Frame>,
) -> Result<()> {
    let Layout { source, window, placed, .. } = wanted.layout;
    let turn = wanted.turn(header);
    // The layout is that of square pixels, and the stored ones may not be.
    let window = turn.stored_window(window, source).rescaled(turn.turn(source), header.size);
    let need = Need { window, size: turn.turn(placed.size), is_quick: wanted.is_quick };
    let steps = Steps { header, wanted, need, threads };
    catch_panic(Code::DecodeFailed, || {
        let is_worth_strips = header.size.pixels() >= LEAST_PIXELS_FOR_STRIPS && steps.need.shrinkage() > 1.0;
        if is_worth_strips && let Some(frame) = steps.run_on_strips(file, STRIP_PIXELS.div_ceil(header.size.width))? {
            return visit(frame).map(drop);
        }
        decode::each_frame(&file.whole()?, header, steps.need, threads, &mut |raw| visit(steps.run(raw)?))
    })
}

struct Steps<'a> {
    header: &'a Header,
    wanted: Wanted,
    need: Need,
    threads: Threads,
}

impl Steps<'_> {
    /// The list of steps. Turning comes after resizing, as a filter should, since there are fewest pixels then.
    fn run(&self, raw: RawFrame) -> Result<Frame> {
        let (window, delay_ms) = (raw.window.unwrap_or(self.need.window), raw.delay_ms);
        let (picture, profile) = self.convert_colour(raw)?;
        let picture = self.crop_and_resize(picture, window);
        let picture = self.turn_upright(picture);
        let picture = self.lay_on_background(picture, profile.as_deref())?;
        Ok(Frame { picture, profile, delay_ms })
    }

    /// The same steps, with colours converted and the picture shrunk as it is decoded. `None` if that cannot be done.
    fn run_on_strips(&self, file: Source<'_>, rows: u32) -> Result<Option<Frame>> {
        let Some(strips) = decode::strips(file, self.header, rows)? else { return Ok(None) };
        let conversion = Conversion::new(&self.header.colour, self.wanted.exact_colour);
        if !conversion.is_local() {
            return Ok(None);
        }
        let picture = strips::shrink(strips, self.header.size, &conversion, self.need, self.threads)?;
        let profile = conversion.into_profile();
        let picture = self.turn_upright(picture);
        let picture = self.lay_on_background(picture, profile.as_deref())?;
        Ok(Some(Frame { picture, profile, delay_ms: 0 }))
    }

    fn convert_colour(&self, raw: RawFrame) -> Result<(Picture, Option<Vec<u8>>)> {
        let space = raw.colour.as_ref().unwrap_or(&self.header.colour);
        colour::normalise(raw.samples, space, self.wanted.exact_colour)
    }

    fn crop_and_resize(&self, picture: Picture, window: Window) -> Picture {
        match picture {
            // A filter would give a fax's lines grey fringes, which take several times the bytes of the lines.
            Picture::Rgb(rgb) if self.only_squares_pixels() && has_two_colours(&rgb) => {
                Picture::Rgb(resize::nearest(&rgb, window, self.need.size))
            }
            picture => Picture::cut(Cow::Owned(picture), window, self.need.size, self.threads),
        }
    }

    /// Whether the picture keeps the scale at which it is shown, but is not stored at that scale.
    fn only_squares_pixels(&self) -> bool {
        let Layout { source, window, placed, .. } = self.wanted.layout;
        self.wanted.turn(self.header).turn(source) != self.header.size && window.touched(source).size == placed.size
    }

    fn turn_upright(&self, picture: Picture) -> Picture {
        self.wanted.turn(self.header).apply(picture)
    }

    fn lay_on_background(&self, picture: Picture, profile: Option<&[u8]>) -> Result<Picture> {
        self.wanted.layout.place(picture, profile)
    }
}

fn has_two_colours(picture: &Raster<[u8; 3]>) -> bool {
    let mut others = picture.pixels.iter().filter(|&&pixel| pixel != picture.pixels[0]);
    others.next().is_none_or(|second| others.all(|pixel| pixel == second))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Size;

    /// Decodes `bytes` whole and in strips, and returns whether the strips could be read.
    fn strips_agree(name: &str, bytes: &[u8], rows: u32, is_cropped: bool) -> bool {
        let header = Header::read(bytes).unwrap();
        let whole = Window::whole(header.size);
        let part = Window { left: 1.5, top: whole.height / 3.0, width: whole.width / 2.0, height: whole.height / 2.0 };
        let need = Need { window: if is_cropped { part } else { whole }, size: Size::new(7, 11), is_quick: false };
        let size = header.orientation.turn(need.size);
        let wanted = Wanted::upright(Layout::whole(header.info().size, size), false);
        let steps = Steps { header: &header, wanted, need, threads: Threads::Spare };
        let Some(found) = steps.run_on_strips(bytes.into(), rows).unwrap() else { return false };
        decode::each_frame(bytes, &header, need, Threads::ONE, &mut |raw| {
            let expected = steps.run(raw)?;
            assert_eq!(found.profile, expected.profile, "{name}");
            assert_eq!(found.picture.has_alpha(), expected.picture.has_alpha(), "{name}");
            assert_eq!(found.picture.size(), expected.picture.size(), "{name}");
            let (found, expected) = (found.picture.to_rgba(), expected.picture.to_rgba());
            // Opaque rows are not multiplied by their alpha, so a sum can round the other way.
            assert!(found.bytes().iter().zip(expected.bytes()).all(|(a, b)| a.abs_diff(*b) <= 1), "{name} by {rows}");
            Ok(std::ops::ControlFlow::Break(()))
        })
        .unwrap();
        true
    }

    #[test]
    fn every_kind_of_png_and_tiff_gives_the_same_picture_in_strips() {
        let mut read_whole = Vec::new();
        for folder in ["card", "alpha", "grey", "hdr"] {
            for entry in std::fs::read_dir(format!("{}/tests/fixtures/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
                let path = entry.unwrap().path();
                let name = path.file_name().unwrap().to_str().unwrap().to_owned();
                if [".png", ".tif", ".tiff"].iter().any(|extension| name.ends_with(extension)) {
                    let bytes = std::fs::read(path).unwrap();
                    let cases = [(1, false), (5, true), (1000, false)];
                    if !cases.iter().all(|&(rows, is_cropped)| strips_agree(&name, &bytes, rows, is_cropped)) {
                        read_whole.push(name);
                    }
                }
            }
        }
        read_whole.sort();
        assert_eq!(read_whole, ["exact-interlaced.png", "hlg.png", "pq-bright.png", "reported-no-iend.png"]);
    }
}
