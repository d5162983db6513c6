//! Reads the credit from XMP, and resets its orientation.

use memchr::memmem;
use roxmltree::{Document, Node};

use super::{Credit, Metadata, text};

const DUBLIN_CORE: &str = "http://purl.org/dc/elements/1.1/";

pub(super) fn read(packet: &[u8]) -> Metadata {
    let has_gps = memmem::find(packet, b":GPSLatitude").is_some();
    // Only the credit is cut out and parsed: editors append megabytes of history to a packet.
    let property = |name: &str| {
        let (open, close) = (format!("<dc:{name}"), format!("</dc:{name}>"));
        let element = &packet[memmem::find(packet, open.as_bytes())?..];
        let element = &element[..memmem::find(element, close.as_bytes())? + close.len()];
        let element = str::from_utf8(element).ok().filter(|element| element.matches('<').count() < 200)?;
        let wrapped = format!(r#"<x xmlns:dc="{DUBLIN_CORE}" xmlns:rdf="rdf">{element}</x>"#);
        let document = Document::parse(&wrapped).ok()?;
        let parts = document.descendants().filter(Node::is_text).filter_map(|node| text(node.text()?.as_bytes()));
        Some(parts.collect::<Vec<_>>())
    };
    // Creators are a list, and rights are one notice in several languages.
    let creator = property("creator").and_then(|names| text(names.join("; ").as_bytes()));
    let copyright = property("rights").and_then(|notices| notices.into_iter().next());
    Metadata { has_gps, credit: Credit { creator, copyright }, ..Metadata::default() }
}

/// `packet` with its orientation, as an attribute or an element, set to 1.
pub(crate) fn upright(packet: &[u8]) -> Vec<u8> {
    const NAME: &[u8] = b"tiff:Orientation";
    let mut upright = packet.to_vec();
    for at in memmem::find_iter(packet, NAME) {
        if let [b'=', b'"' | b'\'', value @ b'2'..=b'8', ..] | [b'>', value @ b'2'..=b'8', ..] =
            &mut upright[at + NAME.len()..]
        {
            *value = b'1';
        }
    }
    upright
}
