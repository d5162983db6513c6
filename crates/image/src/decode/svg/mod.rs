//! SVG, through resvg. It is drawn at the size that is needed.

pub(super) mod document;
mod fonts;
mod pictures;

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, Options, Resolvers, Tree};
use trimsail_base::{Error, Result};

use self::fonts::Fonts;
use self::pictures::Pictures;
use super::{Header, Need, RawFrame, damaged};
use crate::geometry::Window;
use crate::limits::MAX_SVG_DEPTH;
use crate::metadata::Metadata;
use crate::samples::{Channels, Packed, Samples};
use crate::{Format, Size};

/// The largest canvas that is drawn only to be shrunk.
pub(crate) const MOST_OVERSAMPLED_PIXELS: u64 = 1 << 22;

/// Reads the XML alone. Styles and references are followed only while drawing, which may be isolated.
pub(super) fn header(bytes: &[u8]) -> Result<Header> {
    let text = document::text(bytes)?;
    let xml = document::parse(&text)?;
    let bare = Tree::from_str(&document::bare_root(&xml)?, &options(), &Resolvers::default()).map_err(failure)?;
    let (width, height) = (f64::from(bare.size().width()), f64::from(bare.size().height()));
    let size = Size::new((width.round() as u32).max(1), (height.round() as u32).max(1));
    Ok(Header {
        has_alpha: true,
        exact_size: Some((width, height)),
        left_out: document::left_out(&xml),
        ..Header::new(Format::Svg, size, Metadata::default())
    })
}

/// An SVG that gives no size, with a view box as large as its shapes, as in sharp. Masks are often written so.
#[cfg(feature = "edit")]
pub(crate) fn sized_by_content(bytes: &[u8]) -> Option<Vec<u8>> {
    /// This runs outside the child, so it takes only a short file with no references, whose work is small.
    const LONGEST: usize = 16 << 10;
    let text = str::from_utf8(bytes).ok().filter(|text| text.len() <= LONGEST)?.trim_start();
    if ["href", "url(", "&"].iter().any(|reference| text.contains(reference)) {
        return None;
    }
    let xml = document::parse(text).ok()?;
    let root = xml.root_element();
    if root.has_attribute("viewBox") || ["width", "height"].iter().any(|side| document::is_absolute(root, side)) {
        return None;
    }
    let shapes = Tree::from_xmltree(&xml, &options(), &Resolvers::default()).ok()?.root().abs_bounding_box()?;
    let after_name = text[root.range().start..].strip_prefix("<svg")?;
    Some(format!(r#"<svg viewBox="0 0 {} {}"{after_name}"#, shapes.width(), shapes.height()).into_bytes())
}

pub(super) fn draw(bytes: &[u8], Need { window, size, .. }: Need) -> Result<RawFrame> {
    let text = document::text(bytes)?;
    let (fonts, pictures) = (Fonts::default(), Pictures::default());
    let resolvers = Resolvers { image_href: pictures.resolver(), font: &fonts };
    let tree = Tree::from_xmltree(&document::parse(&text)?, &options(), &resolvers).map_err(failure)?;
    fonts.check()?;
    pictures.check()?;

    let size = oversampled(size, pictures.longest_side());
    let scale = |side: u32, length: f64| (f64::from(side) / length) as f32;
    let transform = Transform::from_scale(scale(size.width, window.width), scale(size.height, window.height))
        .pre_translate(-window.left as f32, -window.top as f32);
    let mut canvas = Pixmap::new(size.width, size.height).expect("the size is within the limits");
    resvg::render(&tree, transform, &mut canvas.as_mut());
    let mut pixels = Packed { size, channels: Channels::Rgba, data: canvas.take() };
    pixels.unpremultiply();
    Ok(RawFrame { window: Some(Window::whole(size)), ..Samples::Eight(pixels).into() })
}

/// resvg skips pixels when it shrinks a picture, which makes it jagged. So a drawing that holds a picture with a side of
/// `longest` is drawn large enough for that to fill half of it, and is shrunk like any other source.
fn oversampled(size: Size, longest: u32) -> Size {
    let wanted = (2 * longest).div_ceil(size.width.max(size.height));
    let allowed = (MOST_OVERSAMPLED_PIXELS / size.pixels()).isqrt() as u32;
    let factor = wanted.min(allowed).max(1);
    Size::new(size.width * factor, size.height * factor)
}

fn options() -> Options {
    // The size of text is a browser's default. The depth also counts what `<use>` brings in.
    Options { font_size: 16.0, max_depth: 2 * MAX_SVG_DEPTH, ..Options::default() }
}

fn failure(cause: usvg::Error) -> Error {
    match cause {
        usvg::Error::ElementsLimitReached | usvg::Error::ParsingFailed(roxmltree::Error::NodesLimitReached) => {
            document::over_limit("repeats or nests too many elements through <use>")
        }
        cause => damaged(Format::Svg, cause),
    }
}
