//! What is known about an image on a page. A fact is known or absent, never guessed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Origin;
use crate::rewrite::Scripts;

/// One use of one file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ImageFacts {
    /// The file's URL, or any name for it.
    #[serde(default)]
    pub src: String,
    #[serde(default)]
    pub kind: Kind,
    /// The page that uses it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    /// A CSS selector for the element.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,

    /// The file's size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// By content: jpg, png, gif, webp, avif, svg and so on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    /// The file's own width in pixels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width: Option<u32>,
    /// The file's own height in pixels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub height: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub animated: Option<bool>,
    /// The Content-Type that the server sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    /// Whether its metadata holds a location.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has_gps: Option<bool>,
    /// Why a visitor would not see it, such as a 404.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub broken: Option<String>,
    /// Its EXIF density gives it another natural size than that of its pixels, which a new file would not have.
    #[serde(skip)]
    pub is_sized_by_exif: bool,
    /// The smallest sizes that encoding it really gave.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recompressed: Vec<Recompressed>,

    #[serde(skip_serializing_if = "Option::is_none")]
    pub alt: Option<String>,
    /// Whether there is an alt attribute. An empty one counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has_alt: Option<bool>,
    /// Whether there are both width and height attributes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has_dimensions: Option<bool>,
    /// Whether CSS reserves its space, or takes it out of the flow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sized_by_css: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loading: Option<Loading>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fetch_priority: Option<Priority>,
    /// Whether the HTML names it, so that it is found without running CSS or scripts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_initial_html: Option<bool>,
    /// Whether the element has a srcset or is in a picture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub responsive: Option<bool>,
    /// The width that this file's w descriptor claims.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub descriptor_width: Option<u32>,
    /// Whether the srcset that names it has a sizes attribute beside it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has_sizes: Option<bool>,

    /// How it appears on each screen that was measured.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub views: Vec<View>,
    #[serde(skip)]
    pub element: Element,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Img,
    // Offered by a srcset or a picture, and not known to be loaded.
    Candidate,
    Background,
    // A video's poster, an SVG image element, or a file that a script loaded.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Loading {
    #[serde(alias = "auto")]
    Eager,
    Lazy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    Auto,
    High,
    Low,
}

/// What the file weighs once encoded again at this width.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Recompressed {
    pub width: u32,
    pub bytes: u64,
    pub format: String,
}

/// An image on one screen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct View {
    /// A name for the screen, such as phone or desktop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screen: Option<String>,
    /// Left out, one CSS pixel is one pixel of the screen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device_pixel_ratio: Option<f64>,
    /// The width of its box in CSS pixels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rendered_width: Option<f64>,
    /// The height of its box in CSS pixels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rendered_height: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object_fit: Option<Fit>,
    /// Whether it shows before any scrolling.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_viewport: Option<bool>,
    /// Whether it is the largest contentful paint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_lcp: Option<bool>,
    /// The element's naturalWidth, which the browser derives from sizes under a w descriptor.
    #[serde(skip)]
    pub natural_width: Option<f64>,
    /// The screen never loaded it, since it is lazy and out of reach.
    #[serde(skip)]
    pub is_unloaded: bool,
}

/// How an image fills its box, as `object-fit` or `background-size` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fit {
    Fill,
    Contain,
    Cover,
    None,
    ScaleDown,
}

/// What it takes to write an element again.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    pub attributes: Vec<(String, String)>,
    /// The declarations, possibly none, under which adding `width` and `height` was seen to move nothing.
    pub steady_styles: Vec<String>,
    /// How it is drawn at a series of viewport widths, narrowest first.
    pub by_viewport: Vec<(u32, View)>,
    /// Where it is written. There is no such place if a script made it.
    pub origins: Vec<Origin>,
    /// Those of its page. They are guarded if an event handler may be added.
    pub scripts: Scripts,
    /// Where the page uses its file more than once, the largest use on each screen.
    pub largest_views: Vec<View>,
    /// A script shows its file in another place too.
    pub is_copied: bool,
    /// The page's CSS enlarges it in some state, or another use of its file needs every pixel.
    pub keeps_size: bool,
}

impl Element {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(found, _)| found == name).map(|(_, value)| value.as_str())
    }
}

impl ImageFacts {
    pub fn is_lcp(&self) -> bool {
        self.views.iter().any(|view| view.is_lcp == Some(true))
    }

    /// Whether it is known to start off screen everywhere.
    pub fn is_below_the_fold(&self) -> bool {
        !self.is_lcp() && !self.views.is_empty() && self.views.iter().all(|view| view.in_viewport == Some(false))
    }

