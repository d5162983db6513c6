//! Which of a project's files are not meant for visitors. `site` and `theme` both go by these rules.
//!
//! Only a [`Kind::Secret`] is certain. The other kinds are guesses, which a reference from a published file overrules.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a file or a folder is, if it is not an ordinary piece of a site. Of two that apply, the earlier counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "PrivateKind")]
pub enum Kind {
    /// A key or credentials, or a backup of server code, which a server would show as text.
    Secret,
    /// Named like passwords or tokens, or a database or a log.
    Private,
    /// A backup, an archive or an editor's leftover.
    Backup,
    Draft,
    /// Its name starts with a dot, and no host is known to read it.
    Hidden,
    /// A web server runs it or takes its settings from it.
    ServerCode,
    /// Sources and settings of the project's tools. A host may read some, such as `netlify.toml`.
    Development,
}

impl Kind {
    /// Whether a copy of the site for its own host leaves it out. That host needs its code and its settings.
    pub fn stays_off_host(self, is_referenced: bool) -> bool {
        match self {
            Self::Secret => true,
            Self::Private | Self::Backup | Self::Draft | Self::Hidden => !is_referenced,
            Self::ServerCode | Self::Development => false,
        }
    }

    /// Why it was left out, to follow "because".
    pub fn describe(self) -> &'static str {
        match self {
            Self::Secret => "it may hold secrets",
            Self::Private => "it looks private and no page uses it",
            Self::Backup => "it looks like a backup and no page links to it",
            Self::Draft => "it looks like a draft and no page links to it",
            Self::Hidden => "it is hidden and no page uses it",
            Self::ServerCode => "the web server would run it",
            Self::Development => "it belongs to the project's tools and no page uses it",
        }
    }
}

const SECRET_NAMES: &[&str] = &[
    ".npmrc",
    ".netrc",
    "_netrc",
    ".pypirc",
    ".pgpass",
    ".my.cnf",
    ".ftpconfig",
    ".aws",
    ".ssh",
    ".gnupg",
    ".kube",
    ".docker",
    ".git",
    ".hg",
    ".svn",
    ".git-credentials",
    ".htpasswd",
    ".dev.vars",
    "secrets.json",
    "sftp.json",
    "sftp-config.json",
];
const SECRET_PREFIXES: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "client_secret", "wp-config.php."];
/// A public key, or an article about keys and its pictures.
const PUBLIC_EXTENSIONS: &[&str] = &["pub", "html", "htm", "png", "jpg", "jpeg", "gif", "webp", "avif", "svg"];
/// What follows `env.` in the name of a file of settings.
const ENVIRONMENTS: &[&str] = &["local", "dev", "development", "staging", "prod", "production"];
const SECRET_EXTENSIONS: &[&str] = &["env", "pem", "key", "p8", "p12", "pfx", "keystore", "jks", "ppk", "tfstate"];
const PRIVATE_EXTENSIONS: &[&str] = &[
    "kdbx", "kdb", "1pux", "keychain", "ovpn", "tfvars", "sql", "dump", "sqlite", "sqlite3", "db", "mdb", "accdb",
    "rdb", "log", "har", "eml", "mbox", "pst",
];
/// These count only in the names of notes and data: `forgot-password.html` and `token.svg` are ordinary.
const PRIVATE_WORDS: &[&str] = &[
    "password",
    "passwd",
    "pw",
    "secret",
    "token",
    "credential",
    "cred",
    "login",
    "apikey",
    "key",
    "private",
    "confidential",
    "serviceaccount",
    "adminsdk",
];
const PRIVATE_STEMS: &[&str] = &["auth", "cookies", "service-account", "service_account", "recovery-codes"];
const DATA_EXTENSIONS: &[&str] = &[
    "", "txt", "md", "rtf", "doc", "docx", "odt", "pdf", "csv", "tsv", "xls", "xlsx", "ods", "json", "xml", "yml",
    "yaml", "toml", "ini", "cfg", "conf",
];
const PRIVATE_FOLDERS: &[&str] = &["private", "secret", "secrets", "confidential"];
const DRAFT_FOLDERS: &[&str] = &["draft", "drafts", "unpublished", "wip"];
const BACKUP_FOLDERS: &[&str] = &["backup", "backups", "bak", "old", "trash"];
const ARCHIVE_EXTENSIONS: &[&str] = &["zip", "tar", "tgz", "7z", "rar"];
const BACKUP_ENDINGS: &[&str] = &["bak", "bkp", "backup", "old", "orig", "save", "swp", "swo", "tmp"];
/// Dropbox, Nextcloud and Syncthing put these in the name of the version that lost.
const CONFLICT_MARKS: &[&str] = &["conflicted copy", ".sync-conflict-"];
const COMPRESSED_ENDINGS: &[&str] = &["gz", "bz2", "xz", "zst", "br"];
const HIDDEN_FOR_HOSTS: &[&str] = &[".well-known", ".nojekyll", ".domains", ".assetsignore", ".vercelignore", ".vite"];
const SERVER_NAMES: &[&str] = &[".htaccess", ".user.ini", "php.ini", "web.config"];
const SERVER_EXTENSIONS: &[&str] = &["phtml", "pht", "phar", "phps", "cgi", "shtml", "asp", "aspx", "jsp"];
const DEVELOPMENT_FOLDERS: &[&str] = &["node_modules", "coverage", "__macosx", "dist", "build", "out", "_site"];
const DEVELOPMENT_NAMES: &[&str] =
    &["package.json", "package-lock.json", "yarn.lock", "pnpm-lock.yaml", "thumbs.db", "desktop.ini"];
