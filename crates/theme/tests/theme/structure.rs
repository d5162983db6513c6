//! Parts, menus, posts, listings, forms and templates.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use trimsail_theme::WarningKind;

use crate::{Built, built};

fn page(header: &str, main: &str) -> String {
    format!("<!doctype html><title>T</title><header>{header}</header><main>{main}</main><footer><p>Ours</p></footer>")
}

fn unsure(theme: &Built) -> Vec<&str> {
    let warnings = theme.report.warnings.iter().filter(|warning| warning.kind == WarningKind::Unsure);
    warnings.map(|warning| warning.message.as_str()).collect()
}

fn parts(theme: &Built) -> Vec<(&str, usize)> {
    theme.report.structure.parts.iter().map(|part| (part.name.as_str(), part.pages)).collect()
}

/// A blog of two articles, listed by `cards`.
fn blog(cards: &str) -> Built {
    let article = |title: &str, day: u8| {
        page("", &format!("<h1>{title}</h1><time datetime=2024-05-0{day}>May {day}, 2024</time>"))
    };
    let files = [
        ("index.html", page("", "<h1>Home</h1>")),
        ("log/index.html", page("", &format!("<h1>Log</h1>{cards}"))),
        ("log/a.html", article("First", 1)),
        ("log/b.html", article("Second", 2)),
    ];
    built(&files)
}

