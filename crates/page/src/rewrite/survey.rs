//! Loads a page on a series of screens, and notes where and how large each image is drawn.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use trimsail_base::{Code, Error, Result};
use trimsail_web::{Deadline, Requested, Tab, Url, Viewport};

use super::Scripts;
use crate::measure::{PATIENCE, QUIET, SCRIPT, SWEEP};
use crate::{Kind, View};

/// Images past this many on one page are treated as unmeasured.
const MOST_USES: usize = 20_000;
const SMALL_PHONE: u32 = 360;
const MOST_BREAKPOINTS: usize = 8;
/// Besides the phone and the desktop, a rewritten page is compared at these widths of the sweep.
const CHECKED: [u32; 2] = [1920, 767];

/// How many screens to measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// A phone and a desktop.
    Baseline,
    /// Also a tablet and a wide screen.
    Check,
    /// Also the common widths, and both sides of the page's own breakpoints.
    Sweep,
}

/// What a browser saw. URLs of the site itself are given from its root on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    /// The phone, the desktop, and then any others.
    pub(super) screens: Vec<Screen>,
    pub(super) styling: String,
    /// Each file that the page asked for.
    pub requested: BTreeSet<String>,
    /// The bytes of each image that a visitor who scrolls to the end loads, on the phone and on the desktop.
    pub(super) loaded: [BTreeMap<String, u64>; 2],
    /// The images that the server did not have.
    pub(super) missing: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Screen {
    pub viewport: u32,
    pub pixel_ratio: f64,
    pub area: f64,
    /// Of the whole page.
    pub height: f64,
    pub text_area: f64,
    pub has_canvas: bool,
    pub uses: Vec<ImageUse>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ImageUse {
    pub kind: Kind,
    pub src: String,
    /// Which of the HTML's `<img>` tags made the element. A script made it if none did.
    pub tag: Option<usize>,
    pub lineage: String,
    /// If it is hidden on a guarded page, this is how it would be drawn once shown.
    pub view: View,
    pub is_hidden: bool,
    /// How much of the first screen it paints.
    pub area: f64,
    /// The scale of its transforms.
    pub zoom: f64,
    /// How many times larger the page's CSS makes it in some state, such as under the pointer.
    pub growth: f64,
    pub natural: (u32, u32),
    /// Its size, its parent's size, and its position.
    pub frames: [[f64; 2]; 3],
    /// A digest of its styles and of those of the next element.
    pub looks: String,
    /// A rule for some state reaches it through its parent or a sibling.
    pub needs_neighbours: bool,
}

/// How one page is to be surveyed.
#[derive(Clone, Copy, Debug)]
pub struct Visitor {
    pub depth: Depth,
    pub scripts: Scripts,
    /// Note what a `<picture>` around an image could change.
    pub notes_looks: bool,
}

impl Visitor {
    pub fn survey(self, tab: &mut Tab<'_>, url: &Url, deadline: &Deadline) -> Result<Survey> {
        let mut visit = Visit { visitor: self, tab, url, deadline, survey: Survey::default() };
        for (screen, viewport) in [Viewport::PHONE, Viewport::DESKTOP].into_iter().enumerate() {
            visit.load(viewport)?;
            visit.note_weights(screen);
            visit.describe(viewport.width, self.depth != Depth::Check)?;
            visit.note_requests()?;
        }
        let widths = match self.depth {
            Depth::Baseline => Vec::new(),
            Depth::Check => CHECKED.to_vec(),
            Depth::Sweep => sweep(visit.tab.evaluate("trimsail.breakpoints()", deadline)?),
        };
        for width in widths {
            let height = if width <= Viewport::PHONE.width { Viewport::PHONE.height } else { Viewport::DESKTOP.height };
            visit.tab.resize(Viewport { width, height, ..Viewport::DESKTOP }, deadline)?;
            visit.describe(width, false)?;
        }
        visit.note_requests()?;
        let styling: String = visit.tab.evaluate("trimsail.styling()", deadline)?;
        Ok(Survey { styling: blake3::hash(styling.as_bytes()).to_hex().to_string(), ..visit.survey })
    }
}

/// Widest first, so that a script which is slow to follow a resize leaves images too large and not too small.
fn sweep(breakpoints: Vec<i64>) -> Vec<u32> {
    let within = breakpoints.into_iter().filter_map(|width| u32::try_from(width).ok());
    let within = within.filter(|width| (SMALL_PHONE..SWEEP[SWEEP.len() - 1]).contains(width));
    let sides = within.take(MOST_BREAKPOINTS).flat_map(|width| [width, width + 1]);
    let widths: BTreeSet<_> = sides.chain(SWEEP).chain([SMALL_PHONE]).collect();
    widths.into_iter().rev().collect()
}

struct Visit<'a, 'browser> {
    visitor: Visitor,
    tab: &'a mut Tab<'browser>,
    url: &'a Url,
    deadline: &'a Deadline,
    survey: Survey,
}

impl Visit<'_, '_> {
    /// Each screen gets a load of its own, since scripts may lay the page out only once.
    fn load(&mut self, viewport: Viewport) -> Result<()> {
        let (tab, deadline) = (&mut *self.tab, self.deadline);
        tab.resize(viewport, deadline)?;
        tab.forget_images(deadline)?;
        tab.navigate(self.url, deadline)?;
        let quiet = if self.visitor.scripts == Scripts::None { Duration::ZERO } else { QUIET };
        // Some pages never come to rest, and are still worth measuring.
        let _ = tab.settle_for(quiet, &deadline.within(PATIENCE));
        let scripts = [SCRIPT, include_str!("../survey.js")].join("\n");
        let path: String = tab.evaluate(&format!("{{{scripts}}} location.pathname"), deadline)?;
        if self.url.join(&path).is_ok_and(|now| now.path() != self.url.path()) {
            return Err(Error::new(Code::FetchFailed, "it sends visitors on to another page"));
        }
        if tab.evaluate("trimsail.loadLazyImages(false)", deadline)? {
            let _ = tab.settle_for(QUIET / 3, &deadline.within(PATIENCE));
        }
        Ok(())
    }

    fn describe(&mut self, width: u32, tries_states: bool) -> Result<()> {
        let settings = json!({
            "width": width,
            "limit": MOST_USES,
            "isGuarded": self.visitor.scripts == Scripts::Guarded,
            "triesStates": tries_states,
            "notesLooks": self.visitor.notes_looks,
        });
        self.survey.screens.push(self.tab.evaluate(&format!("trimsail.describeScreen({settings})"), self.deadline)?);
        Ok(())
    }

    fn short(&self, file: &Requested) -> String {
        file.url.strip_prefix(&self.url.origin().ascii_serialization()).unwrap_or(&file.url).to_owned()
    }

    fn note_weights(&mut self, screen: usize) {
        for file in self.tab.requested().iter().filter(|file| file.is_image) {
            let url = self.short(file);
            if file.is_refused {
                self.survey.missing.insert(url);
            } else if !file.has_failed {
                let bytes = self.survey.loaded[screen].entry(url).or_default();
                *bytes = file.bytes.max(*bytes);
            }
        }
    }

    /// Fails if the page was laid out without styles that visitors get.
    fn note_requests(&mut self) -> Result<()> {
        let requested: Vec<_> = self.tab.requested().iter().map(|file| self.short(file)).collect();
        self.survey.requested.extend(requested);
        let missed = self.tab.requested().iter().find(|file| file.has_failed && may_lay_out(file));
        let Some(missed) = missed.map(|file| self.short(file)) else { return Ok(()) };
        if self.tab.evaluate("trimsail.isStyled()", self.deadline)? {
            return Ok(());
        }
        let hint = if missed.starts_with('/') { "; if the site is served below a path, give it as `base`" } else { "" };
        Err(Error::new(Code::FetchFailed, format!("its styles at {missed} did not load{hint}")))
    }
}

fn may_lay_out(file: &Requested) -> bool {
    let has = |words: &[&str]| words.iter().any(|word| file.url.to_ascii_lowercase().contains(word));
    match file.kind.as_str() {
        "Stylesheet" => !has(&["font", "icon", "typekit"]),
        "Script" => has(&["tailwind", "unocss"]),
        _ => false,
    }
}
