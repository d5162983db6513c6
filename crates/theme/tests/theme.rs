use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Read, Write};
use std::path::Path;

use tempfile::TempDir;
use trimsail_base::{Cancel, Code, Error, Result};
use trimsail_theme::{Options, Reason, Report, Site, Theme, WarningKind};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

const PAGE: &str = "<!doctype html><title>T</title><p>Hello</p>";
const PHOTO: &[u8] = include_bytes!("../../../examples/images/tide-table.png");

struct Built {
    report: Report,
    zip: Vec<u8>,
    /// By their path inside the theme's folder.
    files: BTreeMap<String, Vec<u8>>,
}

impl Built {
    fn text(&self, path: &str) -> &str {
        str::from_utf8(&self.files[path]).unwrap()
    }

    /// The blocks (`html`) or the shell (`json`) of every page.
    fn pages(&self, kind: &str) -> String {
        let paths = self.files.keys().filter(|path| path.starts_with("content/pages/") && path.ends_with(kind));
        paths.map(|path| self.text(path)).collect()
    }
}

fn folder<T: AsRef<[u8]>>(files: &[(&str, T)]) -> TempDir {
    let top = tempfile::tempdir().unwrap();
    for (path, content) in files {
        fs::create_dir_all(top.path().join(path).parent().unwrap()).unwrap();
        fs::write(top.path().join(path), content).unwrap();
    }
    top
}

