//! Which files stay out of a theme, judged by name.

use crate::Reason;

const SECRET_NAMES: &[&str] = &[
    ".npmrc",
    ".netrc",
    "_netrc",
    ".pypirc",
    ".aws",
    ".ssh",
    ".gnupg",
    ".git",
    ".git-credentials",
    ".htpasswd",
    ".dev.vars",
];
const SECRET_PREFIXES: &[&str] = &[".env", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const SECRET_EXTENSIONS: &[&str] = &["env", "pem", "key", "p8", "p12", "pfx", "keystore", "jks", "ppk", "tfstate"];
const SERVER_NAMES: &[&str] = &[".htaccess", ".user.ini", "php.ini", "web.config"];
const SERVER_EXTENSIONS: &[&str] = &["phtml", "pht", "phar", "phps", "cgi", "shtml", "asp", "aspx", "jsp"];
const DEVELOPMENT_FOLDERS: &[&str] = &["node_modules", "coverage", "__macosx", "dist", "build", "out", "_site"];
const DEVELOPMENT_NAMES: &[&str] =
    &["package.json", "package-lock.json", "yarn.lock", "pnpm-lock.yaml", "thumbs.db", "desktop.ini"];
const DEVELOPMENT_EXTENSIONS: &[&str] =
    &["log", "map", "scss", "sass", "less", "psd", "bak", "sql", "sqlite", "db", "sh", "py", "toml", "yml", "yaml"];

/// Why the file or folder called `name` stays out, if it does.
pub fn by_name(name: &str, is_folder: bool) -> Option<Reason> {
    let name = name.to_ascii_lowercase();
    let name = name.as_str();
    let extension = if is_folder { String::new() } else { extension(name) };
    if name.contains('\\') {
        Some(Reason::UnusableName)
    } else if SECRET_NAMES.contains(&name)
        || SECRET_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || SECRET_EXTENSIONS.contains(&extension.as_str())
        || (name.starts_with("credentials") && extension == "json")
    {
        Some(Reason::Secret)
    } else if !is_folder && is_server_code(name, &extension) {
        Some(Reason::ServerCode)
    } else if (name.starts_with('.') && name != ".well-known")
        || if is_folder { DEVELOPMENT_FOLDERS } else { DEVELOPMENT_NAMES }.contains(&name)
        || DEVELOPMENT_EXTENSIONS.contains(&extension.as_str())
    {
        Some(Reason::Development)
    } else {
        None
    }
}

fn is_server_code(name: &str, extension: &str) -> bool {
    // Apache's `AddHandler` runs `shell.php.jpg` too.
    let is_php = |part: &str| part.trim_end_matches(|last: char| last.is_ascii_digit() || last == ' ') == "php";
    SERVER_NAMES.contains(&name) || SERVER_EXTENSIONS.contains(&extension) || name.split('.').skip(1).any(is_php)
}

/// Whether a file that starts with these bytes is a private key or a cloud account's key file, whatever its name.
pub fn is_private_key(start: &[u8]) -> bool {
    let start = String::from_utf8_lossy(start);
    let start = start.trim_start_matches(['\u{feff}', ' ', '\r', '\n']);
    (start.starts_with("-----BEGIN") || start.starts_with('{')) && start.contains("PRIVATE KEY")
}

/// The extension of `path` in lower case, or nothing.
pub fn extension(path: &str) -> String {
    file_name(path).rsplit_once('.').map_or_else(String::new, |(_, extension)| extension.to_ascii_lowercase())
}

pub fn is_html(path: &str) -> bool {
    matches!(extension(path).as_str(), "html" | "htm")
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}