const DEVELOPMENT_EXTENSIONS: &[&str] =
    &["map", "scss", "sass", "less", "psd", "sh", "py", "rb", "pl", "inc", "toml", "yml", "yaml", "ini", "cfg", "conf"];
/// Modules that only a server has.
const SERVER_MODULES: &[&str] = &["express", "fastify", "koa", "nodemailer", "dotenv", "dotenv/config", "fs", "http"];
const SERVER_PHRASES: &[&str] = &["'node:", "exports.handler", "(req, res"];
/// Enough for the fields that come before the key in a cloud account's key file.
const START_BYTES: u64 = 512;

/// Judges the file at `relative` below `root`, and each folder on the way to it.
pub fn of_path(root: &Path, relative: &Path) -> Option<Kind> {
    let folders = relative.ancestors().skip(1).filter(|folder| folder.file_name().is_some());
    let of_folders = folders.filter_map(|folder| of_folder(&root.join(folder)));
    let kind = of_folders.chain(of_file(&root.join(relative))).min()?;
    // What is in `.well-known` is there to be found by its name, without a link.
    (kind != Kind::Private || !relative.starts_with(".well-known")).then_some(kind)
}

/// Judges a folder by its name and its neighbours.
pub fn of_folder(place: &Path) -> Option<Kind> {
    let name = lower_name(place);
    let bare = name.trim_matches('_');
    if is_secret(&name, "") {
        Some(Kind::Secret)
    } else if PRIVATE_FOLDERS.contains(&bare) {
        Some(Kind::Private)
    } else if DRAFT_FOLDERS.contains(&bare) {
        Some(Kind::Draft)
    } else if BACKUP_FOLDERS.contains(&bare) {
        Some(Kind::Backup)
    } else if is_hidden(&name) {
        Some(Kind::Hidden)
    } else {
        as_variant(place, "").or(DEVELOPMENT_FOLDERS.contains(&name.as_str()).then_some(Kind::Development))
    }
}

/// Judges a file by its name, its neighbours and its first bytes.
pub fn of_file(place: &Path) -> Option<Kind> {
    let name = lower_name(place);
    let extension = split_extension(&name).1;
    let start = start_of(place);
    if is_private_key(&start) {
        return Some(Kind::Secret);
    }
    // A Keynote presentation is a zip with the extension of a key.
    if extension == "key" && start.starts_with("PK\x03\x04") {
        return Some(Kind::Private);
    }
    // `config.php.txt` is a copy of server code, which a server would show as text.
    let is_shown = !is_server_code(&format!(".{extension}")) && (extension == "txt" || start.contains("<?php"));
    if is_shown && is_server_code(split_extension(&name).0) {
        return Some(Kind::Secret);
    }
    // Some generators write each page's data beside it, as `reset-password.txt`.
    let is_page_data = || matches!(extension, "txt" | "json" | "md") && place.with_extension("html").is_file();
    let by_name = by_name(&name).filter(|&kind| kind != Kind::Private || !is_page_data());
    let is_for_a_server = matches!(extension, "js" | "mjs" | "cjs" | "ts") && is_server_script(&start);
    let kind = [
        by_name,
        as_variant(place, extension),
        as_copy(place, extension),
        is_for_a_server.then_some(Kind::Development),
    ];
    let kind = kind.into_iter().flatten().min()?;
    // `index.old.php` still runs, so no reference may bring it into a place that is only for plain files.
    Some(if is_server_code(&name) && kind < Kind::ServerCode { Kind::Secret } else { kind })
}

fn by_name(name: &str) -> Option<Kind> {
    let by_original = if let Some(original) = backed_up(name) {
        let is_sensitive = matches!(by_name(original), Some(Kind::Secret | Kind::ServerCode));
        Some(if is_sensitive { Kind::Secret } else { Kind::Backup })
    } else {
        let (original, ending) = split_extension(name);
        COMPRESSED_ENDINGS.contains(&ending).then(|| by_name(original)).flatten()
    };
    by_original.into_iter().chain(by_own_name(name)).min()
}

