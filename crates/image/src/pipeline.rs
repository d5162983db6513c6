//! The steps from a file's bytes to upright pictures, in order.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use trimsail_base::{Code, Result, catch_panic};

use crate::decode::{self, Header, Need, RawFrame, Visit};
use crate::geometry::Window;
use crate::layout::Layout;
use crate::{Picture, Threads, colour};

/// What the steps should make of each frame.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Wanted {
    pub layout: Layout,
    /// Keep RGB values and their profile as they are wherever that is possible.
    pub exact_colour: bool,
}

/// A picture that has been through every step.
pub(crate) struct Frame {
    pub picture: Picture,
    pub profile: Option<Vec<u8>>,
    pub delay_ms: u32,
}

/// Decodes each frame of the file in this process, and takes it through the steps.
pub(crate) fn each_frame(
    bytes: &[u8],
    header: &Header,
    wanted: Wanted,
    threads: Threads,
    visit: Visit<Frame>,
) -> Result<()> {
    let Layout { source, window, placed, .. } = wanted.layout;
    let turn = header.orientation;
    // The layout is that of square pixels, and the stored ones may not be.
    let window = turn.stored_window(window, source).rescaled(turn.turn(source), header.size);
    let steps = Steps { header, wanted, need: Need { window, size: turn.turn(placed.size) }, threads };
    catch_panic(Code::DecodeFailed, || {
        decode::each_frame(bytes, header, steps.need, threads, &mut |raw| visit(steps.run(raw)?))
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

    fn convert_colour(&self, raw: RawFrame) -> Result<(Picture, Option<Vec<u8>>)> {
        let space = raw.colour.as_ref().unwrap_or(&self.header.colour);
        colour::normalise(raw.samples, space, self.wanted.exact_colour)
    }

    fn crop_and_resize(&self, picture: Picture, window: Window) -> Picture {
        Picture::cut(Cow::Owned(picture), window, self.need.size, self.threads)
    }

    fn turn_upright(&self, picture: Picture) -> Picture {
        self.header.orientation.apply(picture)
    }

    fn lay_on_background(&self, picture: Picture, profile: Option<&[u8]>) -> Result<Picture> {
        self.wanted.layout.place(picture, profile)
    }
}
