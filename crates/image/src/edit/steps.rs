//! The steps of an edit, in order.

use trimsail_base::{Error, Result};

use super::canvas::Canvas;
use super::composite::Layer;
use super::filter::{self, Stretch};
use super::framing::{Framing, Turns};
use super::input::{Opened, Sink};
use super::request::{Anchor, BLACK, Edit, Rotate};
use super::{Additions, extend, rotate};
use crate::geometry::{Rect, Window};
use crate::resize::Filter;
use crate::{Bounds, Context, Fit, Format, Image, Position, Settings, Shape, Size, limits, subject};

/// For each pixel of a frame: the most that an encoder takes. No filter takes more.
const WORKING_BYTES: u64 = 44;

/// What the steps learn, which the caller is told.
#[derive(Default)]
pub(super) struct Findings {
    pub is_premultiplied: bool,
    pub is_greyscale: bool,
    pub trimmed: Option<Rect>,
    /// A crop that was chosen by the pixels, and its middle in the source.
    pub crop: Option<(Rect, [u32; 2])>,
}

pub(super) struct Steps<'a> {
    opened: &'a Opened<'a>,
    edit: &'a Edit,
    context: &'a Context,
    /// Colours stay in the source's profile.
    keeps_values: bool,
    turns: Turns,
    channels: Vec<Canvas>,
    layers: Vec<Layer>,
    /// Taken from the first frame, so that an animation does not flicker.
    stretch: Option<Stretch>,
    frames_done: u32,
    findings: Findings,
}

impl<'a> Steps<'a> {
    pub fn new(opened: &'a Opened<'a>, edit: &'a Edit, keeps_values: bool, context: &'a Context) -> Result<Self> {
        let needs_one_frame = [
            ("Rotate", edit.rotate.is_some_and(|rotate| rotate.degrees % 180.0 != 0.0)),
            ("Trim", edit.trim.is_some()),
            ("Resize strategy", matches!(edit.resize.position, Anchor::Entropy | Anchor::Attention)),
        ];
        if let Some((name, _)) = needs_one_frame.iter().find(|(_, is_asked)| *is_asked && opened.frames() > 1) {
            return Err(Error::invalid_argument(format!("{name} is not supported for multi-page images")));
        }
        let (turns, findings) =
            (Turns::new(opened, edit), Findings { is_greyscale: edit.greyscale, ..Findings::default() });
        Ok(Self {
            opened,
            edit,
            context,
            keeps_values,
            turns,
            channels: Vec::new(),
            layers: Vec::new(),
            stretch: None,
            frames_done: 0,
            findings,
        })
    }

    /// A generous estimate of the bytes that are held at once, with this many finished frames among them.
    pub fn memory(&self, additions: &Additions<'_>, frames_held: u32) -> Result<u64> {
        // Trimming and rotating come before the first extract, so it may not fit the source itself.
        let framed = self.framing(self.opened.size, self.turns).map_or(self.opened.size, |framing| {
            Size::new(framing.frame.width.max(framing.size.width), framing.frame.height.max(framing.size.height))
        });
        let extended = self.edit.extend.map_or(framed, |extend| extend.around(framed));
        if !self.needs_whole_source() {
            // Otherwise it would be refused only after a wait for all the memory there is.
            limits::check_requested(extended, self.opened.frames())?;
        }
        let [decoded, output] = [if self.needs_whole_source() { self.opened.size } else { framed }, extended]
            .map(|size| Bounds::square(limits::MAX_SIDE).fit(size));
        let pixels = |size| self.free_rotation().map_or(size, |rotation| rotate::around(size, rotation)).pixels();
        let mut bytes = self.opened.memory_to_decode(decoded) + 4 * pixels(decoded);
        bytes += WORKING_BYTES * pixels(output) * u64::from(frames_held);
        for input in additions.overlays.iter().map(|overlay| &overlay.input).chain(&additions.channels) {
            let opened = Opened::new(input)?;
            bytes += opened.memory_to_decode(Bounds::square(limits::MAX_SIDE).fit(opened.size));
        }
        Ok(bytes)
    }

    pub fn load(&mut self, additions: &Additions<'_>) -> Result<()> {
        let channels = additions.channels.iter().map(|input| Opened::new(input)?.whole(self.context));
        self.channels = channels.collect::<Result<_>>()?;
        self.layers =
            additions.overlays.iter().map(|overlay| Layer::load(overlay, self.context)).collect::<Result<_>>()?;
        Ok(())
    }

