//! The steps from a file's bytes to upright pictures, in order.

use serde::{Deserialize, Serialize};
use trimsail_base::{Code, Result, catch_panic};

use crate::decode::{self, Header, RawFrame, Visit};
use crate::{Picture, Size, Threads, colour};

/// What the steps should make of each frame.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Wanted {
    /// The upright size.
    pub size: Size,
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
    let steps = Steps { header, wanted, threads };
    catch_panic(Code::DecodeFailed, || {
        decode::each_frame(bytes, header, steps.stored_size(), threads, &mut |raw| visit(steps.run(raw)?))
    })
}

struct Steps<'a> {
    header: &'a Header,
    wanted: Wanted,
    threads: Threads,
}

impl Steps<'_> {
    /// The list of steps. One that drops pixels belongs before `resize`, and a filter after `turn_upright`, so that
    /// each has the fewest pixels to work on.
    fn run(&self, raw: RawFrame) -> Result<Frame> {
        let (reduction, delay_ms) = (raw.reduction, raw.delay_ms);
        let (picture, profile) = self.convert_colour(raw)?;
        let picture = self.resize(picture, reduction);
        let picture = self.turn_upright(picture);
        Ok(Frame { picture, profile, delay_ms })
    }

    fn convert_colour(&self, raw: RawFrame) -> Result<(Picture, Option<Vec<u8>>)> {
        let space = raw.colour.as_ref().unwrap_or(&self.header.colour);
        colour::normalise(raw.samples, space, self.wanted.exact_colour)
    }

    /// The decoder has already shrunk `picture` by `reduction`.
    fn resize(&self, picture: Picture, reduction: f64) -> Picture {
        let (whole, size) = (self.header.size, self.stored_size());
        if picture.size() == size {
            return picture;
        }
        let extent = (f64::from(whole.width) / reduction, f64::from(whole.height) / reduction);
        picture.resized(extent, size, self.threads)
    }

    fn turn_upright(&self, picture: Picture) -> Picture {
        self.header.orientation.apply(picture)
    }

    /// The wanted size, before the picture is turned.
    fn stored_size(&self) -> Size {
        self.header.orientation.turn(self.wanted.size)
    }
}
