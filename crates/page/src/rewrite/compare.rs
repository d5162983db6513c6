//! Compares the layout of a rewritten page with the original's.

use std::collections::{BTreeMap, BTreeSet};

use trimsail_web::Url;

use super::measures::Rewrite;
use super::survey::{ImageUse, Screen};
use super::{Subject, Survey, Sweeps};
use crate::Kind;

/// A side may differ by rounding, which is done to a 64th of a pixel.
const SAME_SIZE: f64 = 0.1;
const SAME_PLACE: f64 = 0.5;

/// How a subject differs between two surveys. The earlier kinds cause the later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Difference {
    /// It has another size, or no longer shows.
    Own,
    Parent,
    Place,
    Looks,
}

impl Sweeps {
    /// The subjects to blame if the `rewritten` page is laid out unlike the `original`. What also differs in `again`,
    /// a second survey of the original, moves by itself, as a carousel does.
    pub fn to_blame(&self, original: &Survey, rewritten: &Survey, again: Option<&Survey>, page: &Url) -> Vec<Subject> {
        let unstable = again.map(|again| differences(original, again, page)).unwrap_or_default();
        let is_steady = unstable.keys().all(|kind| *kind == Difference::Looks);
        let slots = original.slots(page);
        let is_wrapped =
            |subject: &Subject| slots.get(subject).is_some_and(|it| self.rewrite_of(it) == Rewrite::Wrapped);
        for (kind, subjects) in differences(original, rewritten, page) {
            let is_at_fault = |subject: &Subject| match kind {
                Difference::Own => unstable.get(&kind).is_none_or(|unstable| !unstable.contains(subject)),
                Difference::Parent | Difference::Place => is_steady,
                Difference::Looks => is_wrapped(subject),
            };
            let blamed: Vec<_> = subjects.into_iter().filter(is_at_fault).collect();
            if !blamed.is_empty() {
                return blamed;
            }
        }
        Vec::new()
    }
}

/// Over the screens that both surveys have.
fn differences(first: &Survey, second: &Survey, page: &Url) -> BTreeMap<Difference, BTreeSet<Subject>> {
    let mut found: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (number, now) in second.screens.iter().enumerate() {
        let then = match number {
            0 | 1 => first.screens.get(number),
            _ => first.screens[2..].iter().find(|then| then.viewport == now.viewport),
        };
        let Some(then) = then else { continue };
        let (uses_now, has_grown) = (now.by_subject(page), (now.height - then.height).abs() > SAME_PLACE);
        // Backgrounds have other URLs now, and lay nothing out. They only have to be there still.
        let backgrounds = |screen: &Screen| screen.uses.iter().filter(|seen| seen.kind == Kind::Background).count();
        let has_lost_backgrounds = backgrounds(now) < backgrounds(then);
        for (subject, uses) in then.by_subject(page) {
            let kinds: Vec<_> = match subject {
                Subject::Background(_) => has_lost_backgrounds.then_some(Difference::Parent).into_iter().collect(),
                Subject::Tag(_) => {
                    let pairs = uses.iter().zip(uses_now.get(&subject).into_iter().flatten());
                    let kinds = pairs.flat_map(|(then, now)| between(then, now));
                    kinds.chain(has_grown.then_some(Difference::Place)).collect()
                }
            };
            for kind in kinds {
                found.entry(kind).or_default().insert(subject.clone());
            }
        }
    }
    found
}

fn between(then: &ImageUse, now: &ImageUse) -> impl Iterator<Item = Difference> + use<> {
    let differs = |frame: usize, slack: f64| {
        (0..2).any(|axis| (then.frames[frame][axis] - now.frames[frame][axis]).abs() > slack)
    };
    let kinds = [
        (Difference::Own, differs(0, SAME_SIZE) || then.natural.0 > 0 && now.natural.0 == 0),
        (Difference::Parent, differs(1, SAME_PLACE)),
        (Difference::Place, differs(2, SAME_PLACE)),
        (Difference::Looks, then.looks != now.looks),
    ];
    kinds.into_iter().filter(|(_, holds)| *holds).map(|(kind, _)| kind)
}