    pub fn each_frame(mut self, sink: Sink) -> Result<Findings> {
        let opened = self.opened;
        let (context, keeps_values) = (self.context, self.keeps_values);
        if self.needs_whole_source() {
            opened.each_frame(
                Window::whole(opened.size),
                opened.size,
                keeps_values,
                context,
                &mut |mut canvas, delay| {
                    let framing = self.prepare_and_resize(&mut canvas)?;
                    sink(self.finish(canvas, &framing)?, delay)
                },
            )?;
        } else {
            let framing = self.framing(opened.size, self.turns)?;
            opened.each_frame(framing.window, framing.size, keeps_values, context, &mut |mut canvas, delay| {
                self.settle_colours(&mut canvas)?;
                sink(self.finish(canvas, &framing)?, delay)
            })?;
        }
        Ok(self.findings)
    }

    /// Otherwise the decoder crops and shrinks, which is much quicker.
    fn needs_whole_source(&self) -> bool {
        let Edit { trim, gamma, resize, turns_first, .. } = self.edit;
        let has_own_kernel = resize.kernel != Filter::Lanczos3 && self.opened.header.format != Format::Svg;
        trim.is_some() || gamma.is_some() || has_own_kernel || (*turns_first && self.free_rotation().is_some())
    }

    fn free_rotation(&self) -> Option<Rotate> {
        self.edit.rotate.filter(|rotate| rotate.degrees % 90.0 != 0.0)
    }

    fn framing(&self, source: Size, turns: Turns) -> Result<Framing> {
        Framing::new(source, turns, self.opened, self.edit)
    }

    /// The steps that must see the source at full size.
    fn prepare_and_resize(&mut self, canvas: &mut Canvas) -> Result<Framing> {
        let (edit, context) = (self.edit, self.context);
        canvas.picture = self.turns.before.apply(canvas.take_picture());
        if let Some(rotation) = self.free_rotation().filter(|_| edit.turns_first) {
            rotate::rotate(canvas, rotation, context)?;
        }
        if let Some(trim) = edit.trim {
            let area = trim.content(canvas)?;
            canvas.crop(area, context);
            self.findings.trimmed = Some(area);
        }
        if edit.gamma.is_some() {
            self.settle_colours(canvas)?;
        }
        let framing = self.framing(canvas.size(), self.turns.without_first())?;
        limits::check_requested(framing.size, self.opened.frames())?;
        if framing.window != Window::whole(canvas.size()) || framing.size != canvas.size() {
            let is_same_scale = framing.window.touched(canvas.size()).size == framing.size;
            let kernel = if is_same_scale { Filter::Lanczos3 } else { edit.resize.kernel };
            canvas.picture = canvas.picture.resampled(kernel, framing.window, framing.size, context.threads);
        }
        if edit.gamma.is_none() {
            self.settle_colours(canvas)?;
        }
        Ok(framing)
    }

    /// sharp does these before it resizes. Apart from gamma they give the same picture after it, from fewer pixels.
    fn settle_colours(&self, canvas: &mut Canvas) -> Result<()> {
        let (edit, context) = (self.edit, self.context);
        if !self.keeps_values {
            canvas.convert_to_srgb()?;
        }
        if let Some(ground) = edit.flatten {
            filter::flatten(canvas, ground, context)?;
        }
        if let Some([before, _]) = edit.gamma {
            filter::raise(canvas, before, context)?;
        }
        if edit.greyscale {
            filter::greyscale(canvas, context)?;
        }
        Ok(())
    }

    fn finish(&mut self, mut canvas: Canvas, framing: &Framing) -> Result<Canvas> {
        let Edit { blur, convolve, sharpen, .. } = self.edit;
        canvas.has_alpha |= !self.layers.is_empty();
        let mixes_pixels = framing.resamples || blur.is_some() || convolve.is_some() || sharpen.is_some();
        self.findings.is_premultiplied |= canvas.has_alpha && mixes_pixels;
        self.shape(&mut canvas, framing)?;
        self.filter(&mut canvas)?;
        for layer in &self.layers {
            layer.draw(&mut canvas, self.frames_done, self.opened.frames(), self.context)?;
        }
        self.adjust_tones(&mut canvas)?;
        self.choose_channels(&mut canvas)?;
        self.frames_done += 1;
        Ok(canvas)
    }

