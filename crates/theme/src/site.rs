//! The site model: pages as trees, the other files, and how each is used.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::TempDir;
use trimsail_base::{Cancel, Code, Error, Result, paths};
use trimsail_markup::Source;

use crate::dom::{Document, Element, MAX_DEPTH, Pool};
use crate::folder::{Folder, Lookup};
use crate::origin::Origin;
use crate::paths::{extension, is_html};
use crate::references::{self, Base, Role};
use crate::{LeftOut, Warning, WarningKind, locate, naming};

const MAX_PAGE_BYTES: usize = 32 << 20;
/// So many files are scanned at once, and their lists of links held.
const BATCH: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The theme's name. By default, that of the project's folder.
    pub name: Option<String>,
    /// The folder with the front page, inside the input. By default it is searched for.
    pub root: Option<PathBuf>,
    /// Larger files are left out.
    pub max_file_bytes: Option<u64>,
}

pub struct Site {
    pub(crate) name: String,
    pub(crate) root: String,
    pub(crate) folder: Folder,
    /// The path of the front page.
    pub(crate) front: String,
    pub(crate) pages: BTreeMap<String, Page>,
    /// Every other file to publish, with the ways in which it is used.
    pub(crate) files: BTreeMap<String, BTreeSet<Role>>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) captured: Vec<crate::CapturedPage>,
    /// The folder or the zip that was read.
    input: PathBuf,
    /// Where a zip was unpacked, removed with the site.
    unpacked: Option<TempDir>,
}

pub struct Page {
    pub document: Document,
    pub base: Base,
    /// Set if it is not UTF-8. The page's stylesheets and scripts inherit it.
    pub legacy_charset: Option<&'static str>,
    /// Whether it has the marks of a document, and is not just a piece of one.
    is_whole: bool,
    /// Whether it asks not to be indexed, and no published page leads to it.
    pub is_unpublished: bool,
    /// The files other than pages that it uses, in document order.
    pub uses: Vec<(String, Role)>,
}

/// What one file refers to.
#[derive(Default)]
struct Scan {
    page: Option<Page>,
    uses: Vec<(String, Role)>,
    /// Paths that the theme will not have, and why.
    broken: Vec<(String, Lookup)>,
}

impl Site {
    /// Reads the site in the folder or zip at `input`.
    pub fn read(input: &Path, options: &Options, cancel: &Cancel) -> Result<Self> {
        let real = paths::real(input).map_err(|cause| Error::input(input, &cause))?;
        let (project, unpacked) = if real.is_dir() { (real.clone(), None) } else { unpack(input, cancel)? };
        let root = locate::root(&project, options.root.as_deref(), input)?;
        let mut site = Self {
            name: naming::theme_name(options.name.as_deref(), &real)?,
            root: paths::slashed(root.strip_prefix(&project).unwrap_or(&root)),
            front: locate::front_page(&root).unwrap_or_default(),
            folder: Folder::list(root, options.max_file_bytes.unwrap_or(u64::MAX), cancel)?,
            pages: BTreeMap::new(),
            files: BTreeMap::new(),
            warnings: Vec::new(),
            captured: Vec::new(),
            input: real,
            unpacked,
        };
        let front = site.read_page(&site.front)?;
        site.folder.legacy_charset = front.legacy_charset;
        site.folder.origin = Origin::learn(&site.folder, front)?;
        site.folder.served_at = site.served_at()?;
        site.follow_references(cancel)?;
        Ok(site)
    }

    /// The same for two sites only if they make the same theme.
    pub fn fingerprint(&self) -> Result<String> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(blake3::hash(self.name.as_bytes()).as_bytes());
        for path in self.pages.keys().chain(self.files.keys()) {
            hasher.update(path.as_bytes()).update(&[0]).update(blake3::hash(&self.folder.read(path)?).as_bytes());
        }
        Ok(hasher.finalize().to_string())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// What tells this project from another of its name: the folder with its front page, or its zip.
    pub fn place(&self) -> PathBuf {
        if self.unpacked.is_some() { self.input.clone() } else { self.folder.root.clone() }
    }

    /// Whether the file at this canonical path goes into the theme.
    pub fn publishes(&self, file: &Path) -> bool {
        self.pages.keys().chain(self.files.keys()).any(|path| self.folder.root.join(path) == file)
    }

    /// The name of the theme's folder.
    pub fn slug(&self) -> String {
        naming::theme_slug(&self.name)
    }

