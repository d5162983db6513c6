//! GIF, still or animated. Each frame holds only what changed.

use std::borrow::Cow;

use gif::{DisposalMethod, Frame, Repeat};
use trimsail_base::{Cancel, Error, Result};

use super::changes::{changed_area, changes_only};
use super::failed;
use super::png::palette::{self, Indexed};
use super::png::quantise::{Palette, quantise};
use crate::geometry::Rect;
use crate::{Format, Picture, Raster, Size};

type Rgba = Raster<[u8; 4]>;

/// The first row and the step of each pass of an interlaced frame (GIF89a, appendix E).
const PASSES: [(usize, usize); 4] = [(0, 8), (4, 8), (2, 4), (1, 2)];

pub(crate) struct Options {
    pub palette: Palette,
    pub is_interlaced: bool,
    /// How often it plays; 0 is for ever.
    pub plays: u16,
}

struct Started {
    file: gif::Encoder<Vec<u8>>,
    /// The palette that frames may share.
    global: Vec<[u8; 4]>,
}

/// Takes the frames one at a time. A frame is written once the next shows what must become of it.
pub(crate) struct Encoder {
    options: Options,
    cancel: Cancel,
    file: Option<Started>,
    /// What the frames that are written leave on the screen, unless they leave it empty.
    shown: Option<Rgba>,
    waiting: Option<(Rgba, u32)>,
}

impl Encoder {
    pub fn new(options: Options, cancel: &Cancel) -> Self {
        Self { options, cancel: cancel.clone(), file: None, shown: None, waiting: None }
    }

    pub fn push(&mut self, picture: &Picture, delay_ms: u32) -> Result<()> {
        let next = picture.to_rgba().map(|[r, g, b, alpha]| if alpha < 128 { [0; 4] } else { [r, g, b, 255] });
        if let Some((frame, delay)) = self.waiting.take() {
            // Nothing can be drawn that makes a pixel transparent again.
            let must_clear = frame.pixels.iter().zip(&next.pixels).any(|(before, after)| before[3] > after[3]);
            self.write(frame, delay, must_clear)?;
        }
        self.waiting = Some((next, delay_ms));
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        let (frame, delay) = self.waiting.take().expect("an image has a frame");
        self.write(frame, delay, false)?;
        self.file.expect("a frame was written").file.into_inner().map_err(failure)
    }

    fn write(&mut self, frame: Rgba, delay_ms: u32, then_clear: bool) -> Result<()> {
        let (area, Indexed { colours, mut indices }) = self.patch(&frame, then_clear)?;
        let Started { file, global } = match &mut self.file {
            Some(started) => started,
            none => none.insert(start(&frame, &colours, self.options.plays)?),
        };
        let in_global: Option<Vec<_>> = colours.iter().map(|own| global.iter().position(|it| it == own)).collect();
        if let Some(places) = &in_global {
            indices.iter_mut().for_each(|index| *index = places[usize::from(*index)] as u8);
        }
        let used = if in_global.is_some() { &*global } else { &colours };
        let mut coded = Frame {
            delay: ((delay_ms + 5) / 10).try_into().unwrap_or(u16::MAX),
            dispose: if then_clear { DisposalMethod::Background } else { DisposalMethod::Keep },
            transparent: used.iter().position(|colour| colour[3] == 0).map(|index| index as u8),
            left: area.left as u16,
            top: area.top as u16,
            width: area.size.width as u16,
            height: area.size.height as u16,
            interlaced: self.options.is_interlaced,
            palette: in_global.is_none().then(|| table(&colours)),
            buffer: Cow::Owned(indices),
            ..Frame::default()
        };
        if coded.interlaced {
            coded.buffer = interlaced(&coded.buffer, coded.width.into()).into();
        }
        file.write_frame(&coded).map_err(failure)?;
        self.shown = (!then_clear).then_some(frame);
        Ok(())
    }

    /// The part of `frame` to draw. One that is cleared afterwards covers the screen, and has a transparent colour,
    /// since some viewers otherwise clear to an opaque one.
    fn patch(&self, frame: &Rgba, then_clear: bool) -> Result<(Rect, Indexed<4>)> {
        let shown = self.shown.as_ref();
        let area = shown.filter(|_| !then_clear).map_or(Rect::whole(frame.size), |shown| changed_area(shown, frame));
        let whole = frame.crop(area);
        let mut patch = shown.and_then(|shown| changes_only(&shown.crop(area), &whole)).unwrap_or(whole);
        if then_clear {
            patch.append(&Raster::zeroed(Size::new(area.size.width, 1)));
        }
        let exact = palette::exact(&patch.pixels).filter(|own| own.colours.len() <= self.options.palette.most_colours);
        let palette = self.options.palette;
        let mut indexed = match exact {
            Some(exact) => exact,
            None => self.cancel.wait_for(move || quantise(&patch.pixels, area.size.width as usize, palette))?,
        };
        indexed.indices.truncate(area.size.len());
        Ok((area, indexed))
    }
}

fn start(first: &Rgba, colours: &[[u8; 4]], plays: u16) -> Result<Started> {
    let (width, height) = (first.size.width as u16, first.size.height as u16);
    let mut file = gif::Encoder::new(Vec::new(), width, height, &table(colours)).map_err(failure)?;
    // The file counts repeats after the first play.
    match plays {
        0 => file.set_repeat(Repeat::Infinite).map_err(failure)?,
        1 => {}
        plays => file.set_repeat(Repeat::Finite(plays - 1)).map_err(failure)?,
    }
    Ok(Started { file, global: colours.to_vec() })
}

fn table(colours: &[[u8; 4]]) -> Vec<u8> {
    colours.iter().flat_map(|colour| &colour[..3]).copied().collect()
}

fn interlaced(indices: &[u8], width: usize) -> Vec<u8> {
    let pass = |(first, step)| indices.chunks_exact(width).skip(first).step_by(step).flatten();
    PASSES.into_iter().flat_map(pass).copied().collect()
}

fn failure(cause: impl std::fmt::Display) -> Error {
    failed(Format::Gif, cause)
}
