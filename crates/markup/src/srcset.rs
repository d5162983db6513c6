//! The `srcset` attribute, by "parse a srcset attribute" in the HTML standard.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Descriptor {
    Width(u32),
    /// Also stands for no descriptor, which means `1x`.
    Density(f64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Candidate<'a> {
    pub url: &'a str,
    /// Where `url` is in the attribute's value.
    pub range: Range<usize>,
    pub descriptor: Descriptor,
}

/// The candidates that a browser accepts. A URL may hold commas.
pub fn parse(value: &str) -> Vec<Candidate<'_>> {
    let find = |from: usize, wanted: &mut dyn FnMut(u8) -> bool| {
        value.as_bytes()[from..].iter().position(|&byte| wanted(byte)).map_or(value.len(), |found| from + found)
    };
    let mut candidates = Vec::new();
    let mut at = 0;
    loop {
        let start = find(at, &mut |byte| !byte.is_ascii_whitespace() && byte != b',');
        if start == value.len() {
            return candidates;
        }
        let end = find(start, &mut |byte| byte.is_ascii_whitespace());
        let url = value[start..end].trim_end_matches(',');
        at = end;
        // A comma straight after the URL ends the candidate. Otherwise descriptors follow, up to the next comma.
        if url.len() == end - start {
            let mut in_parentheses = false;
            at = find(end, &mut |byte| {
                in_parentheses = byte == b'(' || in_parentheses && byte != b')';
                byte == b',' && !in_parentheses
            });
        }
        if let Some(descriptor) = descriptor(&value[end..at]) {
            candidates.push(Candidate { url, range: start..start + url.len(), descriptor });
        }
    }
}

fn descriptor(text: &str) -> Option<Descriptor> {
    let size = |word: &str, unit| {
        word.strip_suffix(unit).filter(|digits| !digits.starts_with('+'))?.parse::<u32>().ok().filter(|&size| size > 0)
    };
    let density = |word: &str| {
        let number = word.strip_suffix('x').filter(|number| !number.starts_with('+') && !number.ends_with('.'))?;
        number.parse::<f64>().ok().filter(|density| density.is_finite() && *density >= 0.0)
    };
    match text.split_ascii_whitespace().collect::<Vec<_>>()[..] {
        [] => Some(Descriptor::Density(1.0)),
        [word] => size(word, 'w').map(Descriptor::Width).or_else(|| density(word).map(Descriptor::Density)),
        // A height is allowed beside a width, in either order, and is ignored.
        [width, height] | [height, width] if size(height, 'h').is_some() => size(width, 'w').map(Descriptor::Width),
        _ => None,
    }
}
