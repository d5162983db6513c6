//! Finds everything in a text that could mean an image, without knowing the text's language.

use std::ops::Range;

use percent_encoding::percent_decode_str;

use crate::conventions;
use crate::index::{EXTENSIONS, Index, is_plain};
use crate::mention::{Meaning, Mention, Role};
use crate::pattern::{self, Template, is_quote, line_after, line_before};

/// What code calls to list a folder.
const LISTINGS: [&str; 9] =
    ["readdir", "read_dir", "listdir", "scandir", "iterdir", "glob", ".context(", "walk(", "static_files"];
/// How regular expressions take both extensions.
const JPEG_EXPRESSIONS: [&str; 7] = ["jpe?g", "jpe*g", "jp(e)?g", "jp(e?)g", "jp(e*)g", "jp(e|)g", "jp(g|eg)"];
/// A stem is looked for only in strings up to this long.
const LONGEST_STEM: usize = 80;

pub struct Scanner<'a> {
    pub text: &'a str,
    /// The path of the file.
    pub source: &'a str,
    pub index: &'a Index,
}

impl Scanner<'_> {
    /// In the order of the text.
    pub fn mentions(&self) -> Vec<Mention> {
        let (mut mentions, mut done) = (Vec::new(), 0);
        for at in candidates(self.text.as_bytes()) {
            let mention = if at < done { None } else { self.mention_at(at) };
            done = mention.as_ref().map_or(done, |mention| mention.range.end);
            mentions.extend(mention);
        }
        mentions
    }

    fn mention_at(&self, at: usize) -> Option<Mention> {
        let (range, meanings) = match self.text.as_bytes()[at] {
            b'/' => (at..at + 1, vec![self.of_slash(at)?]),
            b'"' | b'\'' | b'`' | b':' | b'-' => (at..at + 1, vec![self.of_value(at)?]),
            _ => {
                let (range, extensions) = self.extension_at(at)?;
                let meanings = extensions.iter().flat_map(|extension| self.of_extension(&range, extension));
                (range.clone(), meanings.collect())
            }
        };
        (!meanings.is_empty()).then_some(Mention { range, meanings, role: Role::Unknown, purpose: None })
    }

    /// The extensions that a whole word at `at` stands for, and how far it goes.
    fn extension_at(&self, at: usize) -> Option<(Range<usize>, &'static [&'static str])> {
        let (before, rest) = self.text.as_bytes().split_at(at);
        if before.last().is_some_and(u8::is_ascii_alphanumeric) {
            return None;
        }
        if let Some(spelling) = JPEG_EXPRESSIONS.iter().find(|spelling| rest.starts_with(spelling.as_bytes())) {
            return Some((at..at + spelling.len(), &["jpg", "jpeg"]));
        }
        let word = &rest[..rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()];
        let known = EXTENSIONS.iter().position(|extension| word.eq_ignore_ascii_case(extension.as_bytes()))?;
        Some((at..at + word.len(), &EXTENSIONS[known..=known]))
    }

    fn of_extension(&self, range: &Range<usize>, extension: &str) -> Vec<Meaning> {
        let (before, after) = (line_before(self.text, range.start), line_after(self.text, range.end));
        let Some(before_dot) = before.strip_suffix('.').or_else(|| before_list(before)) else {
            let is_quoted = before.ends_with(is_quote) && after.starts_with(is_quote);
            let is_alone = is_quoted || before.ends_with(": ") && after.trim().is_empty();
            let alone = is_alone.then(|| Meaning::Extension(extension.to_owned()));
            let listed = is_listed(before, after).then(|| Meaning::Filter(extension.to_owned()));
            return alone.into_iter().chain(listed).collect();
        };
        let is_regex = before_dot.ends_with('\\');
        let before_dot = before_dot.trim_end_matches('\\');
        let template = Template::ending_at(self.text, range.start - before.len() + before_dot.len());
        let mut meanings = self.tails(before_dot, extension, &template);

        // `.png()` calls a method, and `.gif {` selects a class.
        let is_code = after.starts_with(['(', '{']);
        let is_bare = template.is_empty() || is_regex && template.name().is_empty();
        if is_code {
            return meanings;
        }
        let is_filter =
            if is_bare { is_regex || template.opener.is_some_and(is_quote) } else { template.is_any_file() };
        // esbuild's `--loader:.png=file`.
        if is_filter || before_dot.ends_with(':') && after.starts_with('=') {
            meanings.push(Meaning::Filter(extension.to_owned()));
            meanings.extend((is_bare && !is_regex).then(|| Meaning::Extension(extension.to_owned())));
        } else {
            let is_suffix = meanings.is_empty() && template.name().starts_with(['-', '_', '@', '.']);
            let template = if is_suffix { template.into_suffix() } else { template };
            // The name that a browser saves a file under is no reference.
            if template.has_open_name() && !before.contains("download") {
                meanings.push(Meaning::Pattern(template.pattern(&format!(".{extension}"), self.source, self.index)));
            }
        }
        let word = before_dot.rsplit(|letter| letter == '/' || is_quote(letter)).next().unwrap_or_default();
        let is_foreign = meanings.is_empty() && (!word.is_ascii() || word.contains('%'));
        if is_foreign || !is_regex && word.contains(['\\', '&', '+']) {
            meanings.push(Meaning::Garbled(extension.to_owned()));
        }
        meanings
    }

    /// The images whose names end here. A name may hold spaces and brackets, so each place that it could start is tried.
    fn tails(&self, before_dot: &str, extension: &str, template: &Template) -> Vec<Meaning> {
        let literal = format!("{}.{extension}", percent_decode_str(template.literal_end()).decode_utf8_lossy());
        let mut tails: Vec<_> = self.index.longest_known_tail(&literal).map(str::to_owned).into_iter().collect();
        let last_part = conventions::file_name(before_dot);
        let last_part = format!("{}.{extension}", percent_decode_str(last_part).decode_utf8_lossy());
        let boundaries = last_part.char_indices().filter(|(_, letter)| !letter.is_ascii() || !is_plain(*letter as u8));
        for start in boundaries.map(|(at, letter)| at + letter.len_utf8()).chain([0]) {
            let name = &last_part[start..];
            if !self.index.ending_in(name).is_empty() && !tails.iter().any(|tail| conventions::file_name(tail) == name)
            {
                tails.push(name.to_owned());
            }
        }
        tails.into_iter().map(Meaning::Tail).collect()
    }

    /// A path that has a folder of images in it and no extension: `img/hero`, `img/*` or `img/${name}`.
    fn of_slash(&self, slash: usize) -> Option<Meaning> {
        let bytes = self.text.as_bytes();
        let is_in_name = |byte: &&u8| is_plain(**byte) || !byte.is_ascii();
        let folder_start = slash - bytes[..slash].iter().rev().take_while(is_in_name).count();
        let name_end = slash + 1 + bytes[slash + 1..].iter().take_while(is_in_name).count();
        let (folder, name) = (&self.text[folder_start..slash], &self.text[slash + 1..name_end]);
        let is_quoted_end = self.text[name_end..].starts_with(is_quote);
        let is_listed = || {
            let line = line_before(self.text, slash).to_ascii_lowercase();
            // A glob with an extension says which of the folder's files it takes.
            LISTINGS.iter().any(|call| line.contains(call)) && !line.contains("*.")
        };
        let last_folder = if name.is_empty() { folder } else { name };
        if is_quoted_end && self.index.has_folder(last_folder) && is_listed() {
            let glob = format!("**/{last_folder}/**");
            return Some(Meaning::Pattern(pattern::Pattern { glob, is_deep: true, is_specific: true }));
        }
        if folder.is_empty() || !self.index.has_folder(folder) {
            return None;
        }
        let open = match pattern::end_of_open_path(self.text, slash + 1) {
            Some(end) => Some(Template::ending_at(self.text, end)),
            None if is_quoted_end && self.is_continued_without_extension(name_end + 1) => {
                Some(Template::ending_at(self.text, name_end).continued())
            }
            None => None,
        };
        if let Some(template) = open {
            return Some(Meaning::Pattern(template.pattern("", self.source, self.index)));
        }
        let stem = &self.text[folder_start..name_end];
        let is_stem = bytes.get(name_end) != Some(&b'/') && !self.index.with_stem(stem).is_empty();
        is_stem.then(|| Meaning::Stem(stem.to_owned()))
    }

    /// Whether a sum goes on at `at`. One that ends in an extension is read from there.
    fn is_continued_without_extension(&self, at: usize) -> bool {
        let rest = line_after(self.text, at);
        let statement = rest.split([';', ',']).next().unwrap_or(rest);
        let has_extension = statement.split(is_quote).skip(1).step_by(2).any(|string| string.contains('.'));
        pattern::starts_with_operator(rest) && !has_extension
    }

    /// A stem that is a whole string, or a whole value of YAML.
    fn of_value(&self, opener: usize) -> Option<Meaning> {
        let bytes = self.text.as_bytes();
        let is_quoted = !matches!(bytes[opener], b':' | b'-');
        let start = opener + if is_quoted { 1 } else { 2 };
        let length = bytes[start..].iter().take(LONGEST_STEM).position(|&byte| !is_plain(byte) && byte.is_ascii())?;
        let closer = bytes[start + length];
        let is_whole = if is_quoted { closer == bytes[opener] } else { matches!(closer, b'\n' | b'\r') };
        let stem = &self.text[start..start + length];
        (is_whole && length > 0 && !self.index.with_stem(stem).is_empty()).then(|| Meaning::Stem(stem.to_owned()))
    }
}