    fn shape(&mut self, canvas: &mut Canvas, framing: &Framing) -> Result<()> {
        let (edit, context) = (self.edit, self.context);
        canvas.picture = framing.turn.apply(canvas.take_picture());
        for other in &self.channels {
            filter::join_channels(canvas, other)?;
        }
        match edit.resize.fit {
            _ if canvas.size() == framing.frame => {}
            Fit::Contain => {
                extend::pad(canvas, framing.frame, edit.resize.position, edit.resize.background.unwrap_or(BLACK))?
            }
            _ => self.crop_to_subject(canvas, framing)?,
        }
        if let Some(rotation) = self.free_rotation().filter(|_| !edit.turns_first) {
            rotate::rotate(canvas, rotation, context)?;
        }
        if let Some(region) = edit.extract_after {
            canvas.crop(region.inside(canvas.size())?, context);
        }
        if let Some(extend) = edit.extend {
            extend.apply(canvas)?;
        }
        Ok(())
    }

    fn crop_to_subject(&mut self, canvas: &mut Canvas, &Framing { frame, shrinkage, .. }: &Framing) -> Result<()> {
        let size = canvas.size();
        let position =
            if self.edit.resize.position == Anchor::Entropy { Position::Entropy } else { Position::Attention };
        let settings = Settings { shape: Shape { position, ..Shape::exactly(frame) }, ..Settings::default() };
        let image = Image::bare(canvas.take_picture());
        let best = subject::layout(&image, size, Window::whole(size), &settings, self.context)?.window;
        canvas.picture = image.picture;

        let middle = [best.left + best.width / 2.0, best.top + best.height / 2.0];
        let start =
            |middle: f64, kept: u32, whole: u32| ((middle - f64::from(kept) / 2.0).round() as u32).min(whole - kept);
        let left = start(middle[0], frame.width, size.width);
        let area = Rect { left, top: start(middle[1], frame.height, size.height), size: frame };
        canvas.crop(area, self.context);
        self.findings.crop = Some((area, middle.map(|place| (place * shrinkage) as u32)));
        Ok(())
    }

    fn filter(&self, canvas: &mut Canvas) -> Result<()> {
        let (edit, context) = (self.edit, self.context);
        if let Some(side) = edit.median {
            filter::median(canvas, side, context)?;
        }
        if let Some(threshold) = edit.threshold {
            threshold.apply(canvas, context)?;
        }
        if let Some(reach) = edit.dilate {
            filter::dilate(canvas, reach, context)?;
        }
        if let Some(reach) = edit.erode {
            filter::erode(canvas, reach, context)?;
        }
        if let Some(blur) = edit.blur {
            blur.apply(canvas, context)?;
        }
        if edit.unflatten {
            filter::unflatten(canvas, context)?;
        }
        if let Some(kernel) = &edit.convolve {
            kernel.apply(canvas, context)?;
        }
        if let Some(matrix) = edit.recomb {
            filter::recombine(canvas, matrix, context)?;
        }
        if let Some(modulate) = edit.modulate {
            modulate.apply(canvas, context)?;
        }
        if let Some(sharpen) = edit.sharpen {
            sharpen.apply(canvas, context)?;
        }
        Ok(())
    }

    fn adjust_tones(&mut self, canvas: &mut Canvas) -> Result<()> {
        let (edit, context) = (self.edit, self.context);
        if let Some([_, after]) = edit.gamma {
            filter::raise(canvas, after.recip(), context)?;
        }
        if let Some(linear) = &edit.linear {
            linear.apply(canvas, context)?;
        }
        if let Some(percentiles) = edit.normalise {
            self.stretch.get_or_insert_with(|| Stretch::measure(canvas, percentiles)).apply(canvas, context)?;
        }
        if let Some(clahe) = edit.clahe {
            clahe.apply(canvas, context)?;
        }
        if let Some(colour) = edit.tint {
            filter::tint(canvas, colour, context)?;
        }
        Ok(())
    }

    fn choose_channels(&self, canvas: &mut Canvas) -> Result<()> {
        let (edit, context) = (self.edit, self.context);
        if edit.remove_alpha {
            filter::remove_alpha(canvas, context)?;
        }
        if let Some(opacity) = edit.ensure_alpha {
            filter::ensure_alpha(canvas, opacity, context)?;
        }
        if edit.grey_output {
            filter::greyscale(canvas, context)?;
        }
        canvas.is_grey = edit.grey_output;
        if let Some(channel) = edit.extract_channel {
            filter::extract_channel(canvas, channel, context)?;
        }
        if let Some(negate) = edit.negate {
            filter::negate(canvas, negate.alpha, context)?;
        }
        Ok(())
    }
}
