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
        let bytes = self.text.as_bytes();
        let (mut mentions, mut at) = (Vec::new(), 0);
        while at < bytes.len() {
            let start = at;
            while at < bytes.len() && bytes[at].is_ascii_alphanumeric() {
                at += 1;
            }
            let (range, meanings) = match bytes[start] {
                _ if at > start => match self.extension_at(start..at) {
                    Some((range, extensions)) => {
                        let meanings = extensions.iter().flat_map(|extension| self.of_extension(&range, extension));
                        (range.clone(), meanings.collect())
                    }
                    None => continue,
                },
                b'/' => (start..start + 1, self.of_slash(start).into_iter().collect()),
                b'"' | b'\'' | b'`' | b':' | b'-' => (start..start + 1, self.of_value(start).into_iter().collect()),
                _ => (start..start + 1, Vec::new()),
            };
            at = range.end;
            if !meanings.is_empty() {
                mentions.push(Mention { range, meanings, role: Role::Unknown, purpose: None });
            }
        }
        mentions
    }

    /// The extensions that the word at `word` stands for, and how far it goes.
    fn extension_at(&self, word: Range<usize>) -> Option<(Range<usize>, &'static [&'static str])> {
        if !matches!(word.len(), 3 | 4) {
            return None;
        }
        let rest = &self.text.as_bytes()[word.start..];
        if rest.starts_with(b"jpe?g") {
            return Some((word.start..word.start + 5, &["jpg", "jpeg"]));
        }
        let known =
            EXTENSIONS.iter().position(|extension| rest[..word.len()].eq_ignore_ascii_case(extension.as_bytes()))?;
        Some((word, &EXTENSIONS[known..=known]))
    }

    fn of_extension(&self, range: &Range<usize>, extension: &str) -> Vec<Meaning> {
        let (before, after) = (line_before(self.text, range.start), line_after(self.text, range.end));
        let Some(before_dot) = before.strip_suffix('.').or_else(|| before_list(before)) else {
            let is_quoted = before.ends_with(is_quote) && after.starts_with(is_quote);
            let is_alone = is_quoted || before.ends_with(": ") && after.trim().is_empty();
            return is_alone.then(|| Meaning::Extension(extension.to_owned())).into_iter().collect();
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
        if is_filter {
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
        if !is_quoted && bytes.get(opener + 1) != Some(&b' ') {
            return None;
        }
        let start = opener + if is_quoted { 1 } else { 2 };
        let length = bytes[start..].iter().take(LONGEST_STEM).position(|&byte| !is_plain(byte) && byte.is_ascii())?;
        let closer = bytes[start + length];
        let is_whole = if is_quoted { closer == bytes[opener] } else { matches!(closer, b'\n' | b'\r') };
        let stem = &self.text[start..start + length];
        (is_whole && length > 0 && !self.index.with_stem(stem).is_empty()).then(|| Meaning::Stem(stem.to_owned()))
    }
}

/// The text before the dot, if `before` ends inside a list of extensions such as `.{jpg,` or `.(?:jpg|`.
fn before_list(before: &str) -> Option<&str> {
    let opened = before.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || ",|?: ".contains(letter));
    let is_item = before.trim_end().ends_with([',', '|', '{', '(', ':']);
    let outside = opened.strip_suffix(['{', '(']).filter(|_| is_item)?;
    outside.trim_end_matches(['@', '+', '(']).strip_suffix('.')
}
