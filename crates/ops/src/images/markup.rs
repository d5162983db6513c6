//! The HTML that offers a browser the outputs of one source.

use std::ffi::OsStr;

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_encode, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use trimsail_image::{Format, Size};
use trimsail_page::{img_tag, source_tag};

const NOT_IN_A_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
/// A prefix is already a URL, so only what would end it in a `srcset` is escaped.
const NOT_IN_A_PREFIX: &AsciiSet = &CONTROLS.add(b' ');
/// A browser takes the first source that it can show. The last format is for the `<img>`.
const PREFERENCE: [Format; 4] = [Format::Avif, Format::Webp, Format::Png, Format::Jpeg];

/// One output.
pub(crate) struct Offer<'a> {
    pub url: &'a str,
    pub format: Format,
    pub size: Size,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Markup {
    /// The widest output in the format that most browsers show. The size and the `srcset` are for that format too.
    pub src: String,
    pub width: u32,
    pub height: u32,
    pub srcset: String,
    /// A `<picture>`, or an `<img>` if there is one format.
    pub markup: String,
}

/// The URL of the file whose path below `prefix` has these `parts`.
pub(crate) fn url<'a>(prefix: &str, parts: impl IntoIterator<Item = &'a OsStr>) -> String {
    let mut url = utf8_percent_encode(prefix, NOT_IN_A_PREFIX).to_string();
    for part in parts {
        if !url.is_empty() && !url.ends_with('/') {
            url.push('/');
        }
        url.extend(percent_encode(part.as_encoded_bytes(), NOT_IN_A_NAME));
    }
    url
}

impl Markup {
    /// `sizes` is given where the outputs are a choice of widths. The result is `None` if there are no outputs.
    pub fn new(offers: &[Offer<'_>], sizes: Option<&str>) -> Option<Self> {
        let by_format = PREFERENCE.map(|format| {
            let mut offers: Vec<_> = offers.iter().filter(|offer| offer.format == format).collect();
            offers.sort_by_key(|offer| offer.size.width);
            // Trimming can leave two outputs with one width, which a `srcset` may not have.
            offers.dedup_by_key(|offer| offer.size.width);
            offers
        });
        let by_format: Vec<_> = by_format.into_iter().filter(|offers| !offers.is_empty()).collect();
        let (fallback, preferred) = by_format.split_last()?;
        let widest = fallback.last()?;
        let choice = |offers: &[&Offer<'_>]| match sizes {
            Some(sizes) => vec![("srcset", srcset(offers)), ("sizes", sizes.to_owned())],
            None => vec![("srcset", offers[0].url.to_owned())],
        };

        let mut attributes = vec![("src", widest.url.to_owned())];
        if sizes.is_some() {
            attributes.extend(choice(fallback));
        }
        let Size { width, height } = widest.size;
        attributes.extend([
            ("width", width.to_string()),
            ("height", height.to_string()),
            ("style", "max-width:100%;height:auto".to_owned()),
            ("alt", String::new()),
        ]);
        let mut markup = img_tag(&attributes);
        if !preferred.is_empty() {
            let source = |offers: &Vec<&Offer<'_>>| {
                source_tag(&[vec![("type", offers[0].format.mime_type().to_owned())], choice(offers)].concat())
            };
            markup = format!("<picture>{}{markup}</picture>", preferred.iter().map(source).collect::<String>());
        }
        Some(Self { src: widest.url.to_owned(), width, height, srcset: srcset(fallback), markup })
    }
}

fn srcset(offers: &[&Offer<'_>]) -> String {
    trimsail_page::srcset(&offers.iter().map(|offer| (offer.size.width, offer.url.to_owned())).collect::<Vec<_>>())
}
