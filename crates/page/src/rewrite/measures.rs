//! What the surveys say of each image, and how one page's sweep serves others.
//!
//! Every page is seen as a phone and as a desktop. An image's *slot* is a hash of the page's stylesheets and scripts,
//! the image's ancestors, its shape, and its box on those two screens. Images in one slot are laid out by the same
//! rules with the same result, so one sweep over the other widths, and one check of the rewrite, serves them all.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use trimsail_web::Url;

use super::reference::locate;
use super::survey::{ImageUse, Screen, Survey};
use super::{Format, Loaded, Scripts};
use crate::sizing::Sizing;
use crate::{Kind, View};

/// Above this width a file's own size limits it on no screen of the sweep.
const WIDEST_SCREEN: u32 = 1920;

/// A picture that grows more than this under the pointer is meant to be looked at closely, at a size that may follow
/// the window's.
pub(crate) const MOST_GROWTH: f64 = 1.3;

/// How far an image may be changed. Each rewrite that is seen to move a page takes its slot one step down this list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rewrite {
    /// In a `<picture>` that offers AVIF.
    #[default]
    Wrapped,
    Resized,
    SameSize,
    None,
}

pub type Slot = blake3::Hash;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// The HTML's `<img>` of this number, and any copies that scripts made of it.
    Tag(usize),
    /// Every background that shows this file.
    Background(Url),
}

/// One subject on one page.
#[derive(Clone, Debug, Default)]
pub struct Measure {
    /// On the phone and on the desktop.
    pub(super) screens: [Vec<ImageUse>; 2],
    /// How it is drawn in each viewport, on the page that was swept for its slot.
    by_viewport: BTreeMap<u32, Vec<View>>,
    pub(super) phone_viewport: u32,
    pub(super) rewrite: Rewrite,
    /// A visitor may see it at any size, with no guard to fetch a larger file.
    pub(super) is_unbounded: bool,
}

/// Everything that is known of how one page is drawn.
#[derive(Debug)]
pub struct Measures {
    pub subjects: BTreeMap<Subject, Measure>,
    /// The files of the images that scripts made.
    scripted: BTreeSet<Url>,
    pub loaded: [Loaded; 2],
    /// The phone and the desktop, without their uses.
    pub(super) screens: [Screen; 2],
}

/// The slots of a site that were swept.
pub struct Sweeps {
    slots: HashMap<Slot, Swept>,
    format: Format,
}

#[derive(Default)]
struct Swept {
    by_viewport: BTreeMap<u32, Vec<View>>,
    downgrades: usize,
}

impl Subject {
    pub(super) fn tag(&self) -> Option<usize> {
        if let Self::Tag(number) = self { Some(*number) } else { None }
    }
}

impl ImageUse {
    fn subject(&self, page: &Url) -> Option<Subject> {
        match self.kind {
            Kind::Background => locate(page, &self.src).map(Subject::Background),
            _ => self.tag.map(Subject::Tag),
        }
    }

    /// How large it shows, transforms included, once it has grown by `growth`.
    fn shown(&self, growth: f64) -> View {
        let zoom = self.zoom.max(1.0) * growth;
        let zoomed = |side: Option<f64>| side.map(|side| if zoom > 1.02 { side * zoom } else { side });
        let View { rendered_width, rendered_height, .. } = self.view;
        View { rendered_width: zoomed(rendered_width), rendered_height: zoomed(rendered_height), ..self.view.clone() }
    }

    /// Photos of nearly one shape get the same text.
    fn signature(&self) -> String {
        let shape = |width: f64, height: f64| (50.0 * width / height.max(1.0)).round();
        let (width, height) = (self.view.rendered_width.unwrap_or(0.0), self.view.rendered_height.unwrap_or(0.0));
        let own = (self.natural.0.min(WIDEST_SCREEN), shape(self.natural.0.into(), self.natural.1.into()));
        format!(
            "{} {width:.0} {} {own:?} {:?} {:.2}",
            self.lineage,
            shape(width, height),
            self.view.object_fit,
            self.growth
        )
    }
}

