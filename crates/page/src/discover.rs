//! Facts from the HTML alone.

use std::collections::{HashMap, HashSet};

use trimsail_markup::html::{self, Holds, Tag};
use trimsail_markup::srcset::{self, Descriptor};
use trimsail_markup::{Source, css};
use trimsail_web::Url;

use crate::origin::Lines;
use crate::rewrite::{Allowed, Scripts};
use crate::{Element, ImageFacts, Kind, Loading, MAX_TAGS, MAX_USES, Origin, Priority};

/// Servers refuse longer URLs, and every reference on a page would inherit a longer base.
const MAX_BASE_LENGTH: usize = 8192;

/// The images of one page.
#[derive(Debug, Default)]
pub struct Document {
    pub images: Vec<ImageFacts>,
    /// How many more there were than [`MAX_USES`].
    pub left_out: usize,
    /// Whether the page went on after [`MAX_TAGS`].
    pub has_more_tags: bool,
    /// Every image URL that a browser finds in the HTML itself.
    pub(crate) named: HashSet<String>,
    pub(crate) preloaded: HashMap<String, Priority>,
    /// Where CSS names each URL.
    pub(crate) backgrounds: HashMap<String, Vec<Origin>>,
    pub(crate) scripts: Scripts,
    pub(crate) allows_inline_styles: bool,
}

/// Finds each `<img>`, and each file that its `srcset` or `<picture>` offers.
pub fn discover(bytes: &[u8], content_type: Option<&str>, url: &Url, by_host: Allowed) -> Document {
    let charset = content_type.and_then(|value| {
        let mut parameters = value.split(';').filter_map(|parameter| parameter.trim().split_once('='));
        parameters.find(|(name, _)| name.eq_ignore_ascii_case("charset")).map(|(_, value)| value.trim_matches('"'))
    });
    let start = within_tag_limit(bytes);
    let source = Source::html(start, charset);
    let tags = html::tags(source.text());
    let live = || tags.iter().filter(|tag| !tag.inert);
    let declared_base = live().filter(|tag| tag.name == "base").find_map(|tag| tag.get("href"));
    let base = base_url(declared_base, url);

    let mut document = Document { has_more_tags: start.len() < bytes.len(), ..Document::default() };
    let (lines, allowed) = (Lines::of(source.text()), by_host.under_tags(&tags));
    document.allows_inline_styles = allowed.inline_styles;
    if has_scripts(&tags) {
        document.scripts = if allowed.event_handlers { Scripts::Guarded } else { Scripts::Unguarded };
    }
    let mut sources: HashMap<usize, Vec<Element>> = HashMap::new();
    for tag in live() {
        let picture = tag.parent.filter(|&parent| tags[parent].name == "picture");
        match (tag.name.as_str(), picture) {
            ("source", Some(picture)) => sources.entry(picture).or_default().push(element(tag)),
            ("img", _) if document.images.len() == MAX_USES => document.left_out += 1,
            ("img", _) => {
                let sources = picture.and_then(|picture| sources.remove(&picture)).unwrap_or_default();
                let img = Element { origins: vec![lines.of_tag(tag)], scripts: document.scripts, ..element(tag) };
                document.add(offered(&img, &sources, &base));
            }
            ("style", _) => {
                let css = &source.text()[tag.content.clone()];
                document.note_backgrounds(lines.of_css(css, tag.content.start, tag.content.end), &base);
            }
            ("link", _) if is_image_preload(tag) => {
                let set = srcset::parse(tag.get("imagesrcset").unwrap_or_default());
                let urls = set.iter().map(|candidate| candidate.url).chain(tag.get("href"));
                let priority = priority(tag.get("fetchpriority"));
                let urls = urls.take(MAX_USES - document.preloaded.len()).filter_map(|url| resolve(&base, url));
                document.preloaded.extend(urls.map(|url| (url, priority)));
            }
            _ => {}
        }
        if let Some(style) = tag.attribute("style") {
            document.note_backgrounds(lines.of_css(&style.value, style.range.start, style.range.end), &base);
        }
        let styled = tag.get("style").map(css::urls).unwrap_or_default();
        let others = styled.iter().map(|found| found.url.as_str()).chain(tag.get("poster"));
        let others = others.take(MAX_USES.saturating_sub(document.named.len()));
        document.named.extend(others.filter_map(|url| resolve(&base, url)));
    }
    document
}

/// The URL of each file that a page's attributes load: images, stylesheets, scripts and the like.
pub fn resources(bytes: &[u8], url: &Url) -> Vec<Url> {
    let tags = html::tags(Source::html(within_tag_limit(bytes), None).text());
    let attributes = tags.iter().flat_map(|tag| tag.attributes.iter().map(move |attribute| (tag, attribute)));
    let loads = attributes.filter(|(tag, attribute)| Holds::of(&tag.name, &attribute.name) == Some(Holds::Resource));
    loads.filter_map(|(_, attribute)| url.join(&attribute.value).ok()).collect()
}

