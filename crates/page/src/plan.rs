//! Which files should replace an image, and the markup that uses them.

use htmlize::escape_attribute;

use crate::sizing::Sizing;
use crate::{ImageFacts, Kind, Priority, View};

pub struct Plan<'a> {
    image: &'a ImageFacts,
    size: (u32, u32),
    sizing: Sizing,
    /// What to add to `style` along with `width` and `height`, where those are missing and safe to add.
    steadying: Option<&'a str>,
    /// The widths to encode, narrowest first.
    pub widths: Vec<u32>,
}

impl<'a> Plan<'a> {
    /// Without measurements the plan keeps the image's size, which is always safe.
    pub fn new(image: &'a ImageFacts) -> Option<Self> {
        let size = image.raster_size().filter(|_| image.kind != Kind::Candidate && image.broken.is_none())?;
        let has_a_side = image.element.get("width").or(image.element.get("height")).is_some();
        let steadying = image.element.steady_styles.first().filter(|_| !has_a_side).map(String::as_str);
        let sizing = Sizing::new(size, &image.views, &image.element.by_viewport);
        let mut plan = Self { image, size, sizing, steadying, widths: vec![size.0] };
        if plan.may_resize() {
            plan.widths = if image.kind == Kind::Img { plan.sizing.for_srcset() } else { vec![plan.sizing.widest()] };
        }
        Some(plan)
    }

    /// A smaller file may only stand in where the file's own size does not decide the layout.
    fn may_resize(&self) -> bool {
        let is_pinned = match self.image.kind {
            Kind::Img => {
                let has_size = self.image.has_dimensions == Some(true) || self.image.element.get("width").is_some();
                self.is_rewritable() && (has_size || self.steadying.is_some_and(|style| !style.contains(';')))
            }
            kind => kind == Kind::Background,
        };
        is_pinned && self.all_views().all(View::is_scaled)
    }

    /// The author's own `srcset` wins, and so does a script that sets `src`.
    fn is_rewritable(&self) -> bool {
        let is_scripted = self.image.in_initial_html == Some(false) || self.image.element.get("data-src").is_some();
        self.image.responsive == Some(false) && !is_scripted
    }

    fn all_views(&self) -> impl Iterator<Item = &View> {
        self.image.views.iter().chain(self.image.element.by_viewport.iter().map(|(_, view)| view))
    }

    /// What a browser asks for on this screen.
    pub fn requested_width(&self, view: &View) -> Option<u32> {
        self.sizing.requested_width(view)
    }

    /// The markup that shows `files`, given as width and URL, narrowest first. With none it only mends attributes.
    pub fn markup(&self, files: &[(u32, String)]) -> Option<String> {
        match self.image.kind {
            // Only the `url()`: the declaration may have a gradient or other layers beside it.
            Kind::Background => Some(format!("url(\"{}\")", files.last()?.1)),
            Kind::Img if self.is_rewritable() => self.img(files),
            _ => None,
        }
    }

    /// The `<link>` for a background that is the largest contentful paint, which browsers find late.
    pub fn preload(&self, files: &[(u32, String)]) -> Option<String> {
        let is_late = self.image.is_lcp() && self.image.fetch_priority != Some(Priority::High);
        let (_, url) = files.last().filter(|_| is_late && self.image.kind == Kind::Background)?;
        Some(format!(r#"<link rel="preload" as="image" href="{}" fetchpriority="high">"#, escape_attribute(url)))
    }

    fn img(&self, files: &[(u32, String)]) -> Option<String> {
        let element = &self.image.element;
        let mut attributes = element.attributes.clone();
        let mut set = |name: &str, value: String| match attributes.iter_mut().find(|(found, _)| found == name) {
            Some((_, old)) => *old = value,
            None => attributes.push((name.to_owned(), value)),
        };
        if let Some((_, largest)) = files.last() {
            set("src", largest.clone());
        }
        if files.len() > 1 {
            set("srcset", srcset(files));
            set("sizes", self.sizing.sizes());
        }
        if let Some(style) = self.steadying {
            set("width", self.size.0.to_string());
            set("height", self.size.1.to_string());
            if !style.is_empty() {
                let own = element.get("style").unwrap_or_default().trim_end_matches([';', ' ']);
                set("style", if own.is_empty() { style.to_owned() } else { format!("{own};{style}") });
            }
        }
        if self.image.is_lcp() {
            set("fetchpriority", "high".to_owned());
            attributes.retain(|(name, _)| name != "loading");
        } else if self.image.is_below_the_fold() && element.get("loading").is_none() {
            set("loading", "lazy".to_owned());
        }
        (attributes != element.attributes).then(|| img_tag(&attributes))
    }
}

/// The value of a `srcset` over `files`, given as width and URL.
pub fn srcset(files: &[(u32, String)]) -> String {
    files.iter().map(|(width, url)| format!("{} {width}w", url.replace(' ', "%20"))).collect::<Vec<_>>().join(", ")
}

/// An `<img>` with these attributes, their values escaped.
pub fn img_tag(attributes: &[(impl AsRef<str>, String)]) -> String {
    let written = attributes.iter().map(|(name, value)| format!(" {}=\"{}\"", name.as_ref(), escape_attribute(value)));
    format!("<img{}>", written.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn photo(tag: &str) -> ImageFacts {
        let image = crate::discover(tag.as_bytes(), None, &"https://site.test/".parse().unwrap()).images.remove(0);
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
        let plan = Plan::new(image)?;
        plan.markup(&plan.widths.iter().map(|&width| (width, format!("{width}.webp"))).collect::<Vec<_>>())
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
        assert_eq!(Plan::new(&measured("<img src=a.jpg>", "width:auto;height:auto")).unwrap().widths, [2000]);
    }

    #[test]
    fn the_authors_srcset_and_scripted_images_are_left_alone() {
        assert_eq!(markup(&measured("<img src=a.jpg srcset='b.jpg 2x'>", "")), None);
        assert_eq!(markup(&measured("<img src=a.jpg data-src=b.jpg>", "")), None);
    }
}