    /// A smaller file may only stand in where the file's own size does not decide the layout, and where nothing can
    /// enlarge it unnoticed.
    pub(crate) fn may_be_resized(&self) -> bool {
        let element = &self.element;
        let is_safe = match self.kind {
            Kind::Img => {
                let has_size = self.has_dimensions == Some(true) || element.get("width").is_some();
                let is_pinned = has_size || self.steadying().is_some_and(|style| !style.contains(';'));
                self.is_rewritable() && is_pinned && (element.scripts == Scripts::None || self.takes_handler())
            }
            // Other pages share a stylesheet.
            Kind::Background => {
                element.scripts == Scripts::None && element.origins.iter().all(|origin| origin.stylesheet.is_none())
            }
            Kind::Candidate | Kind::Other => false,
        };
        let mut views = self.views.iter().chain(element.by_viewport.iter().map(|(_, view)| view));
        is_safe && !element.keeps_size && views.all(View::is_scaled)
    }

    /// The author's own `srcset` wins, and so does a script that sets `src`.
    pub(crate) fn is_rewritable(&self) -> bool {
        let is_scripted = self.element.origins.is_empty() || self.element.get("data-src").is_some();
        self.responsive == Some(false) && !is_scripted
    }

    /// Whether its markup can look after itself with an `onload` handler.
    pub(crate) fn takes_handler(&self) -> bool {
        let element = &self.element;
        let is_free = element.scripts == Scripts::Guarded && element.get("onload").is_none();
        is_free && !element.is_copied && !self.views.is_empty()
    }

    /// What to add to `style` along with `width` and `height`, where those are missing and safe to add.
    pub(crate) fn steadying(&self) -> Option<&str> {
        let has_a_side = self.element.get("width").or(self.element.get("height")).is_some();
        // A script may give the element a picture of another shape.
        let is_lasting = self.element.scripts == Scripts::None || self.takes_handler();
        self.element.steady_styles.first().filter(|_| !has_a_side && is_lasting).map(String::as_str)
    }

    /// The file's size in pixels, unless that is unknown or means nothing, as for SVG.
    pub fn raster_size(&self) -> Option<(u32, u32)> {
        let size = self.width.zip(self.height).filter(|&(width, height)| width > 0 && height > 0);
        size.filter(|_| self.format_name().as_deref() != Some("svg"))
    }

    /// The format in one spelling, however the caller wrote it.
    pub(crate) fn format_name(&self) -> Option<String> {
        self.format.as_deref().map(format_name)
    }
}

/// `jpg` for `JPEG`, `image/jpeg; q=1` and the like.
pub(crate) fn format_name(format_or_type: &str) -> String {
    let lower = format_or_type.to_ascii_lowercase();
    let name = lower.split([';', '+']).next().unwrap_or_default().trim();
    match name.trim_start_matches("image/").trim_start_matches("x-") {
        "jpeg" | "pjpeg" => "jpg",
        "apng" => "png",
        "ms-bmp" => "bmp",
        "heif" => "heic",
        "icon" | "vnd.microsoft.icon" => "ico",
        other => other,
    }
    .to_owned()
}

impl View {
    /// Whether the file is scaled to its box, so that one of another size would look the same.
    pub(crate) fn is_scaled(&self) -> bool {
        !matches!(self.object_fit, Some(Fit::None | Fit::ScaleDown))
    }

    /// The CSS width at which the whole of a file of this size is drawn, the part that is cropped away included.
    pub fn drawn_width(&self, (width, height): (u32, u32)) -> Option<f64> {
        let across = self.rendered_width.filter(|&side| side > 0.0);
        let down =
            self.rendered_height.filter(|&side| side > 0.0).map(|side| side * f64::from(width) / f64::from(height));
        let sides = across.into_iter().chain(down);
        match self.object_fit.unwrap_or(Fit::Fill) {
            Fit::Fill | Fit::Cover => sides.reduce(f64::max),
            Fit::Contain => sides.reduce(f64::min),
            Fit::ScaleDown => sides.reduce(f64::min).map(|side| side.min(width.into())),
            // A sprite or a tile: the box says nothing about how much of the file is wanted.
            Fit::None => Some(width.into()),
        }
    }

    /// The width in pixels that a file of this shape needs to look sharp here.
    pub fn needed_width(&self, size: (u32, u32)) -> Option<u32> {
        Some((self.drawn_width(size)? * self.device_pixel_ratio.unwrap_or(1.0)).ceil().max(1.0) as u32)
    }
}
