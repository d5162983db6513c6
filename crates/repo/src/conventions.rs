//! What a file's path says about it, by the habits of frameworks and package managers.

use crate::{Reason, words};

const VENDORED: &[&str] = &[
    "node_modules",
    "bower_components",
    "vendor",
    "vendors",
    "_vendor",
    "vendored",
    "third_party",
    "third-party",
    "thirdparty",
    "site-packages",
    ".yarn",
    "pods",
];
const FIXTURES: &[&str] = &[
    "test",
    "tests",
    "__tests__",
    "spec",
    "e2e",
    "cypress",
    "testdata",
    "test-data",
    "test_data",
    "fixture",
    "fixtures",
    "__fixtures__",
    "__mocks__",
    "golden",
    "goldens",
    "baselines",
];
const NATIVE: &[&str] = &["android", "ios", "src-tauri", "fastlane"];
const BUILD_OUTPUT: &[&str] = &["dist", "_site", "_gen", ".next", ".nuxt", ".output", ".svelte-kit", "staticfiles"];
/// Below these, a folder called `ios` or `test` is a topic.
const CONTENT: &[&str] = &["content", "docs", "_posts", "posts", "blog", "images", "img"];
const MANIFESTS: &[&str] = &[
    "package",
    "composer",
    "app",
    "cargo",
    "pyproject",
    "pubspec",
    "chart",
    "snapcraft",
    "theme",
    "plugin",
    "openapi",
    "swagger",
    "vercel",
    "netlify",
    "angular",
    "tauri",
    "electron-builder",
    "browserconfig",
];
const DATA_FOLDERS: &[&str] = &["data", "_data", "content", "src", "locales", "i18n", "_default"];
const SITE_SETTINGS: &[&str] = &["hugo", "config", "_config", "mkdocs", "params", "site"];

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Empty for a file at the top.
pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The path without its last extension.
pub fn stem(path: &str) -> &str {
    match file_name(path).rsplit_once('.') {
        Some((_, extension)) => &path[..path.len() - extension.len() - 1],
        None => path,
    }
}

/// In lower case.
pub fn extension(path: &str) -> String {
    path[stem(path).len()..].trim_start_matches('.').to_ascii_lowercase()
}

/// The folders that hold `path`, from the nearest to the top.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder(path)), |current| (!current.is_empty()).then(|| folder(current)))
}

