//! What the path of a file in the site says about it.

pub use trimsail_folder::site::is_page as is_html;

/// The extension of `path` in lower case, or nothing.
pub fn extension(path: &str) -> String {
    file_name(path).rsplit_once('.').map_or_else(String::new, |(_, extension)| extension.to_ascii_lowercase())
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}