fn by_own_name(name: &str) -> Option<Kind> {
    let (stem, extension) = split_extension(name);
    let is_named_as_a_key = SECRET_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    if is_secret(name, extension)
        || name == "credentials"
        || (is_named_as_a_key && !PUBLIC_EXTENSIONS.contains(&extension))
    {
        Some(Kind::Secret)
    } else if is_server_code(name) {
        Some(Kind::ServerCode)
    } else if DEVELOPMENT_NAMES.contains(&name) {
        Some(Kind::Development)
    } else if PRIVATE_EXTENSIONS.contains(&extension) || (DATA_EXTENSIONS.contains(&extension) && sounds_private(stem))
    {
        Some(Kind::Private)
    } else if ARCHIVE_EXTENSIONS.contains(&extension) || CONFLICT_MARKS.iter().any(|mark| name.contains(mark)) {
        Some(Kind::Backup)
    } else if is_hidden(name) {
        Some(Kind::Hidden)
    } else {
        DEVELOPMENT_EXTENSIONS.contains(&extension).then_some(Kind::Development)
    }
}

/// The name of the file that `config.php~`, `#index.html#`, `~$notes.docx` or `site.key.old` is a backup of.
fn backed_up(name: &str) -> Option<&str> {
    let autosaved = name.strip_prefix('#').and_then(|rest| rest.strip_suffix('#'));
    let by_an_editor = autosaved.or(name.strip_suffix('~')).or(name.strip_prefix("~$"));
    by_an_editor.or_else(|| {
        let (original, ending) =
            name.trim_end_matches(|last: char| last.is_ascii_digit()).rsplit_once(['.', '_', '-'])?;
        BACKUP_ENDINGS.contains(&ending).then_some(original)
    })
}

/// Knows `index.bak.html` by its name. `index-old.html` and `index copy 2.html` count only beside an `index.html`,
/// since `growing-old.html` may be an article.
fn as_variant(place: &Path, extension: &str) -> Option<Kind> {
    const SEPARATORS: [char; 4] = ['.', '-', '_', ' '];
    let name = place.file_name()?.to_str()?;
    let (stem, ending) = name.split_at_checked(name.len().checked_sub(extension.len())?)?;
    let unnumbered = stem.trim_end_matches(|last: char| last.is_ascii_digit() || " .-_()".contains(last));
    let (original, mark) = unnumbered.rsplit_once(SEPARATORS)?;
    let kind = match mark.to_ascii_lowercase().as_str() {
        "draft" | "wip" => Kind::Draft,
        "copy" => Kind::Backup,
        mark => BACKUP_ENDINGS.contains(&mark).then_some(Kind::Backup)?,
    };
    let is_dotted = unnumbered[original.len()..].starts_with('.');
    let dot = if ending.is_empty() { "" } else { "." };
    let beside = place.with_file_name(format!("{}{dot}{ending}", original.trim_end_matches(SEPARATORS)));
    (is_dotted || beside.exists()).then_some(kind)
}

/// Knows `Copy of index.html`, `index.html.1` and `index.html.gz` beside an `index.html`.
fn as_copy(place: &Path, extension: &str) -> Option<Kind> {
    if let Some(original) = place.file_name()?.to_str()?.strip_prefix("Copy of ") {
        return place.with_file_name(original).is_file().then_some(Kind::Backup);
    }
    let original = place.with_extension("");
    if COMPRESSED_ENDINGS.contains(&extension) && original.is_file() {
        // Only the site's own host serves it in the original's place.
        return of_file(&original).or(Some(Kind::Development));
    }
    (extension.parse::<u32>().is_ok() && original.is_file()).then_some(Kind::Backup)
}

fn is_secret(name: &str, extension: &str) -> bool {
    SECRET_NAMES.contains(&name)
        || name.starts_with(".env")
        || (split_extension(name).0.rsplit('.').next() == Some("env") && ENVIRONMENTS.contains(&extension))
        || SECRET_EXTENSIONS.contains(&extension)
        || (name.starts_with("credentials") && extension == "json")
}

fn sounds_private(stem: &str) -> bool {
    let words = || stem.split(|letter: char| !letter.is_ascii_alphabetic());
    let is_private = |word: &str| PRIVATE_WORDS.contains(&word.strip_suffix('s').unwrap_or(word));
    let is_public = |word: &str| matches!(word, "public" | "pgp" | "gpg" | "design");
    PRIVATE_STEMS.contains(&stem) || (words().any(is_private) && !words().any(is_public))
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.') && !HIDDEN_FOR_HOSTS.contains(&name)
}