pub fn is_inside(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// Why the file is never changed, whether it is an image or code.
pub fn reason_to_leave(path: &str) -> Option<Reason> {
    let path = path.to_ascii_lowercase();
    let mut is_content = false;
    for folder in folder(&path).split('/') {
        let is_android = folder.starts_with("mipmap-") || folder.starts_with("drawable-");
        if VENDORED.contains(&folder) {
            return Some(Reason::Vendored);
        } else if folder.trim_matches('_').ends_with("snapshots") || !is_content && FIXTURES.contains(&folder) {
            return Some(Reason::Fixture);
        } else if folder.ends_with(".xcassets") || is_android || !is_content && NATIVE.contains(&folder) {
            return Some(Reason::NativeApp);
        } else if BUILD_OUTPUT.contains(&folder) {
            return Some(Reason::BuildOutput);
        }
        is_content |= CONTENT.contains(&folder);
    }
    let name = file_name(&path);
    if name.contains(".test.") || name.contains(".spec.") || name.contains(".snap") {
        Some(Reason::Fixture)
    } else if name.ends_with(".9.png") || path.contains("res/drawable/") {
        Some(Reason::NativeApp)
    } else {
        (name.ends_with(".min.js") || name.ends_with(".bundle.js")).then_some(Reason::Vendored)
    }
}

/// Why a browser, a crawler or a framework may ask for this image although no file names it.
pub fn implicit_use(image: &str) -> Option<Reason> {
    let path = image.to_ascii_lowercase();
    let name = file_name(stem(&path));
    let starts_with = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let is_sized_icon =
        name.strip_prefix("icon").is_some_and(|rest| rest.bytes().all(|byte| b"-_x0123456789".contains(&byte)));
    if is_sized_icon || starts_with(&["favicon", "apple-touch-", "apple-icon", "android-chrome", "mstile"]) {
        Some(Reason::Icon)
    } else if words::has_any(name, &["og", "ogimage", "opengraph"])
        || starts_with(&["twitter-image", "twitter-card", "social-card", "social-preview"])
    {
        Some(Reason::SocialCard)
    } else {
        None
    }
}

/// Why an image is unfit for WebP, if something names it. A texture's pixels are numbers, which a score does not protect.
pub fn special_use(image: &str) -> Option<Reason> {
    const TEXTURES: &[&str] =
        &["texture", "textures", "normalmap", "heightmap", "displacement", "lut", "atlas", "tileset", "spritesheet"];
    let is_for_mail = words::is_about_mail(folder(image));
    is_for_mail.then_some(Reason::Mail).or_else(|| words::has_any(image, TEXTURES).then_some(Reason::ReadByProgram))
}

/// Whether the file is a mail's template, or lies among those.
pub fn is_mail(path: &str) -> bool {
    let is_prose = matches!(extension(path).as_str(), "md" | "mdx" | "markdown");
    words::is_about_mail(if is_prose { folder(folder(path)) } else { path })
}

/// Whether a data file is read by some tool, and not by the site.
pub fn is_manifest(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let name = file_name(&path);
    is_hidden(&path) || name.contains("manifest") || MANIFESTS.contains(&name.split('.').next().unwrap_or(name))
}

pub fn is_site_settings(path: &str) -> bool {
    SITE_SETTINGS.contains(&file_name(stem(path)))
}

pub fn is_site_data(path: &str) -> bool {
    is_site_settings(path) || folder(path).split('/').any(|folder| DATA_FOLDERS.contains(&folder))
}

pub fn is_in_theme(path: &str) -> bool {
    folder(path).split('/').any(|folder| matches!(folder, "theme" | "themes" | "layouts" | "_layouts"))
}

pub fn is_hidden(path: &str) -> bool {
    path.starts_with('.') || path.contains("/.")
}

/// Whether a hidden file says which files are copied to a server.
pub fn chooses_what_ships(path: &str) -> bool {
    path.starts_with(".github/workflows/")
        || matches!(file_name(path), ".dockerignore" | ".gitlab-ci.yml" | ".vercelignore")
}

/// Whether an HTML file is served where it lies, and is no part of other pages.
pub fn is_whole_page(path: &str) -> bool {
    matches!(extension(path).as_str(), "html" | "htm" | "xhtml" | "vue")
        && !words::has_any(folder(path), &["partials", "includes", "fragments", "layouts"])
}

pub fn is_prose(path: &str) -> bool {
    matches!(extension(path).as_str(), "md" | "mdx" | "markdown" | "txt" | "rst" | "adoc" | "po")
}

/// Whether nothing in the file can make an image load: media, fonts, archives, lock files and lists of what to ignore.
pub fn cannot_name_images(path: &str) -> bool {
    const EXTENSIONS: &[&str] = &[
        "png", "jpg", "jpeg", "gif", "webp", "avif", "heic", "ico", "bmp", "tif", "tiff", "psd", "mp3", "mp4", "mov",
        "webm", "ogg", "wav", "woff", "woff2", "ttf", "otf", "eot", "zip", "gz", "xz", "pdf", "lock", "lockb",
    ];
    const NAMES: &[&str] = &[".gitattributes", ".editorconfig", ".DS_Store", "package-lock.json", "pnpm-lock.yaml"];
    let name = file_name(path);
    let is_source_map = name.ends_with(".js.map") || name.ends_with(".css.map");
    let is_ignore_list = name.starts_with('.') && name.ends_with("ignore") && !chooses_what_ships(path);
    is_source_map || is_ignore_list || NAMES.contains(&name) || EXTENSIONS.contains(&extension(path).as_str())
}
