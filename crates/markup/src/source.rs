//! Decodes a page or a stylesheet to text, and writes edits back in the file's own encoding.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use cssparser::EncodingSupport;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::{Edit, html, splice};

/// How far into a page browsers look for its `<meta charset>` at first. They go on to the end of its head.
const PRESCAN_BYTES: usize = 1024;

/// A file's bytes and the text that they stand for.
///
/// A byte order mark decides the encoding, then the server's `charset`, then the file's own declaration, and then
/// the detector that Firefox uses.
#[derive(Debug)]
pub struct Source<'a> {
    bytes: &'a [u8],
    text: Cow<'a, str>,
    encoding: &'static Encoding,
}

impl<'a> Source<'a> {
    /// A page. `charset` is the parameter of its `Content-Type` header, if it came from a server.
    pub fn html(bytes: &'a [u8], charset: Option<&str>) -> Self {
        let sent = charset.and_then(|label| Encoding::for_label(label.as_bytes()));
        Self::decode(bytes, sent.or_else(|| meta_charset(bytes)).unwrap_or_else(|| guess(bytes, None)))
    }

    /// A stylesheet. `charset` is as for [`Source::html`].
    pub fn css(bytes: &'a [u8], charset: Option<&str>) -> Self {
        Self::stylesheet(bytes, charset, None)
    }

    /// A stylesheet of a page in the encoding `inherited`, which tells more than the sheet's few words do.
    pub fn css_of_page(bytes: &'a [u8], inherited: Option<&str>) -> Self {
        Self::stylesheet(bytes, None, inherited.and_then(|label| Encoding::for_label(label.as_bytes())))
    }

    /// A text file of a kind that does not declare its encoding.
    pub fn plain(bytes: &'a [u8]) -> Self {
        Self::decode(bytes, guess(bytes, None))
    }

    fn stylesheet(bytes: &'a [u8], charset: Option<&str>, inherited: Option<&'static Encoding>) -> Self {
        let undeclared = Some(guess(bytes, inherited));
        Self::decode(bytes, cssparser::stylesheet_encoding::<Labels>(bytes, charset.map(str::as_bytes), undeclared))
    }

    fn decode(bytes: &'a [u8], declared: &'static Encoding) -> Self {
        let (text, encoding, _) = declared.decode(bytes);
        Self { bytes, text, encoding }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The standard name of the encoding, such as `UTF-8` or `windows-1252`.
    pub fn charset(&self) -> &'static str {
        self.encoding.name()
    }

    /// The file's bytes with `edits` applied, in the file's own encoding. Edits begin and end beside ASCII,
    /// as all ranges from this crate do.
    ///
    /// # Panics
    /// If two edits overlap.
    pub fn splice(&self, mut edits: Vec<Edit>) -> Vec<u8> {
        splice::sort(&mut edits);
        let mut byte_offset = self.byte_offsets();
        let mut result = Vec::with_capacity(self.bytes.len());
        let mut done = 0;
        for edit in &edits {
            result.extend_from_slice(&self.bytes[done..byte_offset(edit.range.start)]);
            if self.encoding == UTF_16LE {
                result.extend(edit.text.encode_utf16().flat_map(u16::to_le_bytes));
            } else if self.encoding == UTF_16BE {
                result.extend(edit.text.encode_utf16().flat_map(u16::to_be_bytes));
            } else {
                result.extend_from_slice(&self.encoding.encode(&edit.text).0);
            }
            done = byte_offset(edit.range.end);
        }
        result.extend_from_slice(&self.bytes[done..]);
        result
    }

    /// Returns a function that maps an offset in the text to one in the bytes. Call it with rising offsets.
    fn byte_offsets(&self) -> impl FnMut(usize) -> usize {
        let bom_length = Encoding::for_bom(self.bytes).map_or(0, |(_, length)| length);
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        let (mut read, mut written) = (bom_length, 0);
        move |offset| {
            if matches!(self.text, Cow::Borrowed(_)) {
                return bom_length + offset;
            }
            while written < offset && read < self.bytes.len() {
                let last = read + 1 == self.bytes.len();
                let (_, _, decoded_length, _) = decoder.decode_to_utf8(&self.bytes[read..=read], &mut [0; 32], last);
                written += decoded_length;
                read += 1;
            }
            // A broken sequence comes out together with the ASCII byte that ended it.
            read - written.saturating_sub(offset)
        }
    }
}

/// The encoding of a file that declares none.
fn guess(bytes: &[u8], inherited: Option<&'static Encoding>) -> &'static Encoding {
    if str::from_utf8(bytes).is_ok() {
        return UTF_8;
    }
    inherited.unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        // The bytes may be only the start of a file, and end inside a character.
        detector.feed(bytes, false);
        detector.guess(None, Utf8Detection::Allow)
    })
}

fn meta_charset(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = || bytes.windows(5).position(|tag| tag.eq_ignore_ascii_case(b"<body")).unwrap_or(bytes.len());
    declared_in(&bytes[..bytes.len().min(PRESCAN_BYTES)]).or_else(|| declared_in(&bytes[..head()]))
}

fn declared_in(bytes: &[u8]) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(bytes);
    html::tags(&start).iter().filter(|tag| tag.name == "meta").find_map(|tag| {
        let label = charset_label(tag)?;
        // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
        Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding)
    })
}

/// The encoding that a `<meta>` names, in `charset` or in the `content` of `http-equiv="content-type"`.
fn charset_label(meta: &html::Tag) -> Option<String> {
    if let Some(label) = meta.get("charset") {
        return Some(label.to_owned());
    }
    if !meta.get("http-equiv")?.eq_ignore_ascii_case("content-type") {
        return None;
    }
    let content = meta.get("content")?.to_ascii_lowercase();
    let (_, after_charset) = content.split_once("charset")?;
    let value = after_charset.trim_start_matches([' ', '=', '"', '\'']);
    value.split([';', ' ', '"', '\'']).next().map(str::to_owned)
}

/// Lets cssparser look up the encoding that an `@charset` rule names.
struct Labels;

impl EncodingSupport for Labels {
    type Encoding = &'static Encoding;

    fn from_label(label: &[u8]) -> Option<Self::Encoding> {
        Encoding::for_label(label)
    }

    fn utf8() -> Self::Encoding {
        UTF_8
    }

    fn is_utf16_be_or_le(encoding: &Self::Encoding) -> bool {
        *encoding == UTF_16BE || *encoding == UTF_16LE
    }
}
