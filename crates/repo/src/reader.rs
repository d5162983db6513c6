//! Reads one file, and says what it does with the images of the tree.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use trimsail_base::volume;
use trimsail_markup::Source;

use crate::Reason;
use crate::conventions;
use crate::index::{EXTENSIONS, Index};
use crate::mention::{Marks, Meaning, Mention, Role};
use crate::pattern::{REACH, line_before};
use crate::project::Projects;
use crate::resolve::{Resolver, Target};
use crate::scan::Scanner;
use crate::signs::{SOCIAL_TAGS, Signs};
use crate::syntax::{self, Language};
use crate::tree::File;

/// A larger file is searched a piece at a time, and never parsed or edited.
const PIECE: u64 = 4 << 20;
/// A path that could mean more images than this holds back all of its name, which takes less memory than a list.
const MOST_CANDIDATES: usize = 8;

/// What one file says about images.
#[derive(Default)]
pub struct Findings {
    /// Of the content, if it has references.
    pub hash: Option<blake3::Hash>,
    pub references: Vec<Reference>,
    pub doubts: Vec<Doubt>,
    pub signs: Signs,
}

/// A path that certainly means `image`.
pub struct Reference {
    pub image: usize,
    pub line: usize,
    /// Where its extension is in the text.
    pub extension: Range<usize>,
    pub key: String,
    /// Why it cannot follow a rename.
    pub obstacle: Option<Reason>,
}

/// A mention that may mean some images.
pub struct Doubt {
    pub meaning: Meaning,
    pub line: usize,
    pub reason: Reason,
}

pub struct Reader<'a> {
    pub index: &'a Index,
    pub projects: &'a Projects,
    pub file: &'a File,
}

