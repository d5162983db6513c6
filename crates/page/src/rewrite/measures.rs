//! What the surveys say of each image, and how one page's sweep serves others.
//!
//! Every page is seen as a phone and as a desktop. An image's *slot* is a hash of the page's stylesheets and scripts,
//! the image's ancestors, its shape, and its box on those two screens. Images in one slot are laid out by the same
//! rules with the same result, so one sweep over the other widths, and one check of the rewrite, serves them all.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use trimsail_web::Url;

use super::survey::{Screen, Seen, Survey};
use crate::sizing::Sizing;
use crate::{Kind, View};

/// A side may differ by rounding, which is done to a 64th of a pixel.
const SAME_SIZE: f64 = 0.1;
const SAME_PLACE: f64 = 0.5;
/// Above this width a file's own size limits it on no screen of the sweep.
const WIDEST_SCREEN: u32 = 1920;

type Slot = blake3::Hash;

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
    pub(super) screens: [Vec<Seen>; 2],
    /// How it is drawn in each viewport, on the page that was swept for its slot.
    by_viewport: BTreeMap<u32, Vec<View>>,
    pub(super) phone_viewport: u32,
    /// How many rewrites of its slot were seen to move a page.
    pub(super) setbacks: u8,
}

/// Everything that is known of how one page is drawn.
#[derive(Debug)]
pub struct Measures {
    pub subjects: BTreeMap<Subject, Measure>,
    /// The files of the images that scripts made.
    pub(super) scripted: BTreeSet<Url>,
    /// The phone and the desktop, without their uses.
    pub(super) screens: [Screen; 2],
}

/// The slots of a site that were swept.
#[derive(Default)]
pub struct Sweeps(HashMap<Slot, Swept>);

#[derive(Default)]
struct Swept {
    by_viewport: BTreeMap<u32, Vec<View>>,
    setbacks: u8,
}

impl Subject {
    pub(super) fn tag(&self) -> Option<usize> {
        if let Self::Tag(number) = self { Some(*number) } else { None }
    }
}

impl Seen {
    fn subject(&self, page: &Url) -> Option<Subject> {
        match self.kind {
            Kind::Background => super::locate(page, &self.src).map(Subject::Background),
            _ => self.tag.map(Subject::Tag),
        }
    }

    /// How large it shows, transforms included.
    fn shown(&self) -> View {
        let zoomed = |side: Option<f64>| side.map(|side| if self.zoom > 1.02 { side * self.zoom } else { side });
        let View { rendered_width, rendered_height, .. } = self.view;
        View { rendered_width: zoomed(rendered_width), rendered_height: zoomed(rendered_height), ..self.view.clone() }
    }

    /// Photos of nearly one shape get the same text.
    fn likeness(&self) -> String {
        let shape = |width: f64, height: f64| (50.0 * width / height.max(1.0)).round();
        let (width, height) = (self.view.rendered_width.unwrap_or(0.0), self.view.rendered_height.unwrap_or(0.0));
        let own = (self.natural.0.min(WIDEST_SCREEN), shape(self.natural.0.into(), self.natural.1.into()));
        format!("{} {width:.0} {} {own:?} {:?}", self.lineage, shape(width, height), self.view.object_fit)
    }
}

impl Screen {
    fn by_subject(&self, page: &Url) -> BTreeMap<Subject, Vec<&Seen>> {
        let mut subjects: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (subject, seen) in self.uses.iter().filter_map(|seen| Some((seen.subject(page)?, seen))) {
            subjects.entry(subject).or_default().push(seen);
        }
        subjects
    }
}

impl Survey {
    fn slots(&self, page: &Url) -> BTreeMap<Subject, Slot> {
        let mut hashers: BTreeMap<_, blake3::Hasher> = BTreeMap::new();
        for (number, screen) in self.screens[..2].iter().enumerate() {
            for (subject, uses) in screen.by_subject(page) {
                let likenesses: Vec<_> = uses.iter().map(|seen| seen.likeness()).collect();
                let text = format!("{} {number} {} {likenesses:?}", self.styling, screen.viewport);
                hashers.entry(subject).or_default().update(text.as_bytes());
            }
        }
        hashers.into_iter().map(|(subject, hasher)| (subject, hasher.finalize())).collect()
    }

    /// The subjects to blame if `other`, a survey of the same page on some of these screens, is laid out differently.
    /// Images that changed size move the rest, so only without those is anything else blamed, and then only if `is_steady`.
    fn differences(&self, other: &Self, page: &Url, is_steady: bool) -> BTreeSet<Subject> {
        let mut blamed = [const { BTreeSet::new() }; 3];
        for (number, now) in other.screens.iter().enumerate() {
            let then = self.screens.get(number).filter(|_| number < 2);
            let Some(then) = then.or(self.screens.iter().rfind(|then| then.viewport == now.viewport)) else { continue };
            let (uses_now, has_grown) = (now.by_subject(page), (now.height - then.height).abs() > SAME_PLACE);
            // Backgrounds have other URLs now, and lay nothing out. They only have to be there still.
            let backgrounds = |screen: &Screen| screen.uses.iter().filter(|seen| seen.kind == Kind::Background).count();
            let has_lost_backgrounds = is_steady && backgrounds(now) < backgrounds(then);
            for (subject, uses) in then.by_subject(page) {
                let pairs = || uses.iter().zip(uses_now.get(&subject).into_iter().flatten());
                let differs = |frame: usize, slack: f64| {
                    pairs()
                        .any(|(a, b)| (0..2).any(|axis| (a.frames[frame][axis] - b.frames[frame][axis]).abs() > slack))
                };
                let faults = match subject {
                    Subject::Background(_) => [has_lost_backgrounds, false, false],
                    Subject::Tag(_) => [
                        differs(0, SAME_SIZE) || pairs().any(|(a, b)| a.natural.0 > 0 && b.natural.0 == 0),
                        is_steady && differs(1, SAME_PLACE),
                        is_steady && (has_grown || differs(2, SAME_PLACE)),
                    ],
                };
                for (blamed, _) in blamed.iter_mut().zip(faults).filter(|(_, is_at_fault)| *is_at_fault) {
                    blamed.insert(subject.clone());
                }
            }
        }
        blamed.into_iter().find(|subjects| !subjects.is_empty()).unwrap_or_default()
    }
}