/// Where a mention may start. This sees every byte of the repository, so it tests a block at a time without branches,
/// which the compiler turns into vector code.
fn candidates(bytes: &[u8]) -> impl Iterator<Item = usize> {
    const BLOCK: usize = 64;
    (0..bytes.len()).step_by(BLOCK).flat_map(move |start| {
        let mut window = [0; BLOCK + 2];
        let part = &bytes[start..bytes.len().min(start + window.len())];
        window[..part.len()].copy_from_slice(part);
        let mut flags = [0; BLOCK];
        for (((flag, &first), &second), &third) in flags.iter_mut().zip(&window).zip(&window[1..]).zip(&window[2..]) {
            *flag = may_start_mention(first, second, third).into();
        }
        // The product gathers the lowest bits of eight bytes in its highest byte.
        let bits = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let mut mask = flags.as_chunks().0.iter().rev().fold(0, |mask, eight| mask << 8 | bits(eight));
        std::iter::from_fn(move || {
            let at = (mask != 0).then(|| start + mask.trailing_zeros() as usize)?;
            mask &= mask - 1;
            Some(at)
        })
    })
}

#[inline(always)]
fn may_start_mention(first: u8, second: u8, third: u8) -> bool {
    let is = |[a, b, c]: &[u8; 3]| (first | 0x20 == *a) & (second | 0x20 == *b) & (third | 0x20 == *c);
    let is_extension = is(b"png") | is(b"jpg") | is(b"jpe") | is(b"jp(") | is(b"gif") | is(b"web") | is(b"avi");
    let is_quote = (first == b'"') | (first == b'\'') | (first == b'`');
    let is_yaml_value = ((first == b':') | (first == b'-')) & (second == b' ');
    is_extension | is_quote | is_yaml_value | (first == b'/')
}

