//! The feeds and sitemaps that WordPress's own take the place of. A copy would go on showing what the owner has deleted.

use std::collections::BTreeMap;

use trimsail_base::Result;

use crate::paths::extension;
use crate::site::Site;

/// `feed` or `sitemap` for the path of each. A podcast's feed stays, since WordPress's has no episodes.
pub fn replaced(site: &Site, has_posts: bool) -> Result<BTreeMap<String, &'static str>> {
    let mut found = BTreeMap::new();
    for path in site.files.keys().filter(|path| matches!(extension(path).as_str(), "xml" | "rss" | "atom")) {
        let bytes = site.folder.read(path)?;
        let text = String::from_utf8_lossy(&bytes);
        let root = text.split('<').skip(1).find(|tag| tag.starts_with(char::is_alphabetic)).unwrap_or_default();
        let kind = match root.split([' ', '>', '\n', '\r', '\t']).next() {
            Some("urlset" | "sitemapindex") => "sitemap",
            Some("rss" | "feed") if has_posts && !text.contains("\"audio/") => "feed",
            _ => continue,
        };
        found.insert(path.clone(), kind);
    }
    Ok(found)
}
