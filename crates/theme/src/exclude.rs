//! Which files stay out of a theme, judged by their name and their first bytes.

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
    "secrets.json",
    "sftp-config.json",
];
const SECRET_PREFIXES: &[&str] = &[".env", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "client_secret"];
const SECRET_EXTENSIONS: &[&str] = &["env", "pem", "key", "p8", "p12", "pfx", "keystore", "jks", "ppk", "tfstate"];
const SERVER_NAMES: &[&str] = &[".htaccess", ".user.ini", "php.ini", "web.config"];
const SERVER_EXTENSIONS: &[&str] = &["phtml", "pht", "phar", "phps", "cgi", "shtml", "asp", "aspx", "jsp"];
const DEVELOPMENT_FOLDERS: &[&str] = &["node_modules", "coverage", "__macosx", "dist", "build", "out", "_site"];
const DEVELOPMENT_NAMES: &[&str] =
    &["package.json", "package-lock.json", "yarn.lock", "pnpm-lock.yaml", "thumbs.db", "desktop.ini"];
const DEVELOPMENT_EXTENSIONS: &[&str] = &[
    "log", "map", "scss", "sass", "less", "psd", "sql", "sqlite", "sqlite3", "db", "sh", "py", "rb", "pl", "inc",
    "toml", "yml", "yaml", "ini", "cfg", "conf", "tfvars", "zip", "tar", "tgz", "7z", "rar",
];
const BACKUP_ENDINGS: &[&str] = &["bak", "backup", "old", "orig", "save", "swp"];
const COMPRESSED_ENDINGS: &[&str] = &["gz", "bz2", "xz", "zst", "br"];
/// Modules that only a server has.
const SERVER_MODULES: &[&str] = &["express", "fastify", "koa", "nodemailer", "dotenv", "dotenv/config", "fs", "http"];
const SERVER_PHRASES: &[&str] = &["'node:", "exports.handler", "(req, res"];

/// Why the file or folder called `name` stays out, if it does.
pub fn by_name(name: &str, is_folder: bool) -> Option<Reason> {
    let name = name.to_ascii_lowercase();
    let as_copy = original_name(&name)
        .filter(|_| !is_folder)
        .and_then(|(original, is_backup)| by_name(original, false).or(is_backup.then_some(Reason::Development)));
    let own = by_own_name(&name, is_folder);
    own.filter(|reason| reason.is_final()).or(as_copy).or(own)
}

/// What `config.php~`, `site.key.old` or `dump.sql.gz` is a copy of, and whether the copy is a backup.
fn original_name(name: &str) -> Option<(&str, bool)> {
    if let Some(original) = name.strip_suffix('~') {
        return Some((original, true));
    }
    let (original, ending) = name.rsplit_once(['.', '_', '-'])?;
    let is_backup = BACKUP_ENDINGS.contains(&ending);
    (is_backup || COMPRESSED_ENDINGS.contains(&ending)).then_some((original, is_backup))
}

fn by_own_name(name: &str, is_folder: bool) -> Option<Reason> {
    let extension = if is_folder { String::new() } else { extension(name) };
    if name.contains('\\') {
        Some(Reason::UnusableName)
    } else if SECRET_NAMES.contains(&name)
        || (name == "credentials" && !is_folder)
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

/// Whether a script that starts with these bytes looks like a Node server or a serverless function.
pub fn is_server_script(start: &[u8]) -> bool {
    let start = String::from_utf8_lossy(start).replace('"', "'");
    let loads =
        |module| ["require(", "from ", "import "].iter().any(|verb| start.contains(&format!("{verb}'{module}'")));
    SERVER_MODULES.iter().any(loads) || SERVER_PHRASES.iter().any(|phrase| start.contains(phrase))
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
