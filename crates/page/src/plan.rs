//! Which files should replace an image, and the markup that uses them.

use htmlize::escape_attribute;
use trimsail_web::Viewport;

use crate::sizing::Sizing;
use crate::{ImageFacts, Kind, Origin, Priority, View};

pub struct ReplacementPlan<'a> {
    image: &'a ImageFacts,
    size: (u32, u32),
    sizing: Sizing,
    /// The widths to encode, narrowest first.
    pub widths: Vec<u32>,
}

impl<'a> ReplacementPlan<'a> {
    /// Without measurements the plan keeps the image's size, which is always safe.
    pub fn new(image: &'a ImageFacts) -> Option<Self> {
        let is_replaceable = image.kind != Kind::Candidate && image.broken.is_none() && !image.is_sized_by_exif;
        if !is_replaceable {
            return None;
        }
        let size = image.raster_size()?;
        let largest = &image.element.largest_views;
        let sizing =
            Sizing::new(size, if largest.is_empty() { &image.views } else { largest }, &image.element.by_viewport);
        let widths = match image.kind {
            _ if !image.may_be_resized() => vec![size.0],
            Kind::Img => sizing.for_srcset(),
            _ => vec![sizing.widest()],
        };
        Some(Self { image, size, sizing, widths })
    }

    /// Whether the page loads the replacement once all markup is pasted.
    pub fn takes_effect(&self) -> bool {
        let element = &self.image.element;
        let is_written =
            self.image.kind == Kind::Background && !element.origins.is_empty() || self.image.is_rewritable();
        is_written || element.is_copied && self.image.responsive != Some(true)
    }

    /// Whether the markup keeps the original in `src`, for the page's scripts, and as the widest of its files.
    pub fn keeps_original(&self) -> bool {
        self.image.kind == Kind::Img && self.image.takes_handler()
    }

    /// Whether the markup keeps the screen of `view` from loading it at all.
    pub fn defers(&self, view: &View) -> bool {
        self.becomes_lazy() && self.image.is_rewritable() && view.rendered_width.is_none()
    }

    fn becomes_lazy(&self) -> bool {
        self.image.is_below_the_fold() && self.image.element.get("loading").is_none()
    }

    /// What a browser asks for on this screen.
    pub fn requested_width(&self, view: &View) -> Option<u32> {
        let largest = self.image.element.largest_views.iter().find(|largest| largest.screen == view.screen);
        let view = largest.unwrap_or(view);
        // `sizes` holds for a hidden image too.
        let viewport = if view.device_pixel_ratio > Some(1.0) { Viewport::PHONE } else { Viewport::DESKTOP };
        let when_hidden = || self.sizing.needed_width(viewport.width, viewport.pixel_ratio);
        Some(self.sizing.requested_width(view).unwrap_or_else(when_hidden))
    }

    /// What to write at `origin` to show `files`, given as width and URL, narrowest first. With none it only mends
    /// attributes.
    pub fn markup(&self, origin: &Origin, files: &[(u32, String)]) -> Option<String> {
        match self.image.kind {
            Kind::Background => {
                // With nothing to quote, it fits a stylesheet and a `style` attribute in either kind of quotes.
                let escape = |c: char| if " \"'()\\".contains(c) { format!("%{:02X}", c as u8) } else { c.into() };
                let reference: String = files.last()?.1.chars().map(escape).collect();
                Some(if origin.text == origin.reference { reference } else { format!("url({reference})") })
            }
            Kind::Img if self.image.is_rewritable() => self.img(files),
            _ => None,
        }
    }

