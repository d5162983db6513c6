//! Which references follow a rename, which stay, and which make an image keep its name.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use trimsail_base::{Cancel, Roots};
use trimsail_repo::{Image, Naming, Reason, Survey, Tree, rewrite};

const HERO: &str = "public/img/hero.png";
/// A reference that is certain, so that only the file under test can make the image keep its name.
const PAGE: (&str, &str) = ("index.html", "<img src=/img/hero.png>");

struct Outcome {
    images: Vec<Image>,
    /// The first file, after every rename that is allowed.
    text: Vec<u8>,
}

impl Outcome {
    fn of(files: &[(&str, impl AsRef<[u8]>)], images: &[&str]) -> Self {
        let top = tempfile::tempdir().unwrap();
        let files: Vec<_> = files.iter().map(|(name, content)| (*name, content.as_ref())).collect();
        for (name, content) in files.iter().copied().chain(images.iter().map(|name| (*name, &[][..]))) {
            let path = top.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        let tree = Tree { top: top.path().to_owned(), scope: String::new(), git: None };
        let survey = Survey::of(&tree, |_| false, &Cancel::default()).unwrap();
        let rewritten = rewrite(&tree, &survey, survey.images.iter().filter(|image| image.may_be_renamed())).unwrap();
        let first = rewritten.into_iter().find(|file| file.path == files[0].0);
        Self { images: survey.images, text: first.map_or(files[0].1.to_vec(), |file| file.content) }
    }

    fn image(&self, path: &str) -> &Image {
        self.images.iter().find(|image| image.path == path).unwrap()
    }

    fn reason(&self, path: &str) -> Option<Reason> {
        let image = self.image(path);
        image.left_alone.or(image.obstacle.as_ref().map(|obstacle| obstacle.reason))
    }
}

/// In each text, `.EXT` is an extension that has to follow, and `.png` one that has to stay.
const FOLLOWING: &[(&str, &str)] = &[
    (
        "a.html",
        "<!-- <img src=/img/hero.png> --><IMG alt='hero.png' SRC = '/img/hero.EXT?v=2'><pre>/img/hero.png</pre>",
    ),
    ("a.html", "<img srcset='/img/hero.EXT 1x,/img/hero.EXT 2x'><p style=\"background:url('/img/hero.EXT')\">"),
    ("a.html", "<link rel=preload as=image href=/img/hero.EXT><noscript><img src=img/hero.EXT></noscript>"),
    (
        "a.html",
        "<style>/* hero.png */a{background:url(/img/hero.EXT)}</style><script>a.src='/img/hero.EXT'//hero.png\n</script>",
    ),
    ("t/a.html", "{# <img src=\"/img/hero.png\"> #}<img src=\"{% static \"img/hero.EXT\" %}\">"),
    (
        "t/a.html",
        "<img src=\"{{ url_for('static', filename='img/hero.EXT') }}\"><img src=\"{{ site.baseurl }}/img/hero.EXT\">",
    ),
    ("t/a.html", "{{/* hero.png */}}<img src=\"{{ \"img/hero.EXT\" | relURL }}\">"),
    ("t/a.erb", "<%# hero.png %><%= image_tag '/img/hero.EXT' %>"),
    ("t/a.php", "<img src=\"<?php echo get_template_directory_uri(); ?>/img/hero.EXT\">"),
    (
        "src/a.css",
        "/* url(/img/hero.png) */ a { background: image-set('/img/hero.EXT' 1x), URL( ../public/img/hero.EXT ) }",
    ),
    (
        "src/a.scss",
        "// it's url(/img/hero.png)\na { background: url(\"/img/hero.EXT\"); b { mask: url(/img/hero.EXT) } }",
    ),
    (
        "src/a.ts",
        "import a from '../public/img/hero.EXT'; // hero.png\nconst b = <string>require(\"../public/img/hero.EXT\")\n",
    ),
    (
        "src/a.js",
        "/** 'hero.png' */ export const all = [{ photo: '/img/hero.EXT' }, new URL('../public/img/hero.EXT', import.meta.url)]",
    ),
    (
        "src/a.js",
        "const a = `${import.meta.env.BASE_URL}img/hero.EXT`, b = styled.div`background: url(/img/hero.EXT);`",
    ),
    (
        "src/a.tsx",
        "<p className=\"bg-[url('/img/hero.EXT')]\"><Image src={a ? '/img/hero.EXT' : b} /><code>hero.png</code></p>",
    ),
    (
        "src/a.vue",
        "<template><img src=\"/img/hero.EXT\" :alt=\"a\"><img :src=\"'/img/hero.EXT'\"></template>\n<script setup lang=ts>import a from '/img/hero.EXT'</script>",
    ),
    (
        "src/a.svelte",
        "<script>let a = '/img/hero.EXT'</script>{#if a > 1}<img on:load={() => a} src=\"{base}/img/hero.EXT\">{/if}",
    ),
    (
        "src/a.astro",
        "---\nimport a from '../public/img/hero.EXT'\n---\n{list.map(b => <img src=\"/img/hero.EXT\" />)}{/* hero.png */}<img src={'/img/hero.EXT'}>",
    ),
    (
        "a.md",
        "---\ncover: '/img/hero.EXT' # hero.png\n---\n![hero.png](/img/hero.EXT \"é\") `hero.png`\n\n```html\n<img src=/img/hero.png>\n```\n",
    ),
    (
        "a.md",
        "+++\n# hero.png\ncover = \"/img/hero.EXT\"\n+++\n![a][b] <img src=\"/img/hero.EXT\">\n\n[b]: </img/hero.EXT>\n",
    ),
    (
        "a.md",
        "{{< figure src=\"/img/hero.EXT\" >}} {{</* figure src=\"/img/hero.png\" */>}} ![]({{ site.baseurl }}/img/hero.EXT)",
    ),
    ("a.md", "!!! note\n\n    ![](/img/hero.EXT)\n\n    ```\n    ![](/img/hero.png)\n    ```\n"),
    (
        "a.mdx",
        "import a from './public/img/hero.EXT'\n\n<Tab>\n    ![](/img/hero.EXT)\n    ```\n    <img src=\"/img/hero.png\" />\n    ```\n    <img src={`/img/hero.EXT`} />\n</Tab>\n",
    ),
    ("data/a.json", "{ \"é\": [{ \"photo\": \"\\/img\\/hero.EXT\" }] } // hero.png"),
    ("data/a.yml", "é: ü # hero.png\nlist:\n  - { a: /img/hero.EXT }\n  - b: \"/img/hero.EXT\" # hero.png\n"),
    ("data/a.toml", "[[a]]\nb = ['/img/hero.EXT'] # hero.png\n"),
];

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

#[test]
fn references_follow_and_every_other_byte_stays_however_the_file_is_saved() {
    let savers: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.chars().map(|letter| letter as u8).collect(),
        utf16,
    ];
    for ((name, text), save) in FOLLOWING.iter().flat_map(|case| savers.map(|save| (case, save))) {
        let outcome = Outcome::of(&[(name, save(&text.replace(".EXT", ".png")))], &[HERO]);
        assert_eq!(outcome.image(HERO).obstacle, None, "{text}");
        assert_eq!(
            String::from_utf8_lossy(&outcome.text),
            String::from_utf8_lossy(&save(&text.replace(".EXT", ".webp")))
        );
    }
}

