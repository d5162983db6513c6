//! The pages to audit. A local site is served on loopback, so that it is read exactly as a remote one is.

use std::path::{Path, PathBuf};

use trimsail_base::{Code, Error, Result, paths};
use trimsail_folder::site::{INDEX, base_url, is_page, name_of, pages_in, url_of};
use trimsail_page::rewrite::Allowed;
use trimsail_web::{AllowedHost, Guard, Server, Url};

use super::Request;
use crate::{Context, images};

/// Where hosts take response headers from.
const HOST_SETTINGS: [&str; 9] = [
    "_headers",
    ".htaccess",
    "web.config",
    "nginx.conf",
    "Caddyfile",
    "netlify.toml",
    "vercel.json",
    "firebase.json",
    "staticwebapp.config.json",
];
const MAX_URL_LENGTH: usize = 300;
const MAX_DATA_URL_LENGTH: usize = 40;

pub struct Site {
    /// What the caller named.
    pub name: String,
    pub pages: Vec<Url>,
    /// By the settings in its folder.
    pub allowed: Allowed,
    server: Option<Server>,
}

impl Site {
    pub fn open(request: &Request, context: &Context) -> Result<Self> {
        match (&request.url, &request.path) {
            (Some(text), None) => {
                let url: Url = text.parse().map_err(|cause| {
                    Error::invalid_argument(format!(
                        "url is not valid ({cause}); start it with https://, or give path for a file"
                    ))
                })?;
                Ok(Self { name: url.to_string(), pages: vec![url], allowed: Allowed::ALL, server: None })
            }
            (None, Some(path)) => Self::local(path, &base_url(request.base.as_deref())?, context),
            _ => Err(Error::invalid_argument("give either url or path")),
        }
    }

    fn local(path: &Path, base: &Url, context: &Context) -> Result<Self> {
        context.roots.check(path)?;
        let real = paths::real(path).map_err(|cause| Error::input(path, &cause))?;
        let (root, names) = if real.is_dir() {
            (real.clone(), pages_in(&real))
        } else if is_page(&real) {
            let root = root_of(&real, base, context)?;
            let name = real.strip_prefix(&root).unwrap_or(&real).to_owned();
            (root, vec![name])
        } else {
            (real, Vec::new())
        };
        if names.is_empty() {
            let message =
                format!("{} is no HTML file and holds none; name a built site or one of its pages", path.display());
            return Err(Error::new(Code::UnsupportedFormat, message).with_path(path));
        }
        context.roots.check(&root)?;
        let server = Server::site(&root, base.path(), |_| None)?;
        let mut served_at = server.url();
        served_at.set_path(base.path());
        let pages = names.iter().map(|name| url_of(&served_at, name)).collect();
        Ok(Self { name: path.display().to_string(), pages, allowed: allowed_by_host(&root), server: Some(server) })
    }

    pub fn widen(&self, guard: Guard) -> Guard {
        guard.allowing(self.server.as_ref().and_then(|server| AllowedHost::of(&server.url())))
    }

    /// The path of `url` if it is a file of the local site.
    pub fn local_path<'a>(&self, url: &'a str) -> Option<&'a str> {
        let root = self.server.as_ref()?.url();
        url.starts_with(root.as_str()).then(|| &url[root.as_str().len() - 1..])
    }

    pub fn is_local(&self) -> bool {
        self.server.is_some()
    }

    /// `url` as results show it: without the passing port of a local site, and short but still unique.
    pub fn show(&self, url: &str) -> String {
        let url = match self.local_path(url) {
            // The file to edit.
            Some(folder) if folder.ends_with('/') && !folder.contains('?') => &format!("{folder}{INDEX}"),
            path => path.unwrap_or(url),
        };
        let limit = if url.starts_with("data:") { MAX_DATA_URL_LENGTH } else { MAX_URL_LENGTH };
        match url.len() > limit {
            true => {
                format!("{}…{}", &url[..url.floor_char_boundary(limit)], &blake3::hash(url.as_bytes()).to_hex()[..8])
            }
            false => url.to_owned(),
        }
    }
}

/// What the Content-Security-Policies in a host's settings at `root` allow.
pub fn allowed_by_host(root: &Path) -> Allowed {
    let settings = HOST_SETTINGS.iter().filter_map(|name| images::read_source(&root.join(name)).ok());
    settings.fold(Allowed::ALL, |allowed, text| allowed.under_settings(&String::from_utf8_lossy(&text)))
}

/// The folder that a lone page is served from: its own, unless one above it that has an `index.html` holds more of
/// the files that the page names.
fn root_of(page: &Path, base: &Url, context: &Context) -> Result<PathBuf> {
    let html = images::read_source(page)?;
    let found_under = |root: &&Path| {
        let references = trimsail_page::resources(&html, &url_of(base, page.strip_prefix(root).unwrap_or(page)));
        references.iter().filter_map(|url| name_of(base, url)).filter(|name| root.join(name).is_file()).count()
    };
    let is_a_root = |folder: &&Path| folder.join(INDEX).is_file() && context.roots.check(folder).is_ok();
    let folders: Vec<_> = page.parent().into_iter().chain(page.ancestors().skip(2).filter(is_a_root)).collect();
    // Of equals the last wins, which after reversing is the nearest.
    Ok(folders.into_iter().rev().max_by_key(found_under).unwrap_or(page).to_owned())
}