    pub fn left_out(&self) -> Vec<LeftOut> {
        let is_out = |entry: &&LeftOut| !self.files.contains_key(&entry.path) && !self.pages.contains_key(&entry.path);
        let mut left_out: Vec<_> = self.folder.left_out.iter().filter(is_out).cloned().collect();
        left_out.sort();
        left_out
    }

    /// A build for GitHub Pages asks for `/project/style.css`. The front page's styles and scripts give that away.
    fn served_at(&self) -> Result<String> {
        let broken = self.scan(&self.front)?.broken;
        let mut code =
            broken.iter().map(|(path, _)| path).filter(|path| matches!(extension(path).as_str(), "css" | "js"));
        let prefix = code.find_map(|path| {
            let mut splits = path.match_indices('/').map(|(slash, _)| path.split_at(slash + 1));
            splits.find(|(_, rest)| self.folder.files.contains(*rest)).map(|(prefix, _)| prefix.to_owned())
        });
        Ok(prefix.or_else(|| Some(self.folder.origin.as_ref()?.base_path.clone())).unwrap_or_default())
    }

    /// Reads the pages, then what they refer to, and so on. Only this can bring in a file that was not listed.
    pub(crate) fn follow_references(&mut self, cancel: &Cancel) -> Result<()> {
        let listed = self.folder.files.iter().chain([&self.front]);
        self.files = listed.map(|path| (path.clone(), BTreeSet::new())).collect();
        let mut unread: VecDeque<_> = self.files.keys().filter(|path| is_html(path)).cloned().collect();
        let mut reached: BTreeSet<_> = unread.iter().cloned().collect();
        let mut reported = BTreeSet::new();
        // What published pages lead to, and the links of every other file.
        let (mut linked, mut unsure) = (BTreeSet::new(), HashMap::new());
        let pool = Pool::default();
        while !unread.is_empty() {
            let batch: Vec<_> = unread.drain(..unread.len().min(BATCH)).collect();
            for (path, mut scan) in batch.iter().zip(self.scan_all(&batch, &pool, cancel)?) {
                let is_meant = |page: &Page| self.folder.files.contains(path) && !page.is_noindex();
                let is_published =
                    *path == self.front || path == "404.html" || scan.page.as_ref().is_some_and(is_meant);
                let links = scan.uses.iter().map(|(used, _)| used).filter(|used| !linked.contains(*used));
                let links: Vec<_> = links.cloned().collect();
                if is_published {
                    linked.extend(links);
                } else {
                    unsure.insert(path.clone(), links);
                }
                for (used, role) in &scan.uses {
                    self.files.entry(used.clone()).or_default().insert(*role);
                    if reached.insert(used.clone()) {
                        unread.push_back(used.clone());
                    }
                }
                let unreported = scan.broken.iter().filter(|(target, _)| reported.insert(target.clone()));
                self.warnings.extend(unreported.map(|(target, why)| broken_reference(path, target, why)));
                scan.uses.retain(|(used, _)| !is_html(used));
                scan.uses.shrink_to_fit();
                if let Some(page) = scan.page {
                    self.pages.insert(path.clone(), Page { uses: scan.uses, ..page });
                }
            }
        }
        let mut linked = Vec::from_iter(linked);
        while let Some(path) = linked.pop() {
            linked.extend(unsure.remove(&path).unwrap_or_default());
        }
        for (path, page) in &mut self.pages {
            page.is_unpublished = unsure.contains_key(path);
        }
        // A piece of HTML that nothing links to is there for a script to load, and stays a file.
        let is_piece = |path: &String, page: &mut Page| !page.is_whole && !self.files[path].contains(&Role::Exact);
        let pieces: Vec<_> = self.pages.extract_if(.., is_piece).map(|(path, _)| path).collect();
        self.files.retain(|path, _| !self.pages.contains_key(path));

        // A script may load the rest by names that it puts together, so the originals that they name must stay.
        let rest: Vec<_> = self.files.keys().filter(|path| !reached.contains(*path)).cloned().chain(pieces).collect();
        for (used, _) in self.scan_all(&rest, &pool, cancel)?.into_iter().flat_map(|scan| scan.uses) {
            if let Some(roles) = self.files.get_mut(&used) {
                roles.insert(Role::Mention);
            }
        }
        Ok(())
    }