#[test]
fn copies_that_differ_only_in_the_marked_link_are_one_part_with_one_menu() {
    let links = |a: &str, b: &str| format!("<a href=index.html class={a}>Home</a><a href=b.html class={b}>B</a>");
    let header = |a, b| format!("<nav>{0}</nav><div class=phone-menu>{0}</div>", links(a, b));
    let theme =
        built(&[("index.html", page(&header("current", "x"), "A")), ("b.html", page(&header("x", "current"), "B"))]);
    assert_eq!(parts(&theme), [("header", 2), ("footer", 2)]);
    assert_eq!(theme.report.structure.menus, ["Header menu"]);
    assert_eq!(theme.text("parts/header.html").matches("wp:navigation ").count(), 2);
    assert_eq!(theme.pages("json").matches(r#"{"class":["x","current"]}"#).count(), 4);
    assert!(theme.text("content/menus/header-menu.json").contains(r##""current":"<a href=\"#\" class=\"current\""##));
}

#[test]
fn a_copy_with_other_words_stays_until_an_attribute_settles_it() {
    let site = |setting: &str| {
        let page = |words: &str| format!("<!doctype html><p>{words}</p><footer {setting}>{words}</footer>");
        built(&[("index.html", page("2024")), ("a.html", page("2024")), ("b.html", page("2023"))])
    };
    assert_eq!(parts(&site("")), [("footer", 2)]);
    assert!(unsure(&site(""))[0].starts_with("b.html: the footer differs"));
    assert_eq!(parts(&site("data-trimsail-part=footer")), [("footer", 3)]);
    assert_eq!(parts(&site("data-trimsail-part=none")), []);
}

#[test]
fn a_second_copy_on_one_page_is_another_part() {
    let page = "<!doctype html><nav class=wide><a href=a.html>A</a></nav><nav class=narrow><a href=a.html>A</a></nav>";
    let theme = built(&[("index.html", page), ("a.html", page)]);
    assert_eq!(parts(&theme), [("header", 2), ("header-2", 2)]);
    assert!(theme.text("parts/header-2.html").contains("narrow"));
}

#[test]
fn a_heading_that_is_never_closed_still_gives_templates() {
    let page = format!("<h1>A<div>{}</div>", "<p>Words enough to pass for the running text of a page.</p>".repeat(4));
    assert!(built(&[("index.html", page)]).text("templates/singular.html").contains("wp:post-content"));
}

#[test]
fn a_one_page_site_lends_its_menu_to_new_pages() {
    let theme = built(&[("index.html", page("<nav><a href=#a>A</a> <a href=#b>B</a></nav>", "<p id=a>a<p id=b>b"))]);
    assert!(theme.pages("html").contains(r#"/#b","kind":"custom""#));
    for template in ["singular", "single", "index", "archive", "search", "404"] {
        assert_eq!(
            theme.text(&format!("templates/{template}.html")).matches("wp:template-part").count(),
            2,
            "{template}"
        );
    }
}

#[test]
fn cards_of_posts_become_a_loop_whatever_else_they_say() {
    let theme = blog(
        "<ul><li><a href=b.html>Second</a> 2 May 2024 <b>Long</b><li><a href=a.html>First</a> 1 May 2024 <b>Short</b></ul>",
    );
    assert_eq!(theme.report.structure.posts, ["log/b.html", "log/a.html"]);
    assert!(theme.report.pages.iter().any(|page| page.title == "First" && page.permalink == "/log/a/"));
    let markup = theme.pages(".html");
    assert!(
        markup.contains(r#""format":"j F Y""#) && !["Second", "Long", "Short"].iter().any(|own| markup.contains(own))
    );
    assert!(theme.pages("cards.json").contains("Long"));
    assert_eq!(unsure(&theme), [""; 0]);
}

#[test]
fn cards_out_of_order_stay_below_a_loop_that_leaves_their_posts_out() {
    let markup = blog("<ul><li><a href=a.html>First</a><li><a href=b.html>Second</a></ul>").pages(".html");
    assert!(markup.contains(r#""exclude":["#) && markup.contains("Second") && markup.contains("data-trimsail-card"));
}

#[test]
fn a_templates_sample_cards_and_its_one_article_make_a_blog() {
    let card = |day: u8| format!("<div class=m{day}><a href=#!><h3>Sample {day}</h3></a><p>May {day}, 2024</p></div>");
    let article = "<header style='background:url(top.png)'><h1>Hello</h1><span>Posted by <a href=#!>Some One</a> on May 9 2024</span></header>\
                   <article><section><p>The first part.</p></section><section><p>The second part.</p></section></article>";
    let theme = built(&[
        ("index.html", page("", &format!("<h2>News</h2>{}{}", card(1), card(2)))),
        ("blog-post.html", format!("<!doctype html>{article}")),
        ("top.png", String::new()),
    ]);
    assert_eq!(theme.report.structure.listings, ["index.html"]);
    let single = theme.text("templates/single.html");
    assert!(["Posted by", "post-author-name", "data-trimsail-backdrop"].iter().all(|wanted| single.contains(wanted)));
    assert!(!["Some One", "2024", "part."].iter().any(|own| single.contains(own)));
    assert!(theme.pages(".html").contains("The first part.") && theme.pages(".html").contains("The second part."));
    assert!(theme.text("content/import.json").contains(r#""author":"Some One""#));
}

#[test]
fn a_phone_menu_with_one_more_link_a_banner_and_a_header_of_buttons_are_each_edited_once() {
    let links = "<button data-trimsail-href=index.html>Home</button><button data-trimsail-href=b.html>B</button>";
    let header = format!("<nav>{links}</nav><nav>{links}<button data-trimsail-href=tel:1>Call</button></nav>");
    let whole = |main| page(&header, main).replace("<header>", "<div>Ring us now</div><header>");
    let theme = built(&[("index.html", whole("A")), ("b.html", whole("B"))]);
    assert_eq!(parts(&theme), [("ring-us-now", 2), ("header", 2), ("footer", 2)]);
    assert_eq!(theme.report.structure.menus, ["Header menu"]);
    assert!(theme.text("parts/header.html").contains("Call"));
}

#[test]
fn a_part_keeps_its_name_when_another_gains_pages() {
    let other = |words: &str| format!("<!doctype html><h1>A</h1><footer>{words}</footer>");
    let pages = [("index.html", "One"), ("a.html", "One"), ("b.html", "Two"), ("c.html", "Two"), ("d.html", "Two")];
    for count in [4, 5] {
        let theme = built(&pages[..count].iter().map(|(path, words)| (*path, other(words))).collect::<Vec<_>>());
        assert_eq!(parts(&theme), [("footer", 2), ("footer-b", count - 2)]);
    }
}

#[test]
fn a_listing_longer_than_a_loops_page_keeps_every_card() {
    for (count, keeps_cards) in [(100, false), (101, true)] {
        let card = |number| format!("<li><a href=blog/{number}.html>Race {number}</a> May 1, 2024");
        let cards: String = (0..count).map(card).collect();
        let post = |number| (format!("blog/{number}.html"), format!("<h1>Race {number}</h1><p>May 1, 2024"));
        let posts: Vec<_> = (0..count).map(post).collect();
        let mut files = vec![("index.html", format!("<ul>{cards}</ul>"))];
        files.extend(posts.iter().map(|(path, html)| (path.as_str(), html.clone())));
        let theme = built(&files);
        assert_eq!(theme.report.structure.listings, ["index.html"]);
        assert_eq!(theme.pages("html").contains("Race 99"), keeps_cards, "{count}");
    }
}

#[test]
fn dated_cards_without_articles_become_a_listing_only_when_asked() {
    let site = |setting: &str| {
        let card = |day: u8| format!("<div><h2><a href=#>Race {day}</a></h2>May {day}, 2024</div>");
        built(&[("index.html", page("", &format!("<div {setting}>{}{}</div>", card(2), card(1))))])
    };
    assert!(site("").report.structure.listings.is_empty() && unsure(&site(""))[0].contains("data-trimsail-listing"));
    assert_eq!(site("data-trimsail-listing=posts").report.structure.listings, ["index.html"]);
}

#[test]
fn an_article_without_a_date_stays_a_page_until_it_is_given_one() {
    let site =
        |setting: &str| built(&[("index.html", "<p>x"), ("blog/a.html", &*format!("<body {setting}><h1>A</h1>"))]);
    assert!(site("").report.structure.posts.is_empty() && unsure(&site(""))[0].contains("data-trimsail-post"));
    assert_eq!(site("data-trimsail-post=2024-05-01").report.structure.posts, ["blog/a.html"]);
}

#[test]
fn every_form_with_nowhere_to_go_is_received() {
    for (form, is_received, is_warned_of) in [
        ("<form><input type=email>", true, false),
        ("<form action=send.php><textarea></textarea>", true, false),
        ("<form action=https://forms.example/1><input type=email>", false, false),
        ("<form><input placeholder=Search>", false, false),
        ("<form method=post><input type=email><input type=password>", false, true),
        ("<form method=post><input type=email><input type=file>", true, false),
        ("<form><input type=number>", true, false),
        ("<form><input placeholder='Full Name'><input placeholder='Your number'>", true, false),
        ("<form action=https://forms.example/YOUR_ID><input type=email>", true, false),
        ("<div><input type=email><button>Join</button></div>", true, false),
        ("<form data-trimsail-form=entries><input type=number>", true, false),
    ] {
        let report = built(&[("index.html", form)]).report;
        assert_eq!(!report.structure.forms.is_empty(), is_received, "{form}");
        assert_eq!(
            report.warnings.iter().any(|warning| warning.kind == WarningKind::FormWithoutEndpoint),
            is_warned_of,
            "{form}"
        );
    }
}

#[test]
fn fields_are_named_after_what_a_visitor_takes_for_their_labels() {
    let form = "<form><div><label>Name *</label><div><input type=text></div></div>\
                <label>Phone</label><input type=tel><input type=text placeholder='Home town'>\
                <div><label>Urgent?</label><button type=button role=switch></button><input type=checkbox aria-hidden=true></div>\
                <fieldset><legend>Day</legend><label><input type=radio>Monday</label><label><input type=radio>Friday</label></fieldset>\
                <button type=button>Send</button></form>";
    let markup = built(&[("index.html", form)]).pages("html");
    for wanted in [
        r#"name="name" required"#,
        r#"type="tel" name="phone">"#,
        r#"name="home_town""#,
        r#"data-trimsail-name="urgent""#,
        r#"aria-hidden="true">"#,
        r#"name="day" value="Monday""#,
        r#"name="day" value="Friday""#,
        "data-trimsail-submit",
    ] {
        assert!(markup.contains(wanted), "{wanted}");
    }
}

#[test]
fn a_validation_librarys_rule_makes_a_field_required() {
    for (setting, is_required) in [
        ("data-sb-validations=required,email", true),
        ("data-rules='email | required'", true),
        ("data-parsley-required", true),
        ("data-val-required='Give your address'", true),
        ("data-rule-required=false", false),
        ("data-rules=required_if:phone", false),
        ("data-hint=required", false),
        ("type=checkbox data-parsley-required", false),
    ] {
        let form = format!("<form><textarea></textarea><input {setting} name=own></form>");
        let markup = built(&[("index.html", form)]).pages("html");
        assert_eq!(markup.contains(r#"name="own" required"#), is_required, "{setting}");
    }
}

#[test]
fn only_a_translations_404_page_is_an_error_page_too() {
    let page = |language: &str| format!("<!doctype html><html lang={language}><title>404</title><h1>404</h1>");
    let pages = [("index.html", "en"), ("404.html", "en"), ("ja/404.html", "ja"), ("codes/404.html", "en")];
    let theme = built(&pages.map(|(path, language)| (path, page(language))));
    assert!(theme.text("content/site.json").contains(r#""error_pages":["404.html","ja/404.html"]"#));
    assert!(theme.report.pages.iter().any(|page| page.title == "Page not found (ja)"));
}

#[test]
fn a_pattern_is_named_after_its_heading() {
    let theme = built(&[("index.html", "<section><h2>Bread &amp; cake?</h2><p>Both</p></section>")]);
    assert_eq!(theme.report.structure.patterns, ["Bread & cake?"]);
}

#[test]
fn a_form_that_is_given_to_wordpress_loses_its_outside_endpoint() {
    for (setting, keeps_it) in [("entries", false), ("search", false), ("none", true)] {
        let form = format!("<form data-trimsail-form={setting} action=https://forms.example/1><input>");
        assert_eq!(built(&[("index.html", form)]).pages("html").contains("forms.example"), keeps_it, "{setting}");
    }
}

#[test]
fn a_heading_stays_text_in_its_pattern() {
    let theme = built(&[("index.html", "<section><h2>A */ ?> &lt;?php B</h2></section>")]);
    assert_eq!(theme.report.structure.patterns, ["A ? ?php B"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_tag_soup_gives_a_template_with_one_content(
        soup in "(</?(header|footer|nav|main|section|article|ul|li|h1|h2|p|div|a)>|<a href=(index|blog/a).html>|<img src=a>|A|May 1, 2024| ){0,60}",
        other in "(</?(li|h1|p|div)>|A|May 1, 2024){0,8}",
    ) {
        let article = format!("<body>{soup}<h1>A</h1>May 1, 2024{other}");
        let theme = built(&[("index.html", format!("<body>x{soup}")), ("blog/a.html", article)]);
        for template in ["templates/singular.html", "templates/single.html"] {
            prop_assert_eq!(theme.text(template).matches("wp:post-content").count(), 1);
        }
    }
}

#[test]
fn the_footers_of_cards_are_no_parts() {
    let cards: String = (0..4).map(|number| format!("<div class=card>A<footer>By {number}</footer></div>")).collect();
    let theme = built(&[("index.html", page("", &cards)), ("a.html", page("", &cards))]);
    assert_eq!(parts(&theme), [("footer", 2)]);
}

#[test]
fn pages_have_short_names_and_the_site_its_own() {
    let titled = |title: &str| {
        page("<b>Crumb</b><nav><a href=index.html>Start</a><a href=a.html>About</a></nav>", title)
            .replace("<title>T", &format!("<title>{title}"))
    };
    let files = [("index.html", "Vite + React"), ("a.html", "About the bakery | Crumb"), ("b.html", "Rye – Crumb")];
    let theme = built(&files.map(|(path, title)| (path, titled(title))));
    assert_eq!(theme.report.pages.iter().map(|page| &*page.title).collect::<Vec<_>>(), ["About", "Rye", "Start"]);
    assert!(theme.text("content/import.json").contains(r#""title":"Crumb""#));
}

#[test]
fn a_title_for_search_engines_gives_way_to_the_label_or_the_heading_in_it() {
    let titled = |title: &str, heading: &str| {
        page("<nav><a href=index.html>Start</a><a href=a.html>About</a><a href=a.html#team>Us</a></nav>", heading)
            .replace("<title>T", &format!("<title>{title} | Crumb"))
    };
    let theme = built(&[
        ("404.html", titled("Fresh bread daily", "")),
        ("a.html", titled("About us in Leith", "<h1>Our story</h1>")),
        ("b.html", titled("Rye loaves in Leith", "<h1>Rye loaves</h1>")),
        ("index.html", titled("Home", "")),
    ]);
    let titles: Vec<_> = theme.report.pages.iter().map(|page| &*page.title).collect();
    assert_eq!(titles, ["Page not found", "About", "Rye loaves", "Home"]);
}

#[test]
fn a_search_index_is_no_public_file_and_a_scripts_own_data_is() {
    let records = r#"[{"location":"a.html#top","text":"Ours"},{"location":"gone.html","text":"Gone"}]"#;
    let theme = built(&[
        ("index.html", page("", "")),
        ("a.html", page("", "")),
        ("index.json", records.to_owned()),
        ("index.json.gz", String::new()),
        ("search/search_index.json", format!(r#"{{"config":{{"lang":"en"}},"docs":{records}}}"#)),
        ("search/by-number.json", r#"{"0":{"url":"/a.html","content":"Ours"}}"#.to_owned()),
        ("search/settings.json", r#"{"url":"/a.html"}"#.to_owned()),
        ("prices.json", records.to_owned()),
    ]);
    assert_eq!(theme.report.files, ["prices.json", "search/settings.json"]);
}