/// Whether a word without a dot is one of several alternatives, as in `ttf|png`, `"html", "png"` or `md,png`.
fn is_listed(before: &str, after: &str) -> bool {
    let is_item_before = before
        .strip_suffix(is_quote)
        .and_then(|rest| rest.trim_end().strip_suffix(','))
        .is_some_and(|rest| rest.ends_with(is_quote));
    let is_item_after = after
        .strip_prefix(is_quote)
        .and_then(|rest| rest.strip_prefix(','))
        .is_some_and(|rest| rest.trim_start().starts_with(is_quote));
    let is_quoted = before.ends_with(is_quote) && after.starts_with(is_quote);
    let is_packed = before.ends_with(',') && after.starts_with([',', '"', '\'']);
    before.ends_with('|') || after.starts_with('|') || is_packed || is_quoted && (is_item_before || is_item_after)
}

/// The text before the dot, if `before` ends inside a list of extensions such as `.{jpg,` or `.(?:jpg|`.
fn before_list(before: &str) -> Option<&str> {
    let opened = before.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || ",|?: ".contains(letter));
    let is_item = before.trim_end().ends_with([',', '|', '{', '(', ':']);
    let outside = opened.strip_suffix(['{', '(']).filter(|_| is_item)?;
    outside.trim_end_matches(['@', '+', '(']).strip_suffix('.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_extension_is_found_at_every_place_in_a_block() {
        for (extension, padding) in
            EXTENSIONS.iter().flat_map(|extension| (0..140).map(move |padding| (extension, padding)))
        {
            let text = " ".repeat(padding) + &extension.to_uppercase();
            assert_eq!(candidates(text.as_bytes()).collect::<Vec<_>>(), [padding]);
        }
    }
}
