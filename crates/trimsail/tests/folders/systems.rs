//! Where Linux, macOS and Windows differ. Each test says what must hold on all of them.

use std::fs;

use trimsail_base::paths::IGNORES_CASE;

use crate::scratch::*;

const SITE: &str = "site dist --output out --mode static";

#[test]
fn wildcards_are_expanded_only_where_no_shell_does_it() {
    let scratch = Scratch::with(&[("[1]/a.JPG", PHOTO), ("[1]/b.png", DRAWING), ("1/c.jpg", PHOTO)]);
    let run = scratch.run("convert [1]/*.jpg -o out --exclude *.gif");
    let outputs: Vec<_> = scratch.names().into_iter().filter(|name| name.starts_with("out/")).collect();
    let expected: &[&str] = if cfg!(windows) { &["out/a.webp"] } else { &[] };
    assert_eq!(outputs, expected, "{}", run.report);
}

#[test]
fn a_pattern_may_use_the_systems_own_separator() {
    let scratch = Scratch::with(&[("drafts/a.jpg", PHOTO), ("b.jpg", PHOTO)]);
    let pattern = "./drafts/".replace('/', std::path::MAIN_SEPARATOR_STR);
    assert_eq!(scratch.run(&format!("convert . -r --exclude {pattern}")).outcomes(), ["success"]);
}

#[test]
fn a_file_that_is_named_in_another_case_is_not_its_own_rival() {
    let scratch = Scratch::with(&[("Photo.jpg", PHOTO)]);
    scratch.run(if IGNORES_CASE { "convert photo.jpg" } else { "convert Photo.jpg" });
    assert_eq!(scratch.names().join(" ").to_lowercase(), "photo.jpg photo.webp");
}

#[test]
fn outputs_that_differ_only_in_case_never_share_a_file() {
    let scratch = Scratch::with(&[("x/A.jpg", PHOTO), ("y/a.jpg", OTHER_PHOTO)]);
    let clash = if IGNORES_CASE { "invalid_argument" } else { "success" };
    assert_eq!(scratch.run("convert x/A.jpg y/a.jpg -o out").outcomes(), [clash, "success"]);
}

#[test]
fn a_path_of_over_260_characters_is_converted() {
    let folder = format!("{}/{}", "a".repeat(150), "b".repeat(150));
    let scratch = Scratch::with(&[(&format!("in/{folder}/c.jpg"), PHOTO)]);
    assert_eq!(scratch.run("convert in -r -o out").outcomes(), ["success"]);
    assert_eq!(scratch.run("convert in -r -o out").outcomes(), ["up_to_date"]);
    assert!(scratch.read(&format!("out/{folder}/c.webp")).starts_with(b"RIFF"));
}

#[test]
fn a_copy_of_a_site_never_replaces_a_file_of_the_users_in_another_case() {
    let scratch = Scratch::with(&[]);
    scratch.write("dist/index.html", "page");
    scratch.run(SITE);
    scratch.write("out/Notes.txt", "mine");
    scratch.write("dist/notes.txt", "the site's");
    assert_eq!(scratch.run(SITE).status != 0, IGNORES_CASE);
    assert_eq!(scratch.read("out/Notes.txt"), b"mine");
}

#[test]
fn a_site_with_a_read_only_file_is_copied_again_and_again() {
    let scratch = Scratch::with(&[]);
    for content in ["one", "two"] {
        let _ = fs::remove_dir_all(scratch.path("dist"));
        scratch.write("dist/index.html", content);
        scratch.make_read_only("dist/index.html");
        assert_eq!(scratch.run(SITE).status, 0);
        assert_eq!(scratch.read("out/index.html"), content.as_bytes());
    }
}