pub(crate) fn within_tag_limit(html: &[u8]) -> &[u8] {
    let mut openings = html.iter().enumerate().filter(|&(_, &byte)| byte == b'<');
    openings.nth(MAX_TAGS).map_or(html, |(at, _)| &html[..at])
}

impl Document {
    pub(crate) fn add(&mut self, uses: impl IntoIterator<Item = ImageFacts>) {
        for image in uses {
            if self.images.len() == MAX_USES {
                self.left_out += 1;
                continue;
            }
            self.named.insert(image.src.clone());
            self.images.push(image);
        }
    }
}

pub(crate) fn base_url(declared: Option<&str>, page: &Url) -> Url {
    let declared = declared.filter(|href| href.len() <= MAX_BASE_LENGTH);
    declared.and_then(|href| page.join(href).ok()).unwrap_or_else(|| page.clone())
}

pub(crate) fn element(tag: &Tag) -> Element {
    let attributes = tag.attributes.iter().map(|attribute| (attribute.name.clone(), attribute.value.clone()));
    Element { attributes: attributes.collect(), ..Element::default() }
}

pub(crate) fn is_script(tag: &Tag) -> bool {
    tag.name == "script" && tag.get("type").is_none_or(|kind| !kind.contains("json"))
}

/// The code in a tag's event handlers and `javascript:` links.
pub(crate) fn handlers(tag: &Tag) -> impl Iterator<Item = &str> {
    let code = tag.attributes.iter().filter(|it| it.name.starts_with("on") || it.value.starts_with("javascript:"));
    code.map(|attribute| attribute.value.as_str())
}

pub(crate) fn has_scripts(tags: &[Tag]) -> bool {
    tags.iter().any(|tag| !tag.inert && (is_script(tag) || handlers(tag).next().is_some()))
}

pub(crate) fn is_image_preload(tag: &Tag) -> bool {
    tag.has_word("rel", "preload") && tag.has_word("as", "image")
}

/// The absolute URL of the file that `reference` names.
pub(crate) fn resolve(base: &Url, reference: &str) -> Option<String> {
    if reference.trim_ascii().is_empty() {
        return None;
    }
    let mut url = base.join(reference).ok()?;
    url.set_fragment(None);
    Some(url.into())
}

fn priority(attribute: Option<&str>) -> Priority {
    match attribute.map(str::to_ascii_lowercase).as_deref() {
        Some("high") => Priority::High,
        Some("low") => Priority::Low,
        _ => Priority::Auto,
    }
}

/// What the attributes of an `<img>` say, whichever file it shows.
pub(crate) fn describe(img: &Element, sources: &[Element]) -> ImageFacts {
    // A percentage is no size: it gives the browser no aspect ratio.
    let is_size = |name| {
        img.get(name).is_some_and(|size| size.trim().starts_with(|c: char| c.is_ascii_digit()) && !size.contains('%'))
    };
    let is_lazy = img.get("loading").is_some_and(|loading| loading.eq_ignore_ascii_case("lazy"));
    ImageFacts {
        alt: img.get("alt").map(str::to_owned),
        has_alt: Some(img.get("alt").is_some()),
        has_dimensions: Some(is_size("width") && is_size("height")),
        loading: Some(if is_lazy { Loading::Lazy } else { Loading::Eager }),
        fetch_priority: Some(priority(img.get("fetchpriority"))),
        responsive: Some(!sources.is_empty() || img.get("srcset").is_some_and(|set| !set.trim().is_empty())),
        element: img.clone(),
        ..ImageFacts::default()
    }
}