impl Sweeps {
    /// Whether the page has a slot that no page before it had. If so, it is the one to sweep.
    pub fn claim(&mut self, glance: &Survey, page: &Url) -> bool {
        let known = self.0.len();
        for slot in glance.slots(page).into_values() {
            self.0.entry(slot).or_default();
        }
        self.0.len() > known
    }

    /// Notes the `sweep` of a page that [`Self::claim`] chose.
    pub fn record(&mut self, glance: &Survey, sweep: &Survey, page: &Url) {
        let screens: Vec<_> = sweep.screens.iter().map(|screen| (screen.viewport, screen.by_subject(page))).collect();
        for (subject, slot) in glance.slots(page) {
            let swept = self.0.entry(slot).or_default();
            if swept.by_viewport.is_empty() {
                for (viewport, subjects) in &screens {
                    let views = subjects.get(&subject).into_iter().flatten().map(|seen| seen.shown());
                    swept.by_viewport.entry(*viewport).or_default().extend(views);
                }
            }
        }
    }

    /// The slots that are to blame if the `rewritten` page is laid out unlike its sweep. With no survey, the page
    /// did not load, and all its slots are.
    pub fn moved(&self, glance: &Survey, sweep: &Survey, rewritten: Option<&Survey>, page: &Url) -> Vec<Slot> {
        // A carousel, say, is somewhere else on each visit.
        let is_steady = sweep.differences(glance, page, true).is_empty();
        let moved = rewritten.map(|rewritten| sweep.differences(rewritten, page, is_steady));
        let is_blamed = |subject: &Subject| moved.as_ref().is_none_or(|moved| moved.contains(subject));
        glance.slots(page).into_iter().filter(|(subject, _)| is_blamed(subject)).map(|(_, slot)| slot).collect()
    }

    /// From now on these slots are rewritten one step more cautiously, on every page.
    pub fn set_back(&mut self, slots: Vec<Slot>) {
        for slot in HashSet::<Slot>::from_iter(slots) {
            self.0.entry(slot).or_default().setbacks += 1;
        }
    }

    pub fn measures(&self, glance: &Survey, page: &Url) -> Measures {
        let mut subjects: BTreeMap<_, Measure> = BTreeMap::new();
        for (subject, slot) in glance.slots(page) {
            let measure = subjects.entry(subject).or_default();
            measure.phone_viewport = glance.screens[0].viewport;
            if let Some(Swept { by_viewport, setbacks }) = self.0.get(&slot) {
                (measure.by_viewport, measure.setbacks) = (by_viewport.clone(), *setbacks);
            }
        }
        let mut scripted = BTreeSet::new();
        for (number, screen) in glance.screens[..2].iter().enumerate() {
            for seen in &screen.uses {
                match seen.subject(page).and_then(|subject| subjects.get_mut(&subject)) {
                    Some(measure) => measure.screens[number].push(seen.clone()),
                    None => scripted.extend(super::locate(page, &seen.src).filter(|_| seen.kind == Kind::Img)),
                }
            }
        }
        let screens = [0, 1].map(|number| Screen { uses: Vec::new(), ..glance.screens[number] });
        Measures { subjects, scripted, screens }
    }
}

impl Measures {
    /// Whether a screen showed neither text nor an image.
    pub(super) fn starts_blank(&self) -> bool {
        let paints =
            |screen: usize| self.subjects.values().flat_map(|it| &it.screens[screen]).any(|seen| seen.area > 0.0);
        (0..2).any(|screen| self.screens[screen].text_area == 0.0 && !paints(screen))
    }
}

impl Measure {
    /// Adds the uses of the same file on another page.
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
        self.setbacks = self.setbacks.max(other.setbacks);
    }

    pub(super) fn uses(&self) -> impl Iterator<Item = &Seen> {
        self.screens.iter().flatten()
    }

    pub(super) fn is_below_the_fold(&self) -> bool {
        self.uses().all(|seen| seen.view.in_viewport == Some(false))
    }

    /// Whether it is on the first screen in every measured viewport of this range, of which there is at least one.
    pub(super) fn is_on_first_screen(&self, viewports: std::ops::RangeInclusive<u32>) -> bool {
        let mut screens = self.by_viewport.range(viewports).peekable();
        screens.peek().is_some() && screens.all(|(_, views)| views.iter().any(|view| view.in_viewport == Some(true)))
    }

    /// How a file of this size is drawn, if a smaller one would do as well.
    pub(super) fn sizing(&self, size: (u32, u32)) -> Option<Sizing> {
        if self.setbacks > 0 || !self.by_viewport.values().flatten().all(View::is_scaled) {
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
