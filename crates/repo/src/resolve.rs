//! Says which image a path means.

use percent_encoding::percent_decode_str;

use crate::conventions::{self, file_name, is_inside};
use crate::index::Index;
use crate::mention::Base;
use crate::pattern::split_leading_hole;
use crate::project::Projects;
use crate::syntax::Language;
use crate::{Reason, words};

/// Folders whose content frameworks serve at the root of a site, or search for an asset.
const ROOTS: [&str; 10] =
    ["public", "static", "assets", "wwwroot", "www", "docs", "src", "source", "content", "webapp"];
/// Aliases for a project's folder, or for its `src` or `app`.
const HOME_ALIASES: [&str; 6] = ["@/", "~/", "~@/", "~~/", "@@/", "@site/"];

pub enum Target {
    Image(usize),
    Several(Vec<usize>),
    /// No image, or none that can be told.
    Unknown(Reason),
}

pub struct Resolver<'a> {
    pub index: &'a Index,
    pub projects: &'a Projects,
    /// The file that holds the paths.
    pub source: &'a str,
}

impl Resolver<'_> {
    /// `written` is the path as it stands in the file, without a query.
    pub fn resolve(&self, written: &str, base: Base) -> Target {
        if written.starts_with("//") || written.contains("://") {
            return Target::Unknown(Reason::AbsoluteUrl);
        }
        let written = written.replace("\\/", "/");
        let path = match split_leading_hole(&written) {
            Some((expression, rest)) if words::is_base_url(expression) => format!("/{}", rest.trim_start_matches('/')),
            _ => written,
        };
        let path = percent_decode_str(&path).decode_utf8_lossy();
        if let Some(image) = self.by_declared_alias(&path) {
            return Target::Image(image);
        }
        let beside = join(conventions::folder(self.source), &path).and_then(|path| self.index.at(&path));
        let beside = beside.filter(|_| !path.starts_with('/'));
        // A name alone in code or data is not a URL yet. It may get a prefix or another host, or name an upload.
        let is_code =
            Language::of(self.source).is_some_and(|language| language == Language::Script || language.is_data());
        let mut found = match (beside, base) {
            (Some(image), Base::Module | Base::File) => return Target::Image(image),
            (_, Base::Page) if is_code && !path.contains('/') => return Target::Unknown(Reason::Unresolved),
            (None, Base::Module) if path.starts_with('.') => Vec::new(),
            _ => self.by_alias(&path).unwrap_or_else(|| self.below_roots(&path, base)),
        };
        found.extend(beside.filter(|image| !found.contains(image)));
        // Code may put any folder before a value, so that it means a thumbnail too.
        if base == Base::Page
            && let [image] = found[..]
        {
            found.extend(self.namesakes(image, &path));
        }
        // Each app of a monorepo has its own root.
        let home = self.projects.nearest(self.source).0;
        let is_at_home = |image: &usize| self.projects.nearest(&self.index.paths[*image]).0 == home;
        if !home.is_empty() && found.iter().any(is_at_home) {
            found.retain(is_at_home);
        }
        match found[..] {
            [] => Target::Unknown(Reason::Unresolved),
            [image] => Target::Image(image),
            _ => Target::Several(found),
        }
    }

    fn by_declared_alias(&self, path: &str) -> Option<usize> {
        let mut aliases = self.projects.around(self.source).flat_map(|(_, project)| &project.aliases);
        aliases.find_map(|(start, folder)| self.index.at(&join(folder, path.strip_prefix(start)?)?))
    }

    /// By the usual meaning of an alias, which a bundler's configuration declares in code.
    fn by_alias(&self, path: &str) -> Option<Vec<usize>> {
        let below_home = HOME_ALIASES.iter().find_map(|alias| path.strip_prefix(alias));
        let tail = below_home.or_else(|| path.strip_prefix(['@', '$', '~', '#']))?;
        Some(self.with_root(tail, |root| {
            is_inside(self.source, root)
                || matches!(file_name(root), "src" | "app") && is_inside(self.source, conventions::folder(root))
        }))
    }

    fn below_roots(&self, path: &str, base: Base) -> Vec<usize> {
        let tail = without_start(path);
        // No URL starts so. This is a path on the disk, which some program opens.
        if base == Base::Page && tail.starts_with("public/") {
            return Vec::new();
        }
        let is_mounted = tail.starts_with("static/");
        self.with_root(tail, |root| {
            is_mounted
                || is_inside(self.source, root)
                || ROOTS.contains(&file_name(root))
                || root.ends_with("app/assets/images")
        })
    }

    /// The other sources in the project of `image` whose paths end in `path`.
    fn namesakes(&self, image: usize, path: &str) -> impl Iterator<Item = usize> {
        let home = move |image: usize| self.projects.nearest(&self.index.paths[image]).0;
        let is_source = |other: &usize| conventions::reason_to_leave(&self.index.paths[*other]).is_none();
        let others = self.index.ending_in(without_start(path)).iter().copied();
        others.filter(move |&other| other != image && home(other) == home(image)).filter(is_source)
    }

    /// The images at `tail` below a folder that `is_root` accepts.
    fn with_root(&self, tail: &str, is_root: impl Fn(&str) -> bool) -> Vec<usize> {
        let root = |image: usize| Some(self.index.paths[image].strip_suffix(tail)?.trim_end_matches('/'));
        self.index.ending_in(tail).iter().copied().filter(|&image| root(image).is_some_and(&is_root)).collect()
    }
}

fn without_start(mut path: &str) -> &str {
    while let Some(rest) = ["/", "./", "../"].iter().find_map(|start| path.strip_prefix(start)) {
        path = rest;
    }
    path
}

/// `path` below `folder`, unless it leaves the repository.
pub fn join(folder: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
