//! The attributes in which the pages' copies of one part differ, such as the class of the current link.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::dom::Element;
use crate::naming::key;
use crate::relink::page_key;

/// Marks an element that has states. `runtime/php/parts.php` applies them and removes it.
pub const SPOT: &str = "data-trimsail-spot";

/// For each spot and attribute, the part's value and this page's.
pub type States = BTreeMap<String, BTreeMap<String, [Option<String>; 2]>>;

/// Makes one part of `copies`, which have the same elements, and gives the states of each copy.
pub fn merge(slug: &str, copies: &[Element]) -> (Element, Vec<States>) {
    let mut walks: Vec<_> = copies.iter().map(Element::descendants).collect();
    let mut states = vec![States::new(); copies.len()];
    let mut repeats = HashMap::new();
    let mut part = copies[0].clone();
    part.each_mut(&mut |element| {
        let twins: Vec<_> = walks.iter_mut().filter_map(Iterator::next).collect();
        if twins.iter().all(|twin| twin.attributes == element.attributes) {
            return;
        }
        // A part that the owner edited outlives this version of the theme, so a spot is named by what it says.
        let likeness = format!("{}\n{}", element.name, element.text().chars().take(40).collect::<String>());
        let number = repeats.entry(likeness.clone()).and_modify(|number| *number += 1).or_insert(0);
        let spot = key(slug, &format!("{likeness}\n{number}"))[..8].to_owned();
        let names: BTreeSet<_> = twins.iter().flat_map(|twin| &twin.attributes).map(|(name, _)| name).collect();
        for name in names {
            let usual = usual_value(twins.iter().map(|twin| twin.get(name)));
            match usual {
                Some(value) => element.set(name, value),
                None => element.remove(name),
            }
            for (twin, states) in twins.iter().zip(&mut states).filter(|(twin, _)| twin.get(name) != usual) {
                let change = [usual, twin.get(name)].map(|value| value.map(str::to_owned));
                states.entry(spot.clone()).or_default().insert(name.clone(), change);
                element.set(SPOT, &spot);
            }
        }
    });
    (part, states)
}

/// The value for a new page: a link that works from anywhere, or else the most frequent, or else the shortest.
fn usual_value<'a>(values: impl Iterator<Item = Option<&'a str>>) -> Option<&'a str> {
    let mut counts = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_insert(0) += 1;
    }
    let rank = |&(value, count): &(Option<&str>, usize)| {
        (value.and_then(page_key).is_some(), count, std::cmp::Reverse(value.map(str::len)))
    };
    counts.into_iter().max_by_key(rank)?.0
}

/// Makes `element` what it is on the page that has `states`.
pub fn apply(element: &mut Element, states: &States) {
    element.each_mut(&mut |element| {
        let Some(changes) = element.get(SPOT).and_then(|spot| states.get(spot)) else { return };
        for (name, [_, value]) in changes {
            match value {
                Some(value) => element.set(name, value),
                None => element.remove(name),
            }
        }
    });
}
