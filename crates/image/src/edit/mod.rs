//! Edits an image as sharp does: the same operations, in the same fixed order, with the same sizes as a result.
//!
//! This is the engine of the Node package. A [`Reading`], an [`Edit`], a [`Placement`] and an [`Output`] are read with
//! serde from the options that it collects. Unlike [`convert`](crate::convert()), nothing is turned, kept or searched
//! for unless it is asked for.
//!
//! ```
//! use serde_json::{from_value, json};
//! use trimsail_image::Context;
//! use trimsail_image::edit::{Additions, Input, Reading, run};
//!
//! let photo = std::fs::read("tests/fixtures/shots/first.jpg")?;
//! let input = Input { file: (&photo).into(), reading: Reading::default() };
//! let edit = from_value(json!({ "resize": { "width": 40, "height": 30 }, "greyscale": true }))?;
//! let output = from_value(json!({ "format": "raw" }))?;
//!
//! let (pixels, info) = run(&input, &Additions::default(), &edit, &output, &Context::default())?;
//! assert_eq!((info.width, info.height, pixels.len()), (40, 30, 1200));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod canvas;
mod composite;
mod create;
mod describe;
mod extend;
mod filter;
mod framing;
mod input;
mod output;
mod request;
mod rotate;
mod statistics;
mod steps;
mod trim;

use trimsail_base::{Code, Result, catch_panic};

pub use self::composite::{Overlay, Placement};
pub use self::describe::{Description, describe};
use self::input::Opened;
pub use self::input::{Input, Reading};
use self::output::Writer;
pub use self::output::{Kind, Output, OutputInfo};
pub use self::request::Edit;
pub use self::statistics::{Statistics, statistics};
use self::steps::Steps;
use crate::Context;

/// The other images that an edit uses.
#[derive(Default)]
pub struct Additions<'a> {
    /// Their channels are added to the image's.
    pub channels: Vec<Input<'a>>,
    /// These are drawn on it.
    pub overlays: Vec<Overlay<'a>>,
}

/// Takes each chosen frame of `input` through `edit`, and encodes the result.
pub fn run(
    input: &Input<'_>,
    additions: &Additions<'_>,
    edit: &Edit,
    output: &Output,
    context: &Context,
) -> Result<(Vec<u8>, OutputInfo)> {
    catch_panic(Code::InternalError, || {
        let mut opened = Opened::new(input)?;
        opened.is_quick = edit.resize.is_quick();
        let mut writer = Writer::new(&opened, output)?;
        let mut steps = Steps::new(&opened, edit, output.keeps_colour_values(), context)?;
        let _room = context.reserve(steps.memory(additions, writer.frames_held())?)?;
        steps.load(additions)?;
        let findings = steps.each_frame(&mut |canvas, delay_ms| writer.push(canvas, delay_ms, context))?;
        writer.finish(findings, context)
    })
}
