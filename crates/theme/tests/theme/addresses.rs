//! Where pages go, and where references point.

use crate::{Built, PAGE, built};

/// The same but for the note of the old address, and so for the version.
fn is_alike(one: &Built, other: &Built) -> bool {
    let is_noted = |path: &str| matches!(path, "content/site.json.php" | "style.css");
    one.files.keys().eq(other.files.keys())
        && one.files.iter().all(|(path, bytes)| is_noted(path) || *bytes == other.files[path])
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
fn a_module_is_found_though_its_slashes_are_escaped() {
    for slash in [r"\/", r"\u002F", r"\x2f"] {
        let import = format!("import a from '{slash}js{slash}a.js'");
        let page = format!("<script type=module>{import}</script><h1>Hello</h1>");
        let theme = built(&[("index.html", page.as_str()), ("js/a.js", ""), ("js/b.js", &import)]);
        assert!(theme.pages("json").contains("from 'https://file.trimsail.invalid/js/a.js'"), "{slash}");
        assert_eq!(theme.text("site/js/b.js"), "import a from './a.js'");
    }
}

#[test]
fn a_site_built_for_a_subfolder_converts_like_one_built_for_the_root() {
    let at = |prefix: &str| {
        let page =
            format!("<link rel=stylesheet href={prefix}/a/s.css><a href='{prefix}/'>Home</a><img src={prefix}/x.svg>");
        built(&[("index.html", page), ("a/s.css", format!("a{{b:url({prefix}/x.svg)}}")), ("x.svg", String::new())])
    };
    assert!(is_alike(&at("/my/project"), &at("")));
    assert!(at("/my/project").text("content/site.json").contains(r#""served_at":"my/project/""#));
}

#[test]
fn pages_keep_their_addresses() {
    let paths = ["404.html", "Our Café.html", "blog/2020/a.html", "blog/index.html", "docs/b.htm", "index.html"];
    let pages = built(&paths.map(|path| (path, PAGE))).report.pages;
    let permalinks: Vec<_> = pages.iter().map(|page| &page.permalink).collect();
    assert_eq!(permalinks, ["/page-404/", "/our-café/", "/blog/2020/a/", "/blog/", "/docs/b/", "/"]);
}

#[test]
fn urls_on_the_own_domain_convert_like_relative_ones() {
    let at = |prefix: &str| {
        let page = format!(
            "<link rel=stylesheet href={prefix}/a/s.css><a href='{prefix}/'>Home</a><a href='{prefix}/about/#us'>Us</a>\
             <img src={prefix}/x.svg srcset='{prefix}/x.svg 2x'>"
        );
        let sheet = format!("a{{b:url({prefix}/x.svg)}}");
        built(&[("index.html", &*page), ("about/index.html", &page), ("a/s.css", &sheet), ("x.svg", "")])
    };
    let relative = at("");
    assert_eq!(relative.report.origin, None);
    for (prefix, origin) in [
        ("https://example.org", "example.org/"),
        ("//example.org/blog", "example.org/blog/"),
        ("http://localhost:1313/about", "localhost:1313/about/"),
    ] {
        let theme = at(prefix);
        assert_eq!(theme.report.origin.as_deref(), Some(origin));
        assert!(is_alike(&theme, &relative), "{prefix}");
    }
}

#[test]
fn the_origin_is_the_one_that_the_build_declares() {
    let sitemap = "<?xml version='1.0'?><urlset><url><loc>\n https://example.org/blog/en/ </loc></url>\
                   <url><loc>https://example.org/blog/</loc></url></urlset>";
    for (file, origin) in [
        (("index.html", "<link rel=canonical href=https://example.org/blog/index.html>"), "example.org/blog/"),
        (("index.html", "<link rel=canonical href=https://example.org/en/>"), "example.org/"),
        (("index.html", "<meta property=og:url content=//example.org/blog>"), "example.org/blog/"),
        (("sitemap.xml", sitemap), "example.org/blog/"),
        (("CNAME", "Example.org\r\n"), "example.org/"),
    ] {
        let report = built(&[("index.html", PAGE), ("en/index.html", PAGE), file]).report;
        assert_eq!(report.origin.as_deref(), Some(origin), "{file:?}");
    }
}

#[test]
fn only_urls_that_name_a_file_under_the_origin_change() {
    let kept = [
        "https://example.org/blog/gone.pdf",
        "https://example.org/blog/blog/a.pdf",
        "https://example.org/a.pdf",
        "https://example.org/",
        "https://example.org:8443/blog/a.pdf",
        "https://other.example/blog/a.pdf",
    ];
    let links: String = kept.iter().map(|url| format!("<a href='{url}'>x</a>")).collect();
    let page = format!(
        "<base href=https://example.org/blog/><link rel=canonical href=https://example.org/blog/>{links}\
         <a href=http://example.org/blog/a.pdf?1>x</a><a href=/blog/a.pdf?2>x</a><a href=a.pdf?3>x</a>"
    );
    let theme = built(&[("index.html", &*page), ("a.pdf", "")]);
    let moved = [1, 2, 3].map(|query| format!("https://file.trimsail.invalid/a.pdf?{query}"));
    for url in kept.into_iter().chain(moved.iter().map(String::as_str)) {
        assert!(theme.pages("html").contains(&format!("href=\"{url}\"")), "{url}");
    }
    assert!(!theme.pages("json").contains("example.org"));
    assert_eq!(theme.report.warnings, []);
}

#[test]
fn a_host_that_happens_to_share_names_is_not_the_origin() {
    let page = "<link rel=stylesheet href=https://cdn.example/5/ui.css><script src=https://cdn.example/5/ui.js></script>\
                <a href=about.html>x</a><a href=https://other.example/>x</a><a href=https://other.example/about>x</a>";
    let theme = built(&[("index.html", page), ("about.html", PAGE), ("ui.css", ""), ("ui.js", "")]);
    assert_eq!(theme.report.origin, None);
}

#[test]
fn pages_that_want_one_address_get_one_each() {
    let expected = [
        ("About Us.html", "/about-us-2/"),
        ("About Us/team.html", "/about-us-2/team/"),
        ("about-2.html", "/about-2/"),
        ("about-us.html", "/about-us/"),
        ("about.html", "/about-3/"),
        ("about/index.html", "/about/"),
        ("about/team.html", "/about/team/"),
        ("home.html", "/home/"),
        ("index.html", "/"),
    ];
    let theme = built(&expected.map(|(path, _)| (path, PAGE)));
    let pages: Vec<_> = theme.report.pages.iter().map(|page| (&*page.source, &*page.permalink)).collect();
    assert_eq!(pages, expected);
    for slug in ["about", "about-2", "about-3", "home", "home-2"] {
        assert_eq!(theme.text("content/import.json").matches(&format!("\"slug\":\"{slug}\"")).count(), 1, "{slug}");
    }
}