/// The files that an `<img>` may show. The first stands for the element: its `src`, unless browsers pass that over
/// for the `srcset`, and then its last candidate.
pub(crate) fn offered(img: &Element, sources: &[Element], base: &Url) -> Vec<ImageFacts> {
    let mut files = Vec::new();
    for owner in sources.iter().chain([img]) {
        for candidate in srcset::parse(owner.get("srcset").unwrap_or_default()).into_iter().take(MAX_USES - files.len())
        {
            let Some(src) = resolve(base, candidate.url) else { continue };
            let descriptor_width = if let Descriptor::Width(width) = candidate.descriptor { Some(width) } else { None };
            let has_sizes = descriptor_width.map(|_| owner.get("sizes").is_some());
            files.push(ImageFacts { src, kind: Kind::Candidate, descriptor_width, has_sizes, ..ImageFacts::default() });
        }
    }
    let replaces_src = srcset::parse(img.get("srcset").unwrap_or_default())
        .iter()
        .any(|candidate| matches!(candidate.descriptor, Descriptor::Width(_) | Descriptor::Density(1.0)));
    let shown = match img.get("src").and_then(|src| resolve(base, src)) {
        Some(src) => match files.iter().rposition(|file| file.src == src) {
            Some(index) => files.remove(index),
            None if replaces_src && !files.is_empty() => {
                let fallback = ImageFacts { src, kind: Kind::Candidate, ..ImageFacts::default() };
                let last = files.len() - 1;
                std::mem::replace(&mut files[last], fallback)
            }
            None => ImageFacts { src, ..ImageFacts::default() },
        },
        None => match files.pop() {
            Some(last) => last,
            None => return files,
        },
    };
    let ImageFacts { src, descriptor_width, has_sizes, .. } = shown;
    files.insert(
        0,
        ImageFacts { src, descriptor_width, has_sizes, in_initial_html: Some(true), ..describe(img, sources) },
    );
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(html: &[u8], content_type: Option<&str>) -> Document {
        discover(html, content_type, &"https://site.test/blog/post.html".parse().unwrap(), Allowed::ALL)
    }

    fn urls(html: &str) -> Vec<String> {
        found(html.as_bytes(), None).images.iter().map(|image| image.src.replace("https://site.test", "")).collect()
    }

    #[test]
    fn urls_resolve_as_in_a_browser() {
        assert_eq!(urls("<IMG SRC=' a b.jpg?x=1&amp;y=2#top '>"), ["/blog/a%20b.jpg?x=1&y=2"]);
        assert_eq!(urls("<img src=a.jpg><base target=_top><base href=/img/><base href=/no/>"), ["/img/a.jpg"]);
        assert_eq!(urls("<img src='data:image/gif;base64,R0lG'>"), ["data:image/gif;base64,R0lG"]);
        assert_eq!(urls("<img srcset='/w_1,h_2/a.jpg 1x,/b.jpg 2x'>"), ["/b.jpg", "/w_1,h_2/a.jpg"]);
        assert_eq!(urls("<img src=/a.jpg srcset=/a.webp>"), ["/a.webp", "/a.jpg"]);
        assert_eq!(urls("<img src=/a.jpg srcset='/b.jpg 2x'>"), ["/a.jpg", "/b.jpg"]);
    }

    #[test]
    fn what_a_browser_does_not_load_is_ignored() {
        let html = "<!-- <img src=a> --><template><img src=b></template><script>'<img src=c>'</script>\
            <textarea><img src=d></textarea><img src=''><img><video><source srcset=e></video>";
        assert_eq!(urls(html), [""; 0]);
    }

    #[test]
    fn a_picture_offers_its_sources_with_their_own_sizes() {
        let html = b"<picture><source srcset='a.avif 400w'><img src=b.jpg srcset='b.jpg 400w, c.jpg 800w' sizes=50vw \
            alt='' width=4 height=3 loading=LAZY></picture><img src=d.jpg width=100% height=3>";
        let images = found(html, None).images;
        let summary: Vec<_> =
            images.iter().map(|image| (image.kind, image.descriptor_width, image.has_sizes)).collect();
        let candidates = [(Kind::Candidate, Some(400), Some(false)), (Kind::Candidate, Some(800), Some(true))];
        assert_eq!(
            summary,
            [(Kind::Img, Some(400), Some(true)), candidates[0], candidates[1], (Kind::Img, None, None)]
        );
        let attributes = |image: &ImageFacts| (image.has_alt, image.has_dimensions, image.loading, image.responsive);
        assert_eq!(attributes(&images[0]), (Some(true), Some(true), Some(Loading::Lazy), Some(true)));
        assert_eq!(attributes(&images[3]), (Some(false), Some(false), Some(Loading::Eager), Some(false)));
    }

    #[test]
    fn the_servers_charset_decodes_the_page() {
        let page = found(b"<img src=a.jpg alt='\xe4\xe0'>", Some("text/html; Charset=\"windows-1251\""));
        assert_eq!(page.images[0].alt.as_deref(), Some("да"));
    }

    #[test]
    fn a_page_is_read_up_to_the_tag_limit() {
        let page = found(format!("<img src=a.jpg><!--{}--><img src=b.jpg>", "<".repeat(MAX_TAGS)).as_bytes(), None);
        assert_eq!((page.images.len(), page.has_more_tags), (1, true));
    }

    #[test]
    fn images_past_the_cap_are_counted() {
        let page = found("<img src=a.jpg>".repeat(MAX_USES + 7).as_bytes(), None);
        assert_eq!((page.images.len(), page.left_out), (MAX_USES, 7));
    }
}