impl Reader<'_> {
    pub fn read(&self, path: &Path) -> io::Result<Findings> {
        let metadata = match path.symlink_metadata() {
            // Git still lists a file that was deleted.
            Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(Findings::default());
            }
            metadata => metadata?,
        };
        if metadata.is_symlink() {
            return Ok(self.names_in(&path.read_link()?.to_string_lossy()));
        }
        if !metadata.is_file() || conventions::cannot_name_images(&self.file.path) {
            return Ok(Findings::default());
        }
        if metadata.len() > PIECE {
            return self.read_in_pieces(path);
        }
        let bytes = fs::read(path)?;
        let is_utf16 = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
        if !is_utf16 && bytes[..bytes.len().min(8000)].contains(&0) {
            return Ok(self.names_in(&String::from_utf8_lossy(&bytes)));
        }
        let is_replaceable = !metadata.permissions().readonly() && !volume::has_other_names(path, &metadata);
        let is_editable = self.file.fixed.is_none() && is_replaceable;
        let mut findings = self.examine(Source::plain(&bytes).text(), is_editable);
        findings.hash = (!findings.references.is_empty()).then(|| blake3::hash(&bytes));
        Ok(findings)
    }

    fn read_in_pieces(&self, path: &Path) -> io::Result<Findings> {
        let (mut file, mut piece, mut findings) = (fs::File::open(path)?, Vec::new(), Findings::default());
        while (&mut file).take(PIECE).read_to_end(&mut piece)? > 0 {
            findings.doubts.extend(self.names_in(&String::from_utf8_lossy(&piece)).doubts);
            piece.drain(..piece.len().saturating_sub(REACH));
        }
        Ok(findings)
    }

    /// The whole names in something that is not code, such as a database or the target of a link.
    fn names_in(&self, text: &str) -> Findings {
        // In a database, a name runs straight into the next field.
        let text = EXTENSIONS
            .iter()
            .fold(text.to_owned(), |text, extension| text.replace(&format!(".{extension}"), &format!(".{extension} ")));
        let meanings = self.scan(&text).into_iter().flat_map(|mention| mention.meanings);
        let names: HashSet<_> = meanings.filter(|meaning| matches!(meaning, Meaning::Tail(_))).collect();
        let doubts = names.into_iter().map(|meaning| Doubt { meaning, line: 1, reason: Reason::FixedFile });
        Findings { doubts: doubts.collect(), ..Findings::default() }
    }

    fn scan(&self, text: &str) -> Vec<Mention> {
        Scanner { text, source: &self.file.path, index: self.index }.mentions()
    }

    fn examine(&self, text: &str, is_editable: bool) -> Findings {
        let language = Language::of(&self.file.path);
        // A library or a test does not know the names of the project's images, but a theme's template may.
        let is_theme = language == Some(Language::Html) && conventions::is_in_theme(&self.file.path);
        let is_own = match self.file.fixed {
            Some(Reason::Vendored) => is_theme,
            fixed => matches!(fixed, None | Some(Reason::Excluded)),
        };
        let mut mentions = self.scan(text);
        for mention in &mut mentions {
            mention.meanings.retain(|meaning| self.counts(meaning, language, is_own));
        }
        mentions.retain(|mention| !mention.meanings.is_empty());
        // Stems are in nearly every file, and are not worth parsing it for.
        let is_stem = |mention: &Mention| matches!(mention.meanings[..], [Meaning::Stem(_)]);
        if let Some(language) = language.filter(|_| !mentions.iter().all(is_stem)) {
            syntax::mark(language, &self.file.path, text, &mut Marks(&mut mentions));
        }
        mentions.retain(|mention| mention.role != Role::Inert);
        let lists_webp = mentions.iter().flat_map(|mention| &mention.meanings).any(|meaning| {
            matches!(meaning, Meaning::Filter(extension) | Meaning::Extension(extension) if extension == "webp")
        });
        // A copied library starts with its licence, and is no bundler's configuration.
        let is_library = text.starts_with("/*!");
        if lists_webp || is_library {
            mentions.iter_mut().for_each(|mention| mention.meanings.retain(|it| !matches!(it, Meaning::Filter(_))));
        }

        let signs = if is_own { Signs::of(text, language) } else { Signs::default() };
        let signs = Signs { edits_paths: signs.edits_paths && !is_library, ..signs };
        let mut findings = Findings { signs, ..Findings::default() };
        let (mut line, mut counted) = (1, 0);
        for mention in mentions {
            line += text.as_bytes()[counted..mention.range.start].iter().filter(|&&byte| byte == b'\n').count();
            counted = mention.range.start;
            self.judge(mention, line, text, is_editable, &mut findings);
        }
        findings
    }

    /// Whether a meaning that is no file's name can matter in this kind of file.
    fn counts(&self, meaning: &Meaning, language: Option<Language>, is_own: bool) -> bool {
        let path = &self.file.path;
        let is_data = language.is_some_and(Language::is_data);
        let is_setting = conventions::is_hidden(path)
            && language != Some(Language::Script)
            && !conventions::chooses_what_ships(path);
        match meaning {
            Meaning::Tail(_) | Meaning::Garbled(_) => true,
            Meaning::Stem(_) => is_own && !is_setting,
            Meaning::Filter(_) | Meaning::Extension(_) => is_own && !is_setting && !conventions::is_prose(path),
            // `src/**` in a tool's settings takes whatever is there.
            Meaning::Pattern(pattern) if pattern.glob.ends_with('*') => is_own && !is_data && !is_setting,
            Meaning::Pattern(pattern) => is_own || pattern.glob.matches('/').count() > 1,
        }
    }

    fn judge(&self, mention: Mention, line: usize, text: &str, is_editable: bool, findings: &mut Findings) {
        let Mention { range, mut meanings, role, purpose } = mention;
        let is_social = || {
            SOCIAL_TAGS
                .iter()
                .any(|tag| line_before(text, range.start).rsplit('<').next().is_some_and(|near| near.contains(tag)))
        };
        let purpose = purpose
            .or_else(|| is_social().then_some(Reason::SocialCard))
            .or_else(|| conventions::is_mail(&self.file.path).then_some(Reason::Mail));
        let has_name = meanings.iter().any(|meaning| matches!(meaning, Meaning::Tail(_)));
        let mut doubt = Reason::Unparsed;
        if let Role::Path(value) = role
            && has_name
            && text[..range.start].ends_with('.')
            && text.get(range.end..value.range.end).is_some_and(|rest| rest.is_empty() || rest.starts_with(['?', '#']))
        {
            let resolver = Resolver { index: self.index, projects: self.projects, source: &self.file.path };
            match resolver.resolve(&text[value.range.start..range.end], value.base) {
                Target::Image(image) => {
                    let obstacle = purpose.or((!is_editable).then_some(Reason::FixedFile));
                    findings.references.push(Reference { image, line, extension: range, key: value.key, obstacle });
                    return;
                }
                Target::Several(images) if images.len() <= MOST_CANDIDATES => {
                    meanings = images.iter().map(|&image| Meaning::Tail(self.index.paths[image].clone())).collect();
                    doubt = Reason::Ambiguous;
                }
                Target::Several(_) => doubt = Reason::Ambiguous,
                Target::Unknown(reason) => doubt = reason,
            }
        }
        findings.doubts.extend(meanings.into_iter().map(|meaning| {
            let reason = match meaning {
                Meaning::Pattern(_) | Meaning::Extension(_) => Reason::Pattern,
                Meaning::Filter(_) => Reason::TypeFilter,
                Meaning::Stem(_) => Reason::Unparsed,
                Meaning::Tail(_) | Meaning::Garbled(_) => purpose.unwrap_or(doubt),
            };
            Doubt { meaning, line, reason }
        }));
    }
}

/// The text of a file of settings.
pub fn small_text(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(|found| found.is_file() && found.len() <= PIECE)?;
    Some(Source::plain(&fs::read(path).ok()?).text().to_owned())
}