    fn scan_all(&self, paths: &[String], pool: &Pool, cancel: &Cancel) -> Result<Vec<Scan>> {
        let one = |path: &String| {
            cancel.check()?;
            let mut scan = self.scan(path)?;
            if let Some(page) = &mut scan.page {
                pool.share(&mut page.document.html);
            }
            Ok(scan)
        };
        paths.par_iter().map(one).collect()
    }

    fn scan(&self, path: &str) -> Result<Scan> {
        let mut scan = Scan::default();
        let mut note = |base: &Base, url: &str, role| {
            let (lookup, target) = self.folder.follow(base, url)?;
            match lookup {
                Lookup::Found(found) => scan.uses.push((found, role)),
                _ if matches!(role, Role::Hint | Role::Mention) => {}
                other => scan.broken.push((target.path, other)),
            }
            None
        };
        match extension(path).as_str() {
            _ if is_html(path) => {
                let mut page = self.read_page(path)?;
                references::in_page(&mut page.document.html, &mut |url, role| note(&page.base, url, role));
                scan.page = Some(page);
            }
            "css" => {
                let (bytes, base) = (self.folder.read(path)?, Base::of_file(path));
                references::in_css(Source::css_of_page(&bytes, self.folder.legacy_charset).text(), &mut |url, role| {
                    note(&base, url, role)
                });
            }
            "js" | "mjs" | "json" | "webmanifest" => {
                // A script's strings start from the script or from the page that runs it, most often at the root.
                let (bytes, own, top) = (self.folder.read(path)?, Base::of_file(path), Base::of_file(""));
                references::in_script(&String::from_utf8_lossy(&bytes), false, &mut |url, role| {
                    note(&own, url, role);
                    note(&top, url, Role::Mention)
                });
            }
            _ => {}
        }
        Ok(scan)
    }

    fn read_page(&self, path: &str) -> Result<Page> {
        let over_limit = |cause: String| Error::new(Code::LimitExceeded, format!("{path} {cause}")).with("path", path);
        let bytes = self.folder.read(path)?;
        if bytes.len() > MAX_PAGE_BYTES {
            return Err(over_limit(format!(
                "is over {} MiB; split it or move it out of the site",
                MAX_PAGE_BYTES >> 20
            )));
        }
        let source = Source::html(&bytes, None);
        if path == self.front && source.text().trim().is_empty() {
            let message = format!("{path} is empty; build or export the site again");
            return Err(Error::new(Code::SiteNotFound, message).with("path", path));
        }
        let lower = source.text().to_ascii_lowercase();
        let marks = ["<!doctype", "<html", "<body", "<head>", "<meta"];
        let is_whole = path == self.front || marks.iter().any(|mark| lower.contains(mark));
        let document = Document::parse(source.text()).ok_or_else(|| {
            over_limit(format!("nests elements over {MAX_DEPTH} deep; close the tags that it leaves open"))
        })?;
        let base = Base::of_page(path, &document.html, self.folder.origin.as_ref());
        let legacy_charset = Some(source.charset()).filter(|charset| !charset.starts_with("UTF-"));
        Ok(Page { document, base, legacy_charset, is_whole, is_unpublished: false, uses: Vec::new() })
    }
}

impl Page {
    fn is_noindex(&self) -> bool {
        let says_so =
            |rules: &str| rules.to_ascii_lowercase().split([',', ' ']).any(|rule| ["noindex", "none"].contains(&rule));
        let mut tags = self.document.html.elements().take(1).flat_map(Element::elements);
        tags.any(|tag| tag.has_word("name", "robots") && tag.get("content").is_some_and(says_so))
    }
}

fn unpack(zip: &Path, cancel: &Cancel) -> Result<(PathBuf, Option<TempDir>)> {
    let failed = |cause| Error::io("unpack", zip, &cause);
    let scratch = tempfile::tempdir().map_err(failed)?;
    Ok((trimsail_folder::zip::unpack(zip, &paths::real(scratch.path()).map_err(failed)?, cancel)?, Some(scratch)))
}

fn broken_reference(file: &str, target: &str, why: &Lookup) -> Warning {
    let (kind, cause) = match why {
        Lookup::Refused(reason) => {
            (WarningKind::FileLeftOut, format!("was left out because {}; host it elsewhere", reason.describe()))
        }
        _ => (WarningKind::MissingFile, "is not in the site; add the file".to_owned()),
    };
    let message = format!("{file} refers to {target}, which {cause} or correct the reference");
    Warning { kind, file: file.to_owned(), message }
}
