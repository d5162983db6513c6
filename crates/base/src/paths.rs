//! File names as Linux, macOS and Windows each see them.

use std::ffi::OsString;
use std::io;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf, Prefix};

use unicode_normalization::UnicodeNormalization;

/// Whether this system's usual volumes take `A.jpg` and `a.jpg` for one name.
pub const IGNORES_CASE: bool = cfg!(any(windows, target_vendor = "apple"));

/// The absolute path of an existing file, with every link followed.
///
/// It never has Windows' `\\?\` in front, which people do not know and other programs refuse. The standard library
/// puts that back when a path is long.
#[allow(clippy::disallowed_methods)]
pub fn real(path: &Path) -> io::Result<PathBuf> {
    let real = path.canonicalize()?;
    let mut parts = real.components();
    let Some(Component::Prefix(prefix)) = parts.next() else { return Ok(real) };
    let start = match prefix.kind() {
        Prefix::VerbatimDisk(letter) => format!("{}:", char::from(letter)).into(),
        Prefix::VerbatimUNC(server, share) => OsString::from_iter([r"\\".as_ref(), server, r"\".as_ref(), share]),
        _ => return Ok(real),
    };
    Ok(PathBuf::from(start).join(parts.as_path()))
}

/// Whether both paths lead to one file that exists.
pub fn are_same(one: &Path, other: &Path) -> bool {
    real(one).is_ok_and(|one| real(other).is_ok_and(|other| one == other))
}

/// The path with `/` between its parts, which every system accepts.
pub fn slashed(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// Equal for names that differ only in case, or in how their accents are composed.
pub fn folded(name: impl AsRef<Path>) -> String {
    let lower = slashed(name).to_lowercase();
    if lower.is_ascii() { lower } else { lower.nfc().collect() }
}

/// Whether every system can give a file or a folder this name. Windows is the strictest.
pub fn is_portable(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_port = port.is_some_and(|number| number.parse::<char>().is_ok_and(char::is_numeric));
    let is_device = is_port || ["AUX", "CON", "CONIN$", "CONOUT$", "NUL", "PRN"].contains(&stem.as_str());
    let has_reserved_sign = name.contains(|sign: char| sign.is_control() || r#"/\:*?"<>|"#.contains(sign));
    !(name.is_empty() || is_device || has_reserved_sign || name.ends_with(['.', ' ']))
}

/// Whether Windows takes the last part of `path` for a file of another name, as it takes `ENV~1` for `.env`, and
/// `a.php.` and `a.php::$DATA` for `a.php`. A guard that goes by names must refuse these.
pub fn is_alias(path: &Path) -> bool {
    let is_renamed = |real: PathBuf| real.file_name().map(folded) != path.file_name().map(folded);
    cfg!(windows) && !path.is_symlink() && real(path).is_ok_and(is_renamed)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn devices_signs_and_trailing_dots_are_not_portable() {
        for name in ["a.png", ".env", "console.js", "com10", "nul-1.png", "é (1) #2"] {
            assert!(is_portable(name), "{name}");
        }
        for name in ["", "..", "NUL", "con.tar.gz", "aux .png", "Lpt1.png", "com²", "a.", "a ", "a?v=1", "a:b", "a\\b"]
        {
            assert!(!is_portable(name), "{name}");
        }
    }

    #[test]
    fn a_real_path_is_spelled_as_people_spell_it() {
        let folder = tempfile::tempdir().unwrap();
        let found = real(&folder.path().join(".")).unwrap();
        assert!(found.is_absolute() && !slashed(&found).contains('?'), "{}", found.display());
        assert_eq!(found.file_name(), folder.path().file_name());
    }

    #[test]
    fn a_long_path_stays_below_its_short_root() {
        let top = tempfile::tempdir().unwrap();
        let deep = top.path().join("a".repeat(200)).join("b".repeat(200));
        fs::create_dir_all(&deep).unwrap();
        let (root, deep) = (real(top.path()).unwrap(), real(&deep).unwrap());
        assert!(deep.starts_with(root) && deep.is_dir());
    }

    #[test]
    fn a_second_name_either_leads_nowhere_or_is_known_as_one() {
        let top = tempfile::tempdir().unwrap();
        fs::write(top.path().join("secrets.json"), "").unwrap();
        assert!(!is_alias(&top.path().join("secrets.json")));
        for name in ["secrets.json.", "secrets.json ", "secrets.json::$DATA", "SECRET~1.JSO"] {
            let path = top.path().join(name);
            assert_eq!(is_alias(&path), path.exists(), "{name}");
        }
    }
}
