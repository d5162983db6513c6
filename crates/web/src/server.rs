//! An HTTP server on a free loopback port, for showing local files to a browser.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use http::request::Parts;
use http::{HeaderValue, Request, Response, StatusCode, header};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use trimsail_base::{Error, Result, paths};
use url::Url;

use crate::runtime::Listener;

/// Files are sent from memory. Only videos and archives are larger than this.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Serves until it is dropped.
pub struct Server(Listener);

impl Server {
    /// Answers each request with `answer`, which may block.
    pub fn start(answer: impl Fn(&Parts) -> Response<Bytes> + Send + Sync + 'static) -> Result<Self> {
        let answer = Arc::new(answer);
        let listener = Listener::start(move |stream| {
            let answer = Arc::clone(&answer);
            let own_host = stream.local_addr().map(|address| address.to_string()).unwrap_or_default();
            let service = service_fn(move |request: Request<Incoming>| {
                let answer = Arc::clone(&answer);
                let (head, _) = request.into_parts();
                // Any other `Host` comes from a web page that pointed its own domain at this port (DNS rebinding).
                let is_own_host = head.headers.get(header::HOST).is_some_and(|host| host == &own_host);
                tokio::task::spawn_blocking(move || {
                    let response = if is_own_host { answer(&head) } else { status(StatusCode::MISDIRECTED_REQUEST) };
                    response.map(Full::new)
                })
            });
            http1::Builder::new().serve_connection(TokioIo::new(stream), service)
        });
        listener.map(Self)
    }

    /// Serves the files in `root` as a static host would, apart from hidden files and links that lead out of it.
    pub fn folder(root: &Path) -> Result<Self> {
        Self::site(root, "/", |_| None)
    }

    /// Like [`Self::folder`], below the URL path `base`, which ends in a slash. `replacement` is asked first, with the
    /// name of the file below the root, and may give other content for it.
    pub fn site(
        root: &Path,
        base: &str,
        replacement: impl Fn(&Path) -> Option<Bytes> + Send + Sync + 'static,
    ) -> Result<Self> {
        let root = paths::real(root).map_err(|cause| Error::input(root, &cause))?;
        let base = base.to_owned();
        Self::start(move |request| {
            serve_file(&root, &base, request.uri.path(), &replacement).unwrap_or(status(StatusCode::NOT_FOUND))
        })
    }

    /// The address of the root, such as `http://127.0.0.1:41873/`.
    pub fn url(&self) -> Url {
        Url::parse(&format!("http://{}/", self.0.address)).expect("a socket address is a valid authority")
    }
}

fn status(code: StatusCode) -> Response<Bytes> {
    let mut response = Response::default();
    *response.status_mut() = code;
    response
}

fn serve_file(
    root: &Path,
    base: &str,
    url_path: &str,
    replacement: &dyn Fn(&Path) -> Option<Bytes>,
) -> Option<Response<Bytes>> {
    let below = percent_decode_str(url_path.strip_prefix(base)?).decode_utf8().ok()?;
    let mut relative = PathBuf::from(below.trim_start_matches('/'));
    let is_plain = |part| matches!(part, Component::Normal(name) if !name.as_encoded_bytes().starts_with(b"."));
    if !relative.components().all(is_plain) || relative.ancestors().any(|name| paths::is_alias(&root.join(name))) {
        return None;
    }
    if root.join(&relative).is_dir() {
        if !url_path.ends_with('/') {
            let mut response = status(StatusCode::MOVED_PERMANENTLY);
            let location = format!("/{}/", url_path.trim_start_matches('/'));
            response.headers_mut().insert(header::LOCATION, location.parse().ok()?);
            return Some(response);
        }
        relative.push("index.html");
    }
    let mut response = match replacement(&relative) {
        Some(content) => Response::new(content),
        None => {
            let real = paths::real(&root.join(&relative)).ok();
            let real = real.filter(|real| real.starts_with(root) && real.is_file())?;
            if real.metadata().ok()?.len() > MAX_FILE_BYTES {
                return Some(status(StatusCode::PAYLOAD_TOO_LARGE));
            }
            Response::new(std::fs::read(real).ok()?.into())
        }
    };
    let content_type = mime_guess::from_path(&relative).first_raw().unwrap_or("application/octet-stream");
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    // A tab that goes from page to page then parses what they share only once.
    if content_type.ends_with("css") || content_type.ends_with("javascript") || content_type.contains("font") {
        response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("max-age=3600"));
    }
    Some(response)
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_visible_files_inside_the_root_are_served() {
        let top = tempfile::tempdir().unwrap();
        let root = paths::real(top.path()).unwrap().join("site");
        fs::create_dir_all(root.join("blog")).unwrap();
        for file in ["blog/index.html", "a b#.PNG", ".env", "../private.txt"] {
            fs::write(root.join(file), file).unwrap();
        }
        std::os::unix::fs::symlink("../private.txt", root.join("link.txt")).unwrap();

        let replacement = |name: &Path| (name == "blog/new.css").then(|| Bytes::from("new"));
        assert_eq!(serve_file(&root, "/docs/", "/docs/blog/new.css", &replacement).unwrap().body(), "new");
        assert!(serve_file(&root, "/docs/", "/blog/", &replacement).is_none());

        let serve_file = |root, path| serve_file(root, "/", path, &|_| None);
        let image = serve_file(&root, "/a%20b%23.PNG").unwrap();
        assert_eq!(image.headers()[header::CONTENT_TYPE], "image/png");
        assert_eq!(serve_file(&root, "/blog/").unwrap().body(), "blog/index.html");
        assert_eq!(serve_file(&root, "/blog").unwrap().headers()[header::LOCATION], "/blog/");
        for path in ["/", "/.env", "/link.txt", "/../private.txt", "/%2e%2e/private.txt", "/blog/..%2f.env", "/%00"] {
            assert!(serve_file(&root, path).is_none(), "{path}");
        }
    }
}
