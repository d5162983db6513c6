//! Which sites are taken to be drawn by JavaScript. Capturing them needs Chromium, and is tested under `e2e/`.

use trimsail_base::Cancel;
use trimsail_base::memory::Budget;
use trimsail_theme::{Capture, CaptureOptions, Options, Site, Theme, WarningKind};

use crate::folder;

const MODULE: &str = "<script type=module src=/app.js></script>";
const PROSE: &str = "<h1>The club</h1><p>We sail on Sundays from April to October, and repair the boats in winter.</p>";

/// The warning about a site with this front page and this `app.js`.
fn warning(mode: Capture, page: &str, script: &str) -> String {
    let (top, cancel) = (folder(&[("index.html", page), ("app.js", script)]), Cancel::default());
    let mut site = Site::read(top.path(), &Options::default(), &cancel).unwrap();
    site.capture(CaptureOptions { mode, offline: true }, &cancel, &|route| panic!("{route} was visited")).unwrap();
    let warnings = Theme::build(site, Budget::process(), &cancel, &|_, _| {}).unwrap().report.warnings;
    warnings
        .into_iter()
        .filter(|warning| warning.kind == WarningKind::DrawnByScript)
        .map(|found| found.message)
        .collect()
}

#[test]
fn shells_and_hydrated_pages_are_known() {
    for (page, verdict) in [
        (format!("<div id=root></div>{MODULE}"), "no text to edit"),
        (
            format!("<noscript>{PROSE}</noscript><div id=app><p>Loading…</p></div><script src=app.js></script>"),
            "no text",
        ),
        (format!("<div id=root></div><a href=https://builder.example>Made with a builder</a>{MODULE}"), "no text"),
        ("<app-root></app-root><script src=app.js></script>".to_owned(), "no text"),
        (format!("{MODULE}<body></body>"), "no text"),
        (format!("{PROSE}<script src=app.js></script><script>self.__next_f.push([0])</script>"), "hydrates"),
        (format!("{PROSE}<script id=__NEXT_DATA__ type=application/json>{{}}</script>{MODULE}"), "hydrates"),
        (format!("{PROSE}<script>__sveltekit_x={{}};import('./app.js')</script>"), "hydrates"),
    ] {
        assert!(warning(Capture::Never, &page, "").contains(verdict), "{page}");
    }
}

#[test]
fn an_unsure_page_stays_a_copy_and_names_the_flag() {
    for (page, script) in [
        (format!("{PROSE}<div id=app></div>{MODULE}"), ""),
        (format!("<div id=root>{PROSE}</div>{MODULE}"), "'__reactContainer$'"),
        (format!("{PROSE}<astro-island></astro-island><script>0</script>"), ""),
        (format!("<canvas></canvas>{MODULE}"), ""),
    ] {
        assert!(warning(Capture::Auto, &page, script).contains("`capture: always`"), "{page}");
    }
}

#[test]
fn a_static_page_with_scripts_is_left_alone() {
    for page in [
        format!("{PROSE}{MODULE}"),
        format!("<div id=app>{PROSE}</div>{MODULE}"),
        format!("{PROSE}<pre>self.__next_f.push([0])</pre>{MODULE}"),
        "<div id=root><h1>Soon</h1></div><script src=app.js></script>".to_owned(),
        "<div id=root></div>".to_owned(),
    ] {
        assert_eq!(warning(Capture::Auto, &page, "menu.onclick = toggle"), "", "{page}");
    }
}
