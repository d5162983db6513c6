//! Rules about how one element uses its file.

use super::{Finding, Rule, Severity, place};
use crate::{Fit, ImageFacts, Kind, Loading, Priority, View};

/// Few eyes can tell a denser image from one of this many pixels for each CSS pixel.
const SHARP_ENOUGH_RATIO: f64 = 1.5;
/// Up to this size an image is an icon, in which every missing pixel shows.
const ICON_SIDE: f64 = 64.0;
/// Rounding moves a side by less than this many CSS pixels.
const ROUNDING: f64 = 2.0;
/// Deferring less than this saves nothing, and would stop a tracking pixel.
pub const WORTH_DEFERRING: u64 = 2048;

pub fn findings(image: &ImageFacts) -> impl Iterator<Item = Finding> {
    let rules =
        [lcp_late, too_small, distorted, wrong_srcset, wrong_sizes, layout_shift, eager_below_fold, missing_alt];
    rules.into_iter().filter_map(move |rule| rule(image))
}

fn lcp_late(image: &ImageFacts) -> Option<Finding> {
    const PRELOAD: &str = r#"add <link rel="preload" as="image" fetchpriority="high"> for it"#;
    let is_img = image.kind == Kind::Img;
    let (severity, cause, fix) = if !image.is_lcp() {
        return None;
    } else if image.loading == Some(Loading::Lazy) {
        (Severity::High, "loads lazily", r#"load it eagerly, with fetchpriority="high""#)
    } else if image.in_initial_html == Some(false) {
        (Severity::High, "is not named in the HTML", PRELOAD)
    } else if image.fetch_priority? != Priority::High {
        (Severity::Medium, "has no high priority", if is_img { r#"add fetchpriority="high""# } else { PRELOAD })
    } else {
        return None;
    };
    Some(Finding::new(Rule::LcpLate, severity, image, format!("is the largest contentful paint but {cause}"), fix))
}

/// The views in which an `<img>` has a box big enough to judge, with that box.
fn boxes(image: &ImageFacts) -> impl Iterator<Item = (&View, f64, f64)> {
    let is_judged = image.kind == Kind::Img && image.raster_size().is_some_and(|(width, height)| width.min(height) > 5);
    let boxes = image.views.iter().filter_map(|view| Some((view, view.rendered_width?, view.rendered_height?)));
    boxes.filter(move |&(view, width, height)| {
        is_judged && width.min(height) > 1.0 && view.object_fit != Some(Fit::None)
    })
}

fn too_small(image: &ImageFacts) -> Option<Finding> {
    let size = image.raster_size()?;
    boxes(image).find_map(|(view, width, height)| {
        let tolerance = if width.max(height) > ICON_SIDE { 0.75 } else { 1.0 };
        let ratio = view.device_pixel_ratio.unwrap_or(1.0).min(SHARP_ENOUGH_RATIO);
        let needed = view.needed_width(size)?;
        (f64::from(size.0) + 1.0 <= view.drawn_width(size)? * ratio * tolerance).then(|| {
            let message = format!("is {} px wide where {needed} px are drawn{}", size.0, place(view.screen.as_deref()));
            Finding::new(Rule::TooSmall, Severity::Low, image, message, "export it larger from its original")
        })
    })
}

fn distorted(image: &ImageFacts) -> Option<Finding> {
    let (own_width, own_height) = image.raster_size()?;
    let ratio = f64::from(own_width) / f64::from(own_height);
    let (view, width, height) = boxes(image).find(|&(view, width, height)| {
        let error = (width / ratio - height).abs().min((height * ratio - width).abs());
        view.object_fit.unwrap_or(Fit::Fill) == Fit::Fill && error > ROUNDING
    })?;
    let message = format!("is {own_width}x{own_height} but drawn at {width}x{height}{}", place(view.screen.as_deref()));
    let fix = "leave one side to auto in CSS, or set object-fit";
    Some(Finding::new(Rule::Distorted, Severity::Medium, image, message, fix))
}

fn wrong_srcset(image: &ImageFacts) -> Option<Finding> {
    let (claimed, (width, _)) = (image.descriptor_width?, image.raster_size()?);
    let (message, fix) = (format!("is {width} px wide but srcset says {claimed}w"), format!("write {width}w"));
    (claimed.abs_diff(width) > 1).then(|| Finding::new(Rule::WrongSrcset, Severity::Medium, image, message, fix))
}

fn wrong_sizes(image: &ImageFacts) -> Option<Finding> {
    let claimed = image.descriptor_width?;
    let message = if image.has_sizes == Some(false) {
        "has a w descriptor and no sizes, so browsers assume the whole viewport".to_owned()
    } else {
        let size = image.raster_size()?;
        boxes(image).find_map(|(view, ..)| {
            let promised = view.natural_width? * f64::from(claimed) / f64::from(size.0);
            let drawn = view.drawn_width(size)?;
            (promised > 0.0 && !(0.67..=1.5).contains(&(promised / drawn))).then(|| {
                format!("is drawn {drawn:.0} px wide{} but sizes says {promised:.0} px", place(view.screen.as_deref()))
            })
        })?
    };
    let fix = "set sizes to the width at which it is drawn";
    Some(Finding::new(Rule::WrongSizes, Severity::Medium, image, message, fix))
}

fn layout_shift(image: &ImageFacts) -> Option<Finding> {
    let is_hidden = image.views.iter().all(|view| view.screen.is_some() && view.rendered_width.is_none());
    if image.has_dimensions? || image.src.starts_with("data:") || is_hidden && !image.views.is_empty() {
        return None;
    }
    let (severity, message) = match image.sized_by_css {
        Some(true) => return None,
        Some(false) => (Severity::Medium, "has no width and height, so the page shifts when it loads"),
        None => (Severity::Low, "has no width and height, so the page shifts unless CSS sizes it"),
    };
    let fix = match image.width.zip(image.height) {
        Some((width, height)) => format!(r#"add width="{width}" height="{height}""#),
        None => "add width and height".to_owned(),
    };
    Some(Finding::new(Rule::LayoutShift, severity, image, message, fix))
}

fn eager_below_fold(image: &ImageFacts) -> Option<Finding> {
    let is_worthwhile = image.bytes.is_none_or(|bytes| bytes >= WORTH_DEFERRING) && !image.src.starts_with("data:");
    let (message, fix) = ("loads at once but starts off screen", r#"add loading="lazy""#);
    (image.loading? == Loading::Eager && image.is_below_the_fold() && is_worthwhile)
        .then(|| Finding::new(Rule::EagerBelowFold, Severity::Low, image, message, fix))
}

fn missing_alt(image: &ImageFacts) -> Option<Finding> {
    let fix = r#"describe it in alt, or write alt="" if it only decorates"#;
    (!image.has_alt?).then(|| Finding::new(Rule::MissingAlt, Severity::Low, image, "has no alt attribute", fix))
}