#[test]
fn any_doubt_keeps_the_name() {
    for (name, text, reason) in [
        ("a.html", "<meta property=og:image content=/img/hero.png>", Reason::SocialCard),
        ("a.html", "<link rel=icon href=/img/hero.png>", Reason::Icon),
        ("a.html", "<a href=/img/hero.png>", Reason::LinkTarget),
        (
            "a.html",
            "<picture><source type=image/avif srcset=a.avif><img src=/img/hero.png></picture>",
            Reason::StatedType,
        ),
        ("a.html", "<img src=https://example.com/img/hero.png>", Reason::AbsoluteUrl),
        ("a.html", "<img src=/img/Hero.PNG>", Reason::Unresolved),
        ("a.html", "<img src=\"{{ cdn }}/img/hero.png\">", Reason::Unresolved),
        ("a.html", "<img src=\"/img/{{ name }}.png\">", Reason::Pattern),
        ("a.html", "<img onclick=\"src='/img/hero.png'\">", Reason::Unparsed),
        ("a.html", "<!-- {% static 'img/hero.png' %} -->", Reason::Unparsed),
        ("a.html", "<!--[if IE]><img src=/img/hero.png><![endif]-->", Reason::Unparsed),
        ("emails/a.html", "<img src=/img/hero.png>", Reason::Mail),
        ("a.js", "const a = `/img/${name}.png`", Reason::Pattern),
        ("a.js", "const a = base + name + '.png'", Reason::Pattern),
        ("a.js", "const a = '/img/' + name", Reason::Pattern),
        ("a.js", "const a = `${folder}/${name}.${type}`, b = { name: 'hero', type: 'png' }", Reason::Unparsed),
        ("a.js", "import.meta.glob('./public/img/*.{jpg,png,webp}')", Reason::Pattern),
        ("a.js", "require.context('./public/img')", Reason::Pattern),
        ("a.js", "export default { test: /\\.(jpe?g|png)$/ }", Reason::TypeFilter),
        ("a.js", "export default { test: /\\.(woff(2)?|ttf|png)$/ }", Reason::TypeFilter),
        ("a.js", "export default [{ test: /(png|gif)$/ },\n// { test: /\\.webp$/ }\n]", Reason::TypeFilter),
        ("a.js", "setTemplateFormats(['md', 'png'])", Reason::TypeFilter),
        ("a.js", "setTemplateFormats('md,png')", Reason::TypeFilter),
        ("apps/web/webpack.config.js", "export default { test: /\\.png$/ }", Reason::TypeFilter),
        ("package.json", r#"{ "scripts": { "build": "esbuild a.js --loader:.png=file" } }"#, Reason::TypeFilter),
        (".github/workflows/a.yml", "steps:\n  - run: cp *.png out/\n", Reason::TypeFilter),
        (".dockerignore", "*\n!public/img/*.png\n", Reason::Pattern),
        ("a.js", "export const upload = { filename: 'hero.png' }", Reason::Unresolved),
        ("a.md", "Write {% raw %}{{ '/img/hero.png' | relative_url }}{% endraw %}.", Reason::Unparsed),
        ("a.js", "if (a === '/img/hero.png') {}", Reason::Unparsed),
        ("a.js", "const a = '<img src=\"/img/hero.png\">'", Reason::Unparsed),
        ("a.js", "const a = '/img/hero.png'; }{", Reason::Unparsed),
        ("a.js", "export const a = { openGraph: { images: ['/img/hero.png'] } }", Reason::SocialCard),
        ("a.jsx", "import { ImageResponse } from 'next/og'; <img src='/img/hero.png' />", Reason::ReadByProgram),
        ("_vendor/a/layouts/a.html", "<img src=\"{{ .Title }}.png\">", Reason::Pattern),
        ("a.d.ts", "declare module '*.png'", Reason::TypeFilter),
        ("a.test.js", "import a from './public/img/hero.png'", Reason::FixedFile),
        ("a.py", "open('public/img/hero.png')", Reason::Unparsed),
        ("a.py", "url = 'img/%(name)s.png' % row", Reason::Pattern),
        ("a.rb", "image_tag 'hero'", Reason::Unparsed),
        ("a.rst", ".. image:: img/hero.*", Reason::Pattern),
        ("a.md", "Look at this:\n\n    ![](/img/hero.png)\n", Reason::Unparsed),
        ("a.md", "```{figure} /img/hero.png\n```\n", Reason::Unparsed),
        ("a.md", "[the picture](/img/hero.png)", Reason::LinkTarget),
        ("a.md", "---\nog_image: /img/hero.png\n---\n", Reason::SocialCard),
        ("site.webmanifest", "{ \"screenshots\": [{ \"src\": \"/img/hero.png\" }] }", Reason::Configuration),
        ("a.sqlite", "\0\0/img/hero.pngnext field", Reason::FixedFile),
        ("public/img/hero.png.json", "{}", Reason::Companion),
    ] {
        let outcome = Outcome::of(&[(name, text), PAGE], &[HERO]);
        assert_eq!(outcome.reason(HERO), Some(reason), "{text}");
        assert_eq!(outcome.text, text.as_bytes());
    }
}

#[test]
fn what_cannot_mean_the_image_does_not_hold_it_back() {
    for (name, text) in [
        ("a.js", "const a = `/flags/${name}.png`, b = 'dark-hero.png', c = sharp(d).png()"),
        ("a.js", "export default { test: /\\.(png|webp)$/ }"),
        ("a.html", "<p class=hero id=\"hero\"><input accept=\".png\">"),
        ("vendor/a.js", "const a = name + '.png'"),
        ("vendor/a.php", "<?php $a = \"$name.png\";"),
        ("a.mdx", "Put it at this path: `/img/[name].png`"),
        ("a.md", "Save your `*.png` files as .png or \"png\"."),
        ("tsconfig.json", "{ \"include\": [\"public/**/*\"] }"),
        (".gitattributes", "*.png binary"),
    ] {
        assert_eq!(Outcome::of(&[(name, text), PAGE], &[HERO]).reason(HERO), None, "{text}");
    }
}

#[test]
fn a_path_means_the_image_of_its_own_folder_or_project() {
    let images = ["a/src/pics/x.png", "a/public/x.png", "b/public/x.png", "posts/one/x.png", "posts/two/x.png"];
    let settings = r#"{ "compilerOptions": { "paths": { "@art/*": ["./src/pics/*"], } } }"#;
    for (name, text, meant) in [
        ("a/src/a.js", "import a from '@art/x.png'", &images[..1]),
        ("a/src/a.js", "import a from '@/pics/x.png'", &images[..1]),
        ("a/src/a.js", "const a = '/x.png'", &images[1..2]),
        ("ui/a.js", "const a = '/x.png'", &images[1..3]),
        ("posts/two/index.md", "![](x.png)", &images[4..]),
    ] {
        let outcome = Outcome::of(&[(name, text), ("a/tsconfig.json", settings), ("b/package.json", "{}")], &images);
        let named: Vec<_> = outcome.images.iter().filter(|image| image.naming != Naming::Unnamed).collect();
        assert_eq!(named.iter().map(|image| &image.path).collect::<Vec<_>>(), meant, "{text}");
        assert!(named.iter().all(|image| image.may_be_renamed() == (meant.len() == 1)), "{text}");
    }
}

#[test]
fn names_with_spaces_follow_and_other_spellings_of_them_hold_them_back() {
    let image = "café (1).png";
    let page = ("a.html", "<img src='café (1).png'><img src=caf%C3%A9%20(1).png>");
    assert_eq!(Outcome::of(&[page], &[image]).text, page.1.replace(".png", ".webp").as_bytes());
    for spelling in ["'caf\\u00e9 (1).png'", "'cafe\u{301} (1).png'", "caf&eacute; (1).png"] {
        assert!(!Outcome::of(&[page, ("a.txt", spelling)], &[image]).image(image).may_be_renamed(), "{spelling}");
    }
}

#[test]
fn images_whose_names_depend_on_each_other_keep_them() {
    let page =
        ("a.html", "<img src=a.png><img src=b.png><img src=c-day.png><script>s.replace('-day', '-night')</script>");
    let outcome = Outcome::of(&[page], &["a.png", "a.jpg", "b.png", "b@2x.png", "c-day.png", "c-night.png"]);
    assert_eq!(outcome.text, page.1.as_bytes());
    assert_eq!(outcome.image("c-night.png").naming, Naming::Indirect);
}

#[test]
fn where_code_edits_paths_an_image_keeps_its_name_for_an_unnamed_one_like_it() {
    for (code, named, reached) in [
        ("i.src.replace(/\\d+/, n)", "img/slide1.png", "img/slide2.png"),
        ("i.src.replace(/light|dark/, theme)", "img/a-light.png", "img/a-dark.png"),
        ("i.src.slice(0, -4) + '_big' + i.src.slice(-4)", "img/a.png", "img/a_big.png"),
        ("full + i.getAttribute('src').split('/').pop()", "thumbs/a.png", "full/a.png"),
    ] {
        let outcome = |code: &str| {
            let page = format!("<img src={named}><img src=other.png><script>{code}</script>");
            Outcome::of(&[("a.html", page)], &[named, reached, "other.png"])
        };
        assert_eq!(outcome(code).reason(named), Some(Reason::Companion), "{code}");
        assert_eq!(outcome(code).image(reached).naming, Naming::Indirect, "{code}");
        assert!(outcome(code).image("other.png").may_be_renamed(), "{code}");
        assert!(outcome("title.replace(a, b)").image(named).may_be_renamed());
    }
}

#[test]
fn a_path_in_a_part_of_a_page_does_not_start_at_that_part() {
    let part = ("parts/head.php", "<img src=img/a.png>");
    assert_eq!(Outcome::of(&[part], &["img/a.png", "parts/img/a.png"]).text, part.1.as_bytes());
}

#[test]
fn a_value_that_ends_the_paths_of_two_images_may_be_used_for_both() {
    let code = ("a.js", "export const photos = ['a.png']");
    assert_eq!(Outcome::of(&[code], &["public/a.png", "public/thumbs/a.png"]).text, code.1.as_bytes());
}

#[test]
fn a_key_that_a_layout_puts_into_a_social_card_keeps_its_images_name() {
    let post = ("a.md", "---\nposter: /img/hero.png\n---\n");
    let pages = [post, ("a.html", post.1), ("a.astro", "<Layout poster=\"/img/hero.png\" />")];
    let layouts = [
        "<meta property=\"og:image\" content=\"{{ page.poster }}\">",
        "<meta content=\"{{ page.poster }}\" property=\"og:image\">",
        "{% assign card = page.poster %}\n<meta property=\"og:image\" content=\"{{ card }}\">",
    ];
    for (page, layout) in pages.into_iter().flat_map(|page| layouts.map(|layout| (page, layout))) {
        assert_eq!(
            Outcome::of(&[page, ("head.html", layout)], &[HERO]).reason(HERO),
            Some(Reason::SocialCard),
            "{page:?} {layout}"
        );
    }
    let jekyll = [("a.md", "---\nimage: /img/hero.png\n---\n"), ("_config.yml", "")];
    assert_eq!(Outcome::of(&jekyll, &[HERO]).reason(HERO), Some(Reason::SocialCard));
}

#[test]
fn places_and_frameworks_decide_what_is_left_alone_and_what_is_resized() {
    let files = [("web/package.json", r#"{"dependencies":{"astro":"5"}}"#), ("phone/pubspec.yaml", "name: a")];
    let images = [
        "tests/a.png",
        "vendor/a.png",
        "ios/a.png",
        "phone/a.png",
        "docs/ios/a.png",
        "web/public/a.png",
        "web/src/a.png",
    ];
    let outcome = Outcome::of(&files, &images);
    let left = [Reason::Fixture, Reason::Vendored, Reason::NativeApp, Reason::NativeApp].map(Some);
    assert_eq!(images.map(|image| outcome.reason(image)).to_vec(), [&left[..], &[None; 3]].concat());
    assert_eq!(images.iter().filter(|image| outcome.image(image).is_resized).collect::<Vec<_>>(), [&"web/src/a.png"]);
}

#[test]
fn code_that_nests_without_end_is_a_doubt_and_no_crash() {
    for (name, open) in
        [("a.js", "["), ("a.js", "a?\nb:"), ("a.tsx", "<a>\n"), ("a.yml", "["), ("a.svelte", "{"), ("a.css", "a{")]
    {
        let text = format!("{} '/img/hero.png'", open.repeat(100_000));
        assert!(!Outcome::of(&[(name, text.as_str()), PAGE], &[HERO]).image(HERO).may_be_renamed(), "{open}");
    }
}

#[test]
fn a_path_that_is_no_folder_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(Tree::open(file.path(), &Roots::default()).is_err_and(|cause| cause.message.contains("must be a folder")));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 600, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_changes_only_in_the_extensions_of_the_image(
        case in 0..FOLLOWING.len(),
        cuts in prop::collection::vec((any::<prop::sample::Index>(), 0..6_usize, "[\"'`{}<>/*\\\\()\\[\\]#%$é.\n -]{0,3}"), 1..4),
    ) {
        let (name, text) = FOLLOWING[case];
        let mut letters: Vec<_> = text.replace(".EXT", ".png").chars().collect();
        for (at, length, inserted) in cuts {
            let at = at.index(letters.len());
            letters.splice(at..(at + length).min(letters.len()), inserted.chars());
        }
        let text: String = letters.into_iter().collect();
        let after = String::from_utf8(Outcome::of(&[(name, &text)], &[HERO]).text).unwrap();
        prop_assert_eq!(after.replace("hero.webp", "hero.png"), text);
    }
}
