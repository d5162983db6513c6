//! Encodes frames as they come, so that an animation's length costs no memory.

use trimsail_base::Result;

use super::options::{Kind, Output};
use super::still::webp_recipe;
use crate::encode::webp::animation as webp;
use crate::encode::{Extras, gif};
use crate::{Context, Picture};

/// Browsers show a frame with a shorter delay for 100 ms, so such delays cannot be added up.
const LEAST_TRUE_DELAY_MS: u32 = 11;
/// The longest that both formats hold.
const LONGEST_DELAY_MS: u32 = 655_350;

enum Encoder {
    Gif(gif::Encoder),
    Webp(webp::Encoder),
}

pub(super) struct Animation {
    encoder: Encoder,
    plays: u16,
    keeps_repeats: bool,
    /// The last frame, which grows longer while the next ones repeat it.
    waiting: (Picture, u32),
}

impl Animation {
    pub fn start(
        first: Picture,
        delay_ms: u32,
        kind: Kind,
        plays: u16,
        output: &Output,
        context: &Context,
    ) -> Result<Self> {
        let encoder = if kind == Kind::Gif {
            let palette = output.gif.colours.into();
            let options = gif::Options { palette, is_interlaced: output.gif.progressive, plays };
            Encoder::Gif(gif::Encoder::new(options, &context.cancel))
        } else {
            Encoder::Webp(webp::Encoder::new(webp_recipe(&first, &output.webp, context)?, true))
        };
        let keeps_repeats = kind == Kind::Gif && output.gif.keep_duplicate_frames;
        Ok(Self { encoder, plays, keeps_repeats, waiting: (first, delay_ms) })
    }

    pub fn push(&mut self, picture: Picture, delay_ms: u32, context: &Context) -> Result<()> {
        let (last, shown_for) = &mut self.waiting;
        let can_add = delay_ms.min(*shown_for) >= LEAST_TRUE_DELAY_MS && delay_ms + *shown_for <= LONGEST_DELAY_MS;
        if can_add && !self.keeps_repeats && *last == picture {
            *shown_for += delay_ms;
            return Ok(());
        }
        self.encode_waiting(context)?;
        self.waiting = (picture, delay_ms);
        Ok(())
    }

    pub fn finish(mut self, extras: &Extras<'_>, context: &Context) -> Result<Vec<u8>> {
        self.encode_waiting(context)?;
        match self.encoder {
            Encoder::Gif(encoder) => encoder.finish(),
            Encoder::Webp(encoder) => Ok(encoder.finish(self.waiting.0.size(), self.plays, extras).bytes),
        }
    }

    fn encode_waiting(&mut self, context: &Context) -> Result<()> {
        let (picture, delay_ms) = &self.waiting;
        match &mut self.encoder {
            Encoder::Gif(encoder) => encoder.push(picture, *delay_ms),
            Encoder::Webp(encoder) => encoder.push(picture, *delay_ms, context),
        }
    }
}