fn is_server_code(name: &str) -> bool {
    // Apache's `AddHandler` runs `shell.php.jpg` too.
    let is_php = |part: &str| part.trim_end_matches(|last: char| last.is_ascii_digit() || last == ' ') == "php";
    SERVER_NAMES.contains(&name)
        || SERVER_EXTENSIONS.contains(&split_extension(name).1)
        || name.split('.').skip(1).any(is_php)
}

/// Whether a file that starts like this is a private key or a cloud account's key file, whatever its name.
fn is_private_key(start: &str) -> bool {
    let start = start.trim_start_matches(['\u{feff}', ' ', '\r', '\n']);
    // OpenSSL puts "Bag Attributes" before a key that it takes out of a PKCS #12 file.
    ["-----BEGIN", "{", "Bag Attributes"].iter().any(|opening| start.starts_with(opening))
        && start.contains("PRIVATE KEY")
}

/// Whether a script that starts like this is a Node server or a serverless function.
fn is_server_script(start: &str) -> bool {
    let start = start.replace('"', "'");
    let loads =
        |module| ["require(", "from ", "import "].iter().any(|verb| start.contains(&format!("{verb}'{module}'")));
    SERVER_MODULES.iter().any(loads) || SERVER_PHRASES.iter().any(|phrase| start.contains(phrase))
}

fn start_of(place: &Path) -> String {
    let mut start = Vec::new();
    // Opening a pipe would wait for ever. A file that cannot be read fails later, if it is needed.
    if place.is_file() {
        let _ = File::open(place).and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
    }
    String::from_utf8_lossy(&start).into_owned()
}

fn lower_name(place: &Path) -> String {
    place.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn split_extension(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or((name, ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_gets_its_kind() {
        let kinds: [(Option<Kind>, &str); 8] = [
            (
                Some(Kind::Secret),
                ".env|.ssh/config|a/id_rsa|db.php~|db.php.bak|.db.php.swp|db.old.php|site.key.old.gz|\
                 env.production|app.env.local|wp-config.php.txt|db.php.txt|Mail.ASP.TXT|client_secret_1.json",
            ),
            (Some(Kind::Private), "token.json|My Passwords.txt|api_keys.csv|a.kdbx|dump.sql.gz|_private/a.html"),
            (
                Some(Kind::Backup),
                "#index.html#|.index.html.swp|index.bak.html|index-old.html|index - Copy (2).html|index.html.bak2|\
                 index_backup_2024-05-01.html|www.tar.gz|old/a.html|blog copy/a.html|Copy of index.html|\
                 index.html.1|index-old.html.gz|a (conflicted copy 2024-05-01).html|a.sync-conflict-20240501-1.html",
            ),
            (Some(Kind::Draft), "_drafts/plan.html|blog/Drafts/a.png|index-draft.html"),
            (Some(Kind::Hidden), ".DS_Store|.idea/workspace.xml"),
            (Some(Kind::ServerCode), ".htaccess|mail.php|password.php|about.php.html"),
            (Some(Kind::Development), "netlify.toml|package.json|node_modules/a/a.js|index.html.br"),
            (
                None,
                "index.html|blog/a.html|growing-old.html|carbon-copy.jpg|reset-password.html|reset-password.txt|\
                 token.svg|id_rsa.pub|public-key.txt|app.js.gz|_headers|_redirects|.nojekyll|.well-known/keys.json|é|\
                 id_rsa-explained.html|client_secret-rotation/index.html|env.js|Copy of a photo.jpg|v1.2",
            ),
        ];
        let root = tempfile::tempdir().unwrap();
        let files = || kinds.iter().flat_map(|(kind, paths)| paths.split('|').map(|path| (*kind, Path::new(path))));
        for (_, path) in files() {
            std::fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
            std::fs::write(root.path().join(path), "").unwrap();
        }
        for (kind, path) in files() {
            assert_eq!(of_path(root.path(), path), kind, "{}", path.display());
        }
    }

    #[test]
    fn a_key_is_known_by_its_content() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("deploy.txt");
        for before in ["", "Bag Attributes\n    localKeyID: 01\n"] {
            std::fs::write(&path, format!("{before}-----BEGIN PRIVATE KEY-----")).unwrap();
            assert_eq!(of_file(&path), Some(Kind::Secret));
        }
        let copy = root.path().join("db.php.2024");
        std::fs::write(&copy, "<?php $password = 'a';").unwrap();
        assert_eq!(of_file(&copy), Some(Kind::Secret));
        let talk = root.path().join("talk.key");
        std::fs::write(&talk, "PK\x03\x04").unwrap();
        assert!(of_file(&talk).is_some_and(|kind| !kind.stays_off_host(true)));
    }
}
