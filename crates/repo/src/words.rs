//! What the words of a key, an attribute or a variable say about the image that it holds.

use crate::Reason;

const SOCIAL: &[&str] =
    &["og", "ogimage", "opengraph", "graph", "social", "twitter", "share", "seo", "meta", "metadata", "schema", "ld"];
const ICON: &[&str] = &["icon", "icons", "favicon", "favicons", "manifest", "splash"];
const MAIL: &[&str] = &["mail", "mails", "email", "emails", "mailer", "mailers", "newsletter", "mjml", "eml"];
const LINK: &[&str] = &["href", "link", "download", "enclosure"];
const PICTURE: &[&str] = &[
    "image",
    "images",
    "img",
    "src",
    "photo",
    "picture",
    "poster",
    "cover",
    "hero",
    "thumbnail",
    "thumb",
    "avatar",
    "background",
    "bg",
    "logo",
    "banner",
];
const BASE: &[&str] = &["base", "baseurl", "basepath", "root", "static", "public", "asset", "assets", "directory"];

/// The words of `heroImage`, `og:image` or `BASE_URL`, in lower case.
pub fn split(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for letter in text.chars() {
        if letter.is_alphanumeric() {
            let starts_word = !previous.is_alphanumeric() || previous.is_lowercase() && letter.is_uppercase();
            match words.last_mut() {
                Some(word) if !starts_word => word.extend(letter.to_lowercase()),
                _ => words.push(letter.to_lowercase().collect()),
            }
        }
        previous = letter;
    }
    words
}

pub fn has_any(text: &str, wanted: &[&str]) -> bool {
    split(text).iter().any(|word| wanted.contains(&word.as_str()))
}

/// Why an image under this key must keep its name.
pub fn purpose(key: &str) -> Option<Reason> {
    let purposes =
        [(SOCIAL, Reason::SocialCard), (ICON, Reason::Icon), (MAIL, Reason::Mail), (LINK, Reason::LinkTarget)];
    purposes.into_iter().find(|(words, _)| has_any(key, words)).map(|(_, reason)| reason)
}

pub fn is_about_mail(text: &str) -> bool {
    has_any(text, MAIL)
}

pub fn is_about_a_picture(key: &str) -> bool {
    has_any(key, PICTURE)
}

/// Whether an expression stands for the place where the site's own files are served.
pub fn is_base_url(expression: &str) -> bool {
    let is_site_url = has_any(expression, &["site"]) && has_any(expression, &["url"]);
    (is_site_url || has_any(expression, BASE)) && !has_any(expression, &["cdn", "api", "bucket", "remote"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_counts_only_whole() {
        assert_eq!(split("site.ogImage_URL2"), ["site", "og", "image", "url2"]);
        assert_eq!(["ogImage", "logo", "blogImage"].map(purpose), [Some(Reason::SocialCard), None, None]);
    }
}
