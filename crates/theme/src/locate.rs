//! Finds the built site inside a project.

use std::fs;
use std::path::{Path, PathBuf};

use trimsail_base::{Code, Error, Result, paths};
use trimsail_folder::site::INDEXES;
use trimsail_markup::{Source, html};

use crate::paths::extension;

pub const BUILD_FOLDERS: &[&str] = &["dist", "build", "out", "public", "_site", ".output/public"];

/// The folder with the front page: `project` itself or its build. Errors call the project `shown`.
pub fn root(project: &Path, chosen: Option<&Path>, shown: &Path) -> Result<PathBuf> {
    if let Some(chosen) = chosen {
        let root = paths::real(&project.join(chosen)).map_err(|cause| Error::input(&shown.join(chosen), &cause))?;
        if !root.starts_with(project) {
            return Err(Error::argument("root", format!("must name a folder inside {}", shown.display())));
        }
        return front_page(&root).map(|_| root).ok_or_else(|| no_front_page(&shown.join(chosen)));
    }
    let builds = BUILD_FOLDERS.iter().map(|folder| project.join(folder));
    let mut has_source = false;
    // A build folder that is a link would lead out of the project.
    for folder in [project.to_owned()].into_iter().chain(builds).filter(|folder| is_real(folder)) {
        match front_page(&folder) {
            Some(page) if is_template(&folder, &page)? => has_source = true,
            Some(_) => return Ok(folder),
            None => {}
        }
    }
    match build_command(project).or(has_source.then_some("the project's build command")) {
        Some(command) => {
            let message = format!(
                "{} holds a project's source and no built site; run {command} there, then convert again",
                shown.display()
            );
            Err(Error::new(Code::SiteNotBuilt, message).with_path(shown))
        }
        None => Err(no_front_page(shown)),
    }
}

fn is_real(folder: &Path) -> bool {
    paths::real(folder).is_ok_and(|real| real == folder)
}

/// The name of the front page in `folder`.
pub fn front_page(folder: &Path) -> Option<String> {
    let files = fs::read_dir(folder).ok()?.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let names = files.filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|name| INDEXES.contains(&name.to_ascii_lowercase().as_str())).max()
}

fn no_front_page(folder: &Path) -> Error {
    let message = format!(
        "{} has no index.html, at its top or in {}; name the folder that holds the front page",
        folder.display(),
        BUILD_FOLDERS.join(", ")
    );
    Error::new(Code::SiteNotFound, message).with_path(folder)
}

/// Whether the page is what Vite, Create React App, Vue CLI or Jekyll builds a site from.
fn is_template(folder: &Path, page: &str) -> Result<bool> {
    let path = folder.join(page);
    let bytes = fs::read(&path).map_err(|cause| Error::io("read", &path, &cause))?;
    let source = Source::html(&bytes, None);
    let has_vite = fs::read_to_string(folder.join("package.json")).is_ok_and(|manifest| manifest.contains("\"vite\""));
    let needs_building = |tag: &html::Tag| {
        let url = tag.get("src").or(tag.get("href")).unwrap_or_default();
        let is_module = tag.name == "script" && tag.get("type") == Some("module") && !url.contains("//");
        url.starts_with("%PUBLIC_URL%")
            || url.starts_with("<%=")
            || is_module && (has_vite || matches!(extension(url).as_str(), "ts" | "tsx" | "jsx"))
    };
    Ok(source.text().starts_with("---") || html::tags(source.text()).iter().any(needs_building))
}

fn build_command(project: &Path) -> Option<&'static str> {
    const BY_FILE: &[(&str, &str)] = &[
        ("hugo.toml", "`hugo`"),
        ("hugo.yaml", "`hugo`"),
        ("mkdocs.yml", "`mkdocs build --site-dir dist`"),
        ("_config.yml", "`bundle exec jekyll build`"),
        ("pnpm-lock.yaml", "`pnpm install && pnpm run build`"),
        ("yarn.lock", "`yarn install && yarn build`"),
        ("bun.lock", "`bun install && bun run build`"),
        ("package.json", "`npm install && npm run build`"),
    ];
    BY_FILE.iter().find(|(file, _)| project.join(file).exists()).map(|&(_, command)| command)
}
