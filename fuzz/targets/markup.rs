//! Finding tags and URLs in HTML and CSS, and splicing changes back.
#![no_main]

use trimsail_markup::{Source, css, html, srcset};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let page = Source::html(file, None);
    page.splice(html::tags(page.text()).iter().map(|tag| tag.set("src", "é\"<")).collect());
    let sheet = Source::css(file, None);
    sheet.splice(css::urls(sheet.text()).iter().map(|url| url.replace("é\")")).collect());
    srcset::parse(page.text());
});
