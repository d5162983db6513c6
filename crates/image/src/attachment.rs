//! Finds what a file holds beside its picture and its metadata.

use crate::Format;
use crate::decode::png::chunks;
use crate::format::has_brand;

/// A chunk of some program's own is a note up to this length, such as a date or a screenshot's layout. A longer one may
/// be that program's document.
const LONGEST_NOTE: usize = 200;
/// The chunks of PNG's third edition that can be longer than a note, apart from texts.
const STANDARD_CHUNKS: [&[u8; 4]; 9] =
    [b"PLTE", b"IDAT", b"fdAT", b"tRNS", b"iCCP", b"hIST", b"sPLT", b"eXIf", b"caBX"];
/// How the keywords of texts that are metadata start: those of the standard, XMP's, and ImageMagick's.
const METADATA_KEYWORDS: [&str; 10] = [
    "Title\0",
    "Author\0",
    "Description\0",
    "Copyright\0",
    "Disclaimer\0",
    "Comment\0",
    "XML:com.adobe.xmp\0",
    "Raw profile type ",
    "exif:",
    "icc:",
];

/// Whether `file` holds more than its picture: an HDR gain map, a video, a second view, or the document that a program
/// such as draw.io, Excalidraw or Fireworks keeps in a PNG. No output has those.
pub fn has_attachment(file: &[u8]) -> bool {
    match Format::sniff(file) {
        Ok(Format::Jpeg) => trimsail_jpeg::has_attachment(file),
        Ok(Format::Png) => chunks(file).any(|(name, data, rest)| is_attachment_in_png(name, data, rest)),
        Ok(Format::Avif) => has_brand(file, &[b"tmap"]),
        _ => false,
    }
}

/// `rest` is all that follows the chunk.
fn is_attachment_in_png(name: &[u8; 4], data: &[u8], rest: &[u8]) -> bool {
    match name {
        b"IEND" => rest.iter().any(|byte| !matches!(byte, 0 | b'\r' | b'\n')),
        // An animation of one frame may hold another picture, for viewers that know no APNG.
        b"acTL" => data.starts_with(&1_u32.to_be_bytes()),
        _ if data.len() <= LONGEST_NOTE => false,
        b"tEXt" | b"zTXt" | b"iTXt" => !METADATA_KEYWORDS.iter().any(|keyword| data.starts_with(keyword.as_bytes())),
        _ => !STANDARD_CHUNKS.contains(&name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::png::END;

    const PLAIN: &[u8] = include_bytes!("../tests/fixtures/alpha/plain.png");

    fn with_chunk(name: &[u8; 4], start: &str, length: u32) -> Vec<u8> {
        let mut data = start.as_bytes().to_vec();
        data.resize(length as usize, b'x');
        [PLAIN.strip_suffix(END).unwrap(), &length.to_be_bytes(), name, &data, &[0; 4], END].concat()
    }

    #[test]
    fn a_document_in_a_png_is_an_attachment() {
        assert!(has_attachment(&with_chunk(b"tEXt", "mxfile\0", 600)));
        assert!(has_attachment(&with_chunk(b"tEXt", "application/vnd.excalidraw+json\0", 600)));
        assert!(has_attachment(&with_chunk(b"mkTS", "", 600)));
        assert!(has_attachment(&with_chunk(b"acTL", "\0\0\0\x01", 8)));
        assert!(has_attachment(&[PLAIN, b"PK\x03\x04"].concat()));
    }

    #[test]
    fn metadata_and_padding_are_not() {
        assert!(!has_attachment(PLAIN));
        assert!(!has_attachment(&with_chunk(b"iTXt", "XML:com.adobe.xmp\0", 6000)));
        assert!(!has_attachment(&with_chunk(b"tEXt", "date:create\0", 37)));
        assert!(!has_attachment(&with_chunk(b"iDOT", "", 28)));
        assert!(!has_attachment(&[PLAIN, b"\r\n"].concat()));
    }
}