impl Screen {
    pub(super) fn by_subject(&self, page: &Url) -> BTreeMap<Subject, Vec<&ImageUse>> {
        let mut subjects: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (subject, seen) in self.uses.iter().filter_map(|seen| Some((seen.subject(page)?, seen))) {
            subjects.entry(subject).or_default().push(seen);
        }
        subjects
    }
}

impl Survey {
    pub fn slots(&self, page: &Url) -> BTreeMap<Subject, Slot> {
        let mut hashers: BTreeMap<_, blake3::Hasher> = BTreeMap::new();
        for (number, screen) in self.screens[..2].iter().enumerate() {
            for (subject, uses) in screen.by_subject(page) {
                let signatures: Vec<_> = uses.iter().map(|seen| seen.signature()).collect();
                let text = format!("{} {number} {} {signatures:?}", self.styling, screen.viewport);
                hashers.entry(subject).or_default().update(text.as_bytes());
            }
        }
        hashers.into_iter().map(|(subject, hasher)| (subject, hasher.finalize())).collect()
    }
}

impl Sweeps {
    pub fn new(format: Format) -> Self {
        Self { slots: HashMap::new(), format }
    }

    /// Whether the page has a slot that no page before it had. If so, it is the one to sweep.
    pub fn claim(&mut self, baseline: &Survey, page: &Url) -> bool {
        let known = self.slots.len();
        for slot in baseline.slots(page).into_values() {
            self.slots.entry(slot).or_default();
        }
        self.slots.len() > known
    }

    /// Notes the `sweep` of a page that [`Self::claim`] chose.
    pub fn record(&mut self, baseline: &Survey, sweep: &Survey, page: &Url) {
        let screens: Vec<_> = sweep.screens.iter().map(|screen| (screen.viewport, screen.by_subject(page))).collect();
        for (subject, slot) in baseline.slots(page) {
            let swept = self.slots.entry(slot).or_default();
            if swept.by_viewport.is_empty() {
                let uses = screens.iter().filter_map(|(_, subjects)| subjects.get(&subject)).flatten();
                let growth = uses.map(|seen| seen.growth).fold(1.0, f64::max).min(MOST_GROWTH);
                for (viewport, subjects) in &screens {
                    let views = subjects.get(&subject).into_iter().flatten().map(|seen| seen.shown(growth));
                    swept.by_viewport.entry(*viewport).or_default().extend(views);
                }
            }
        }
    }

    /// From now on these slots are rewritten one step more cautiously, on every page.
    pub fn downgrade(&mut self, slots: &HashSet<Slot>) {
        for slot in slots {
            self.slots.entry(*slot).or_default().downgrades += 1;
        }
    }

    pub(super) fn rewrite_of(&self, slot: &Slot) -> Rewrite {
        let steps = [Rewrite::Wrapped, Rewrite::Resized, Rewrite::SameSize, Rewrite::None];
        let downgrades = self.slots.get(slot).map_or(0, |swept| swept.downgrades);
        *steps.get(usize::from(self.format != Format::Avif) + downgrades).unwrap_or(&Rewrite::None)
    }

    pub fn measures(&self, baseline: &Survey, page: &Url, scripts: Scripts) -> Measures {
        let mut subjects: BTreeMap<_, Measure> = BTreeMap::new();
        for (subject, slot) in baseline.slots(page) {
            let measure = subjects.entry(subject).or_default();
            measure.phone_viewport = baseline.screens[0].viewport;
            measure.by_viewport = self.slots.get(&slot).map(|swept| swept.by_viewport.clone()).unwrap_or_default();
            measure.rewrite = self.rewrite_of(&slot);
        }
        let mut scripted = BTreeSet::new();
        for (number, screen) in baseline.screens[..2].iter().enumerate() {
            for seen in &screen.uses {
                match seen.subject(page).and_then(|subject| subjects.get_mut(&subject)) {
                    Some(measure) => measure.screens[number].push(seen.clone()),
                    None if seen.kind == Kind::Img => scripted.extend(locate(page, &seen.src)),
                    None => {}
                }
            }
        }
        // What a script draws on a canvas stays as it was drawn.
        let has_canvas = scripts != Scripts::None && baseline.screens[..2].iter().any(|screen| screen.has_canvas);
        for measure in subjects.values_mut() {
            let grows = measure.uses().any(|seen| seen.growth > MOST_GROWTH);
            measure.is_unbounded = grows || has_canvas || scripts == Scripts::Unguarded;
        }
        let screens = [0, 1].map(|number| Screen { uses: Vec::new(), ..baseline.screens[number] });
        Measures { subjects, scripted, loaded: baseline.loaded(page), screens }
    }
}