    /// The `<link>` for a background that is the largest contentful paint, which browsers find late.
    pub fn preload(&self, files: &[(u32, String)]) -> Option<String> {
        let is_late = self.image.is_lcp() && self.image.fetch_priority != Some(Priority::High);
        if !is_late || self.image.kind != Kind::Background {
            return None;
        }
        let (_, url) = files.last()?;
        Some(format!(r#"<link rel="preload" as="image" href="{}" fetchpriority="high">"#, escape_attribute(url)))
    }

    fn img(&self, files: &[(u32, String)]) -> Option<String> {
        let element = &self.image.element;
        let mut attributes = element.attributes.clone();
        let mut set = |name: &str, value: String| match attributes.iter_mut().find(|(found, _)| found == name) {
            Some((_, old)) => *old = value,
            None => attributes.push((name.to_owned(), value)),
        };
        let (steadying, keeps_src) = (self.image.steadying(), self.keeps_original());
        // All that has to go if a script gives the element another picture.
        let mut added = Vec::new();
        match files {
            [] => {}
            [(_, only)] if keeps_src => set("srcset", only.replace(' ', "%20")),
            [(_, only)] => set("src", only.clone()),
            [.., (_, largest)] => {
                if !keeps_src {
                    set("src", largest.clone());
                }
                set("srcset", srcset(files));
                set("sizes", self.sizing.sizes());
            }
        }
        if !files.is_empty() {
            added.push("srcset");
        }
        if let Some(style) = steadying {
            set("width", self.size.0.to_string());
            set("height", self.size.1.to_string());
            added.extend(["width", "height"]);
            if !style.is_empty() {
                let own = element.get("style").unwrap_or_default().trim_end_matches([';', ' ']);
                set("style", if own.is_empty() { style.to_owned() } else { format!("{own};{style}") });
            }
        }
        if keeps_src && !added.is_empty() {
            set(
                "onload",
                handler(element.get("src").unwrap_or_default(), &added, (files.len() > 1).then_some(self.size.0)),
            );
        }
        if self.image.is_lcp() {
            set("fetchpriority", "high".to_owned());
            attributes.retain(|(name, _)| name != "loading");
        } else if self.becomes_lazy() {
            set("loading", "lazy".to_owned());
        }
        (attributes != element.attributes).then(|| img_tag(&attributes))
    }
}

/// An `onload` handler that takes the `added` attributes off once a script has replaced `src`. If the markup offers
/// files narrower than the `original` width, it also asks for that on a click, and for enough when the element grows.
/// Pasted markup has no other script to rely on.
fn handler(src: &str, added: &[&str], original: Option<u32>) -> String {
    let src = src.replace('\\', "\\\\").replace('\'', "\\'").replace(['\n', '\r'], "");
    let names = added.iter().map(|name| format!("'{name}'")).collect::<Vec<_>>().join(",");
    let mut code =
        format!("if(this.getAttribute('src')!='{src}')for(const name of[{names}])this.removeAttribute(name)");
    if let Some(width) = original {
        code += &format!(";this.addEventListener('click',()=>this.sizes='{width}px')");
        code += ";new ResizeObserver(()=>{if(this.width>this.naturalWidth+1)this.sizes=this.width+'px'}).observe(this)";
    }
    code
}

/// The value of a `srcset` over `files`, given as width and URL.
pub fn srcset(files: &[(u32, String)]) -> String {
    files.iter().map(|(width, url)| format!("{} {width}w", url.replace(' ', "%20"))).collect::<Vec<_>>().join(", ")
}

/// An `<img>` with these attributes, their values escaped.
pub fn img_tag(attributes: &[(impl AsRef<str>, String)]) -> String {
    tag("img", attributes)
}

/// A `<source>` with these attributes, their values escaped.
pub fn source_tag(attributes: &[(impl AsRef<str>, String)]) -> String {
    tag("source", attributes)
}

fn tag(name: &str, attributes: &[(impl AsRef<str>, String)]) -> String {
    let written = attributes.iter().map(|(name, value)| format!(" {}=\"{}\"", name.as_ref(), escape_attribute(value)));
    format!("<{name}{}>", written.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn photo(tag: &str) -> ImageFacts {
        let url = "https://site.test/".parse().unwrap();
        let image = crate::discover(tag.as_bytes(), None, &url, crate::rewrite::Allowed::ALL).images.remove(0);
        ImageFacts { width: Some(2000), height: Some(1000), ..image }
    }

    fn measured(tag: &str, steady: &str) -> ImageFacts {
        let view = |width, ratio| View {
            rendered_width: Some(width),
            device_pixel_ratio: Some(ratio),
            in_viewport: Some(false),
            ..View::default()
        };
        let mut image = ImageFacts { views: vec![view(400.0, 1.75), view(300.0, 1.0)], ..photo(tag) };
        image.element.by_viewport =
            [(412, 400.0), (767, 600.0), (1199, 300.0), (1920, 300.0)].map(|(at, width)| (at, view(width, 1.0))).into();
        image.element.steady_styles = vec![steady.to_owned()];
        image
    }

    fn markup(image: &ImageFacts) -> Option<String> {
        let plan = ReplacementPlan::new(image)?;
        plan.markup(
            &image.element.origins[0],
            &plan.widths.iter().map(|&width| (width, format!("{width}.webp"))).collect::<Vec<_>>(),
        )
    }

    #[test]
    fn without_measurements_only_the_file_changes() {
        let image = photo("<img class=wide src=a.jpg width=20 alt='\"><b>'>");
        assert_eq!(
            markup(&image).unwrap(),
            r#"<img class="wide" src="2000.webp" width="20" alt="&quot;&gt;&lt;b&gt;">"#
        );
    }

    #[test]
    fn measurements_give_widths_sizes_dimensions_and_laziness() {
        assert_eq!(
            markup(&measured("<img src=a.jpg style='color:red;'>", "height:auto")).unwrap(),
            "<img src=\"1200.webp\" style=\"color:red;height:auto\" srcset=\"300.webp 300w, 700.webp 700w, 1200.webp 1200w\" \
             sizes=\"(max-width: 412px) 400px, (max-width: 767px) 600px, 300px\" width=\"2000\" height=\"1000\" loading=\"lazy\">"
        );
    }

    #[test]
    fn an_image_whose_own_size_decides_the_layout_keeps_it() {
        assert_eq!(
            ReplacementPlan::new(&measured("<img src=a.jpg>", "width:auto;height:auto")).unwrap().widths,
            [2000]
        );
    }

    #[test]
    fn the_authors_srcset_and_scripted_images_are_left_alone() {
        assert_eq!(markup(&measured("<img src=a.jpg srcset='b.jpg 2x'>", "")), None);
        assert_eq!(markup(&measured("<img src=a.jpg data-src=b.jpg>", "")), None);
    }
}