fn convert(input: &Path) -> Result<Built> {
    let (options, cancel) = (Options { name: Some("Test".into()), ..Options::default() }, Cancel::default());
    let theme = Theme::build(Site::read(input, &options, &cancel)?, &cancel, &|_, _| {}, &|_| Ok(()))?;
    let mut zip = Cursor::new(Vec::new());
    theme.write(&mut zip).unwrap();
    let mut archive = ZipArchive::new(zip.clone()).unwrap();
    let files = (0..archive.len()).map(|index| {
        let (mut entry, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        (entry.name().unwrap().strip_prefix("test/").unwrap().to_owned(), bytes)
    });
    Ok(Built { report: theme.report, zip: zip.into_inner(), files: files.collect() })
}

fn built<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Built {
    convert(folder(files).path()).unwrap()
}

fn zipped(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn convert_zip(zip: &[u8]) -> Result<Built> {
    convert(&folder(&[("site.zip", zip)]).path().join("site.zip"))
}

#[test]
fn secrets_and_server_code_stay_out_even_when_a_page_uses_them() {
    let planted = [
        ".env",
        ".env.production",
        "deploy.KEY",
        "certs/site.pem",
        "id_ed25519",
        ".aws/config",
        "credentials-prod.json",
        "mail.php",
        "mail.PHP5",
        "avatar.php.jpg",
        "a.phtml",
        ".htaccess",
        ".git/config",
        "node_modules/x/.npmrc",
        "wp-config.php~",
        "config.php_old",
        "server.key.old",
        "server.key.bak.gz",
        "secrets.json",
        "client_secret_1.json",
        "sftp-config.json",
        "credentials",
    ];
    let links: String = planted.iter().map(|path| format!("<a href='{path}'>x</a>")).collect();
    let mut files: Vec<_> = planted.iter().map(|&path| (path, "PLANTED")).collect();
    files.extend([("index.html", &*links), ("notes.txt", "-----BEGIN OPENSSH PRIVATE KEY-----\nPLANTED")]);
    let theme = built(&files);
    assert_eq!(theme.report.files, [""; 0]);
    assert!(!theme.files.values().any(|bytes| String::from_utf8_lossy(bytes).contains("PLANTED")));
    assert_eq!(
        theme.report.warnings.iter().filter(|warning| warning.kind == WarningKind::FileLeftOut).count(),
        planted.len()
    );
}

#[cfg(unix)]
#[test]
fn links_are_never_followed() {
    let top =
        folder(&[("site/index.html", "<img src=a.svg><img src=door/b.svg><img src=%2e%2e%2fb.svg>"), ("b.svg", "")]);
    std::os::unix::fs::symlink("../b.svg", top.path().join("site/a.svg")).unwrap();
    std::os::unix::fs::symlink("..", top.path().join("site/door")).unwrap();
    let report = convert(&top.path().join("site")).unwrap().report;
    assert!(report.files.is_empty());
    assert_eq!(report.left_out.iter().map(|entry| entry.reason).collect::<Vec<_>>(), [Reason::Link; 2]);

    fs::create_dir(top.path().join("project")).unwrap();
    std::os::unix::fs::symlink("../site", top.path().join("project/dist")).unwrap();
    assert_eq!(convert(&top.path().join("project")).err().unwrap().code, Code::SiteNotFound);
}

#[test]
fn development_files_stay_out_unless_they_are_used() {
    let theme = built(&[
        ("index.html", "<link rel=stylesheet href=node_modules/x/x.css><script src=vendor/y/dist/y.js></script>"),
        (".gitignore", "drafts/\nprivate.json"),
        ("private.json", ""),
        ("server.js", "require('./private.json')"),
        ("drafts/a.html", PAGE),
        ("debug.log", ""),
        ("node_modules/x/x.css", "a{background:url(x.svg)}"),
        ("node_modules/x/x.svg", ""),
        ("node_modules/x/unused.css", ""),
        ("vendor/y/dist/y.js", ""),
        ("header.html", "<nav>A fragment</nav>"),
    ]);
    assert_eq!(
        theme.report.files,
        ["header.html", "node_modules/x/x.css", "node_modules/x/x.svg", "server.js", "vendor/y/dist/y.js"]
    );
    assert_eq!(theme.report.pages.len(), 1);
}

#[test]
fn backups_databases_and_server_programs_stay_out_unless_they_are_used() {
    let unused = ["backup.zip", "site.tar.gz", "dump.sql.gz", "db.sqlite3", "config.inc", "app.rb", "index.html~"];
    let kept = ["app.js.gz", "credentials/badge.svg", "menu-old.pdf", "press-kit.zip"];
    let mut files: Vec<_> = unused.iter().chain(&kept).map(|&path| (path, "")).collect();
    files.extend([
        ("index.html", "<a href=press-kit.zip>Kit</a><script src=umd.js></script>"),
        ("server.js", "const express = require(\"express\")"),
        ("api/send.ts", "export default async function handler(req, res) {}"),
        ("umd.js", "if (isNode) require('fs')"),
    ]);
    assert_eq!(built(&files).report.files, [&kept[..], &["umd.js"]].concat());
}

#[test]
fn a_picture_is_converted_only_once_its_memory_is_reserved() {
    let (top, cancel) = (folder(&[("index.html", &b"<img src=a.png>"[..]), ("a.png", PHOTO)]), Cancel::default());
    let site = Site::read(top.path(), &Options::default(), &cancel).unwrap();
    let refuse = |bytes: u64| -> Result<()> {
        assert!(bytes > 4 * trimsail_image::probe(PHOTO).unwrap().size.pixels());
        Err(Error::new(Code::Cancelled, "no room"))
    };
    assert_eq!(Theme::build(site, &cancel, &|_, _| {}, &refuse).err().unwrap().message, "no room");
}

#[test]
fn the_build_is_preferred_and_source_alone_is_refused() {
    let vite = [("index.html", "<script type=module src=/src/main.tsx></script>"), ("package.json", "{}")];
    let react = [("public/index.html", "<link href=%PUBLIC_URL%/a.ico>"), ("package.json", "{}")];
    for (source, build) in [(vite, "dist"), (react, "build")] {
        let error = convert(folder(&source).path()).err().unwrap();
        assert_eq!(error.code, Code::SiteNotBuilt);
        assert!(error.message.contains("npm run build"));
        assert_eq!(built(&[source[0], source[1], (&format!("{build}/index.html"), PAGE)]).report.root, build);
    }
    for only in [("about.html", PAGE), ("index.html", "\n")] {
        assert_eq!(convert(folder(&[only]).path()).err().unwrap().code, Code::SiteNotFound);
    }
}

#[test]
fn a_folder_and_its_zips_give_the_same_bytes() {
    let plain = built(&[("index.html", PAGE), ("a/é.css", "")]).zip;
    let wrapped = [("w/index.html", PAGE), ("w/a/é.css", ""), ("__MACOSX/._w", "")];
    assert!(convert_zip(&zipped(&wrapped)).unwrap().zip == plain);
    assert!(convert_zip(&zipped(&[("a\\é.css", ""), ("index.html", PAGE)])).unwrap().zip == plain);
    assert!(built(&[("index.html", PAGE.as_bytes()), ("a/é.css", b""), ("earlier.zip", &plain)]).zip == plain);
}

#[test]
fn a_zip_may_neither_escape_nor_inflate_without_bound() {
    let code = |zip: &[u8]| convert_zip(zip).err().unwrap().code;
    for name in ["../a", "/a", "b/../../a", "..\\a"] {
        assert_eq!(code(&zipped(&[("index.html", PAGE), (name, "")])), Code::InvalidArchive, "{name}");
    }
    let claiming = |size: u32| {
        let mut zip = zipped(&[("index.html", &"a".repeat(100_000))]);
        let directory = zip.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
        zip[directory + 24..][..4].copy_from_slice(&size.to_le_bytes());
        zip
    };
    assert_eq!(code(&claiming(3 << 30)), Code::LimitExceeded);
    assert_eq!(code(&claiming(10)), Code::InvalidArchive);
    assert_eq!(code(b"not a zip"), Code::InvalidArchive);
}

#[test]
fn pages_as_people_save_them_convert_like_clean_ones() {
    let clean =
        "<!doctype html>\n<meta charset=utf-8><title>é</title><ul>\n<li>é</li><li>b</li></ul>\n<p class=\"a\">c</p>";
    let latin = clean.replace("utf-8", "iso-8859-1").chars().map(|letter| letter as u8).collect();
    let wide = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let loose = clean.replace("</li>", "").replace("</p>", "").replace("<p class=\"a\"", "<P CLASS=a");
    let expected = built(&[("index.html", clean)]).zip;
    for bytes in
        [format!("\u{feff}{clean}").into(), clean.replace('\n', "\r\n").into(), loose.into_bytes(), latin, wide]
    {
        assert!(built(&[("index.html", &bytes)]).zip == expected, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn references_follow_their_files() {
    let theme = built(&[
        (
            "index.html",
            "<base href=a/><link rel=stylesheet href='S.css?v=1' integrity=x><img src='caf%C3%A9 1.svg'><img src=gone.png>",
        ),
        ("a/s.css", "a{b:url(/a/x.svg#i) url(x.svg) url(//cdn.example/x.svg)}"),
        ("a/x.svg", ""),
        ("a/cafe\u{301} 1.svg", ""),
        ("js/main.js", "import {a} from '/lib.js'; import('./main.js'); fetch('/lib.js')"),
        ("lib.js", ""),
    ]);
    assert!(theme.pages("json").contains(r#"href=\"https://file.trimsail.invalid/a/s.css?v=1\">"#));
    assert!(theme.pages("html").contains("https://file.trimsail.invalid/a/cafe%CC%81%201.svg"));
    assert_eq!(theme.text("site/a/s.css"), "a{b:url(\"./x.svg#i\") url(x.svg) url(//cdn.example/x.svg)}");
    assert_eq!(theme.text("site/js/main.js"), "import {a} from '../lib.js'; import('./main.js'); fetch('/lib.js')");
    let warnings: Vec<_> = theme.report.warnings.iter().map(|warning| &warning.message).collect();
    assert_eq!(
        warnings,
        ["index.html refers to a/gone.png, which is not in the site; add the file or correct the reference"]
    );
}

#[test]
fn a_site_built_for_a_subfolder_converts_like_one_built_for_the_root() {
    let at = |prefix: &str| {
        let page =
            format!("<link rel=stylesheet href={prefix}/a/s.css><a href='{prefix}/'>Home</a><img src={prefix}/x.svg>");
        built(&[("index.html", page), ("a/s.css", format!("a{{b:url({prefix}/x.svg)}}")), ("x.svg", String::new())])
    };
    assert!(at("/my/project").zip == at("").zip);
}

#[test]
fn pictures_become_webp_and_originals_stay_only_where_needed() {
    let page = b"<img src=a.png><a href=b.png style='background:url(b.png)'>b</a><img src=bad.jpg>";
    let theme = built(&[("index.html", &page[..]), ("a.png", PHOTO), ("b.png", PHOTO), ("bad.jpg", b"no picture")]);
    assert_eq!(theme.report.files, ["a.png.webp", "b.png", "b.png.webp", "bad.jpg"]);
    assert_eq!(theme.report.images.iter().map(|image| image.in_media_library).collect::<Vec<_>>(), [true, false, true]);
    assert_eq!(theme.report.warnings[0].kind, WarningKind::ImageNotConverted);
    assert_eq!(
        trimsail_image::probe(&theme.files["screenshot.jpg"]).unwrap().size,
        trimsail_image::Size::new(1200, 900)
    );
}

#[test]
fn pages_keep_their_addresses() {
    let paths = ["404.html", "Our Café.html", "blog/2020/a.html", "blog/index.html", "docs/b.htm", "index.html"];
    let pages = built(&paths.map(|path| (path, PAGE))).report.pages;
    let permalinks: Vec<_> = pages.iter().map(|page| &page.permalink).collect();
    assert_eq!(permalinks, ["/page-404/", "/our-café/", "/blog/2020-a/", "/blog/", "/docs-b/", "/"]);
}

#[test]
fn a_piece_of_html_is_a_page_if_something_links_to_it() {
    let report =
        built(&[("index.html", "<a href=a.html>A</a>"), ("a.html", "<h1>A</h1>"), ("b.html", "<nav>B</nav>")]).report;
    assert_eq!((report.pages[0].source.as_str(), &report.files[..]), ("a.html", &["b.html".to_owned()][..]));
}

#[test]
fn nesting_is_converted_up_to_the_limit_and_refused_beyond() {
    let nested = |depth| folder(&[("index.html", "<div>".repeat(depth) + "a")]);
    assert_eq!(convert(nested(500).path()).unwrap().report.pages[0].blocks.core, 499);
    assert_eq!(convert(nested(200_000).path()).err().unwrap().code, Code::LimitExceeded);
}

#[test]
fn every_runtime_file_is_in_the_theme() {
    let theme = built(&[("index.html", PAGE)]);
    for part in ["css", "js", "php", "templates"] {
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("runtime").join(part)).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let is_for_the_type_checker = name.ends_with(".d.ts") || name == "tsconfig.json";
            assert_ne!(theme.files.contains_key(&format!("{part}/{name}")), is_for_the_type_checker, "{name}");
        }
    }
}
