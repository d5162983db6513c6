//! Where a built site is served.

use trimsail_base::{Error, Result};
use trimsail_web::Url;

/// The URL of the site's root, from a path such as `/docs/` or a whole URL. With no host given it gets a made-up one.
pub fn base_url(base: Option<&str>) -> Result<Url> {
    let nowhere: Url = "http://site.invalid/".parse().expect("a valid URL");
    let base = base.unwrap_or_default();
    let url = nowhere.join(&format!("{}/", base.trim_end_matches('/'))).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none()).ok_or_else(
        || {
            let message =
                format!("base is {base}; give a path such as /docs/, or a URL such as https://example.com/docs/");
            Error::invalid_argument(message).with("argument", "base")
        },
    )
}
