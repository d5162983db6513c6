//! Folds the first extract, resizing, turns and a crop into one window and one turn, so that no pixel is resampled twice.

use trimsail_base::Result;

use super::input::Opened;
use super::request::{Anchor, Edit, Resize};
use crate::geometry::{Rect, Window};
use crate::orient::Orientation;
use crate::shape::shrunk;
use crate::{Fit, Format, Shape, Size};

pub(super) struct Framing {
    /// The part of the unturned source that is shown.
    pub window: Window,
    /// Its size before it is turned.
    pub size: Size,
    pub turn: Orientation,
    /// What is then left to pad it to, or to choose a crop of by its pixels.
    pub frame: Size,
    /// Whether sharp would resample, beyond what its decoder does.
    pub resamples: bool,
    /// How many of the source's pixels lie behind one of the result's.
    pub shrinkage: f64,
}

/// The flips and right-angled turns of an edit, by whether they come before resizing.
#[derive(Clone, Copy)]
pub(super) struct Turns {
    pub before: Orientation,
    pub after: Orientation,
    /// EXIF's quarter turn is still to come, so the asked width is the source's height.
    swaps_sides: bool,
    /// Something that the caller asked for comes before.
    is_turned_first: bool,
}

impl Turns {
    pub fn new(opened: &Opened<'_>, edit: &Edit) -> Self {
        let upright = Orientation::default();
        let mut asked = upright;
        for (is_asked, top_to_bottom) in [(edit.flip, true), (edit.flop, false)] {
            asked = if is_asked { asked.then_mirror(top_to_bottom) } else { asked };
        }
        let degrees = edit.rotate.map_or(0.0, |rotate| rotate.degrees);
        if degrees % 90.0 == 0.0 {
            asked = (0..(-degrees / 90.0).rem_euclid(4.0) as u8).fold(asked, |turn, _| turn.then_turn_anticlockwise());
        }
        let (built_in, automatic) = (opened.built_in_turn(), opened.automatic_turn());
        let turns_first = edit.turns_first && (degrees % 360.0 != 0.0 || edit.flip || edit.flop);
        let orients_first = edit.orients_first && automatic != upright;
        let (before, after) = match (turns_first, orients_first) {
            (true, _) => (automatic.then(asked), upright),
            (false, true) => (automatic, asked),
            (false, false) => (upright, automatic.then(asked)),
        };
        let is_turned_first = turns_first || orients_first;
        let swaps_sides = !is_turned_first && automatic.swaps_sides();
        Self { before: built_in.then(before), after, swaps_sides, is_turned_first }
    }

    /// For a source that has had its first turn.
    pub fn without_first(self) -> Self {
        Self { before: Orientation::default(), ..self }
    }
}

impl Framing {
    /// For a source of `stored` pixels, which is still to be given both `turns`.
    pub fn new(stored: Size, turns: Turns, opened: &Opened<'_>, edit: &Edit) -> Result<Self> {
        let source = turns.before.turn(stored);
        let area = edit.extract_before.map_or(Ok(Rect::whole(source)), |region| region.inside(source))?;
        let asked = edit.resize;
        let resize =
            if turns.swaps_sides { Resize { width: asked.height, height: asked.width, ..asked } } else { asked };
        let is_untouched =
            !turns.is_turned_first && edit.gamma.is_none() && edit.trim.is_none() && edit.extract_before.is_none();
        let loaded = if is_untouched { resize.loaded_size(area.size, opened) } else { area.size };
        let [across, down] = resize.shrinkage(loaded);
        let height = match opened.frames() {
            1 => shrunk(loaded.height.into(), down),
            _ => (f64::from(loaded.height) / down).round_ties_even() as u32,
        };
        let scaled = turns.after.turn(Size::new(shrunk(loaded.width.into(), across), height));

        let wanted = Size::new(asked.width.unwrap_or(scaled.width), asked.height.unwrap_or(scaled.height));
        let frame = match asked.fit {
            Fit::Cover => Size::new(wanted.width.min(scaled.width), wanted.height.min(scaled.height)),
            Fit::Contain => Size::new(wanted.width.max(scaled.width), wanted.height.max(scaled.height)),
            _ => scaled,
        };
        let is_crop_known = asked.fit == Fit::Cover && !matches!(asked.position, Anchor::Entropy | Anchor::Attention);
        let kept = if is_crop_known { asked.position.place(frame, scaled) } else { Rect::whole(scaled) };

        let in_area = turns.after.stored_window(kept.into(), scaled).rescaled(turns.after.turn(scaled), area.size);
        let in_source =
            Window { left: in_area.left + f64::from(area.left), top: in_area.top + f64::from(area.top), ..in_area };
        let turn = turns.before.then(turns.after);
        Ok(Self {
            window: turns.before.stored_window(in_source, source),
            size: turn.turn(kept.size),
            turn,
            frame,
            resamples: [across, down] != [1.0; 2],
            shrinkage: (area.size.pixels() as f64 / scaled.pixels() as f64).sqrt(),
        })
    }
}

impl Resize {
    /// By how much a picture of `size` is shrunk, across and down. No side goes below one pixel.
    fn shrinkage(&self, size: Size) -> [f64; 2] {
        let (width, height) = (f64::from(size.width), f64::from(size.height));
        let shape = Shape { width: self.width, height: self.height, fit: self.fit, ..Shape::default() };
        let [across, down] = shape.shrinkage(width, height).map(|shrinkage| match self {
            Self { without_reduction: true, .. } => shrinkage.min(1.0),
            Self { without_enlargement: true, .. } => shrinkage.max(1.0),
            _ => shrinkage,
        });
        [across.min(width), down.min(height)]
    }

    /// The size at which sharp's decoder would give a source of `size`. Its rounding can move the result by a pixel.
    fn loaded_size(&self, size: Size, opened: &Opened<'_>) -> Size {
        let [across, down] = self.shrinkage(size);
        let shrinkage = across.min(down);
        let scaled = |round: fn(f64) -> f64| {
            let side = |side: f64| round(side * shrinkage.recip()).max(1.0) as u32;
            Size::new(side(opened.exact_size.0), side(opened.exact_size.1))
        };
        match opened.format() {
            Some(Format::Jpeg) => {
                let margin = if self.is_quick() { 1.0 } else { 2.0 };
                let factor = [8, 4, 2].into_iter().find(|&factor| shrinkage >= margin * f64::from(factor)).unwrap_or(1);
                let factor = if factor > 1 && shrinkage as u32 == factor { factor / 2 } else { factor };
                Size::new(size.width / factor, size.height / factor)
            }
            Some(Format::Webp) if self.is_quick() && shrinkage > 1.0 => scaled(f64::round_ties_even),
            Some(Format::Svg) => scaled(f64::round),
            _ => size,
        }
    }
}