impl Measures {
    /// The files of its backgrounds and of the images that scripts made.
    pub(super) fn drawn(&self) -> impl Iterator<Item = &Url> {
        let backgrounds = self.subjects.keys().filter_map(|subject| match subject {
            Subject::Background(url) => Some(url),
            Subject::Tag(_) => None,
        });
        backgrounds.chain(&self.scripted)
    }

    /// Whether a screen showed neither text nor an image.
    pub(super) fn starts_blank(&self) -> bool {
        let paints =
            |screen: usize| self.subjects.values().flat_map(|it| &it.screens[screen]).any(|seen| seen.area > 0.0);
        (0..2).any(|screen| self.screens[screen].text_area == 0.0 && !paints(screen))
    }
}

impl Measure {
    /// Adds the uses of the same file elsewhere.
    pub fn join(&mut self, other: &Self) {
        for (viewport, views) in &other.by_viewport {
            let known = self.by_viewport.entry(*viewport).or_default();
            for view in views {
                if !known.contains(view) {
                    known.push(view.clone());
                }
            }
        }
        self.phone_viewport = self.phone_viewport.max(other.phone_viewport);
        self.rewrite = self.rewrite.max(other.rewrite);
        self.is_unbounded |= other.is_unbounded;
    }

    pub(super) fn uses(&self) -> impl Iterator<Item = &ImageUse> {
        self.screens.iter().flatten()
    }

    /// Whether it starts off screen wherever it shows. What only a script will show, such as a slide, does not.
    pub(super) fn is_below_the_fold(&self) -> bool {
        let is_below = |seen: &ImageUse| seen.view.in_viewport == Some(false);
        self.uses().any(is_below) && self.uses().all(|seen| is_below(seen) || seen.is_hidden)
    }

    pub(super) fn is_hidden_on(&self, screen: usize) -> bool {
        self.screens[screen].iter().all(|seen| seen.is_hidden)
    }

    /// Whether it is on the first screen in every measured viewport of this range, of which there is at least one.
    pub(super) fn is_on_first_screen(&self, viewports: std::ops::RangeInclusive<u32>) -> bool {
        let mut screens = self.by_viewport.range(viewports).peekable();
        screens.peek().is_some() && screens.all(|(_, views)| views.iter().any(|view| view.in_viewport == Some(true)))
    }

    /// How a file of this size is drawn, if a smaller one would do as well.
    pub(super) fn sizing(&self, size: (u32, u32)) -> Option<Sizing> {
        if self.rewrite > Rewrite::Resized
            || self.is_unbounded
            || !self.by_viewport.values().flatten().all(View::is_scaled)
        {
            return None;
        }
        let widest = |views: &[View]| views.iter().filter_map(|view| view.drawn_width(size)).reduce(f64::max);
        let largest = self.by_viewport.values().filter_map(|views| widest(views)).reduce(f64::max)?;
        let mut slots = Vec::new();
        let mut before = None;
        for (&viewport, views) in &self.by_viewport {
            // Where it is hidden, a click may yet show it.
            let drawn = widest(views).unwrap_or(largest);
            // A slot stands for every viewport down to the one before, and a grid may gain a column on the way.
            let on_the_way = before.filter(|&(narrower, _)| narrower + 1 < viewport).map_or(0.0, |(_, drawn)| drawn);
            slots.push((viewport, View { rendered_width: Some(drawn.max(on_the_way)), ..View::default() }));
            before = Some((viewport, drawn));
        }
        Some(Sizing::new(size, &[], &slots))
    }
}
