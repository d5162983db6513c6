//! How outputs are named.

use crate::scratch::*;

#[test]
fn sources_that_share_a_name_keep_their_extensions() {
    let scratch = Scratch::with(&[
        ("photo.jpg", PHOTO),
        ("photo.png", DRAWING),
        ("Cat.jpg", PHOTO),
        ("cat.png", DRAWING),
        ("photo.jpg.png", DRAWING),
    ]);
    let run = scratch.run("convert . -o out --allow-larger");
    assert!(run.warns_of("photo.png.webp"));
    let outputs: Vec<_> = scratch.names().into_iter().filter(|name| name.starts_with("out/")).collect();
    assert_eq!(
        outputs,
        ["Cat.jpg", "cat.png", "photo.jpg.png", "photo.jpg", "photo.png"].map(|name| format!("out/{name}.webp"))
    );
}

#[test]
fn a_rival_that_is_not_asked_for_still_counts() {
    let scratch = Scratch::with(&[("photo.jpg", PHOTO), ("photo.png", DRAWING)]);
    scratch.run("convert photo.jpg");
    scratch.run("convert . --include *.png --allow-larger");
    assert_eq!(scratch.run("convert .").outcomes(), ["up_to_date"; 2]);
    assert_eq!(scratch.names(), ["photo.jpg", "photo.jpg.webp", "photo.png", "photo.png.webp"]);
}

#[test]
fn a_source_in_the_way_is_never_replaced() {
    let scratch = Scratch::with(&[("a.jpg", PHOTO), ("a.png", DRAWING)]);
    assert_eq!(scratch.run("convert . --format jpeg --overwrite").outcomes(), ["success", "same_file"]);
    assert_eq!(
        (scratch.names(), scratch.read("a.jpg")),
        (["a.jpg", "a.png", "a.png.jpg"].map(String::from).into(), fixture(PHOTO))
    );
}

#[test]
fn two_inputs_never_share_an_output() {
    let scratch = Scratch::with(&[("x/a.jpg", PHOTO), ("y/a.jpg", OTHER_PHOTO)]);
    assert_eq!(scratch.run("convert x y -o out").outcomes(), ["invalid_argument", "success"]);
    assert_eq!(scratch.run("convert x y -o out").outcomes(), ["invalid_argument", "up_to_date"]);
}

#[test]
fn the_content_decides_whatever_the_extension_says() {
    let scratch =
        Scratch::with(&[("A.JPG", PHOTO), ("b.jfif", PHOTO), ("c.jpe", PHOTO), ("d.png", PHOTO), ("e.v2", PHOTO)]);
    assert_eq!(scratch.run("scan .").report["files"][3]["format"], "jpg");
    assert_eq!(scratch.run("convert . e.v2 -o out").outcomes(), ["success"; 5]);
    assert!(scratch.path("out/A.webp").exists() && scratch.path("out/e.v2.webp").exists());
}

#[test]
fn odd_names_work_or_fail_alone() {
    let scratch = Scratch::with(&[]);
    let stems = ["a b", "#1", "100%", "[x]", "⛵", "cafe\u{301}", "-dash", "v1.2", ".hidden", &"n".repeat(250)];
    stems.iter().for_each(|stem| scratch.write(format!("{stem}.jpg"), fixture(PHOTO)));
    scratch.write(format!("{}.jpg", "o".repeat(251)), fixture(PHOTO));
    let run = scratch.run("convert .");
    assert_eq!((run.status, run.outcomes()[0], &run.report["succeeded"]), (3, "io_error", &stems.len().into()));
    assert!(stems.iter().all(|stem| scratch.path(format!("{stem}.webp")).exists()));
    scratch.write("dots/..jpg", fixture(PHOTO));
    assert_eq!(scratch.run("convert dots").outcomes(), ["success"]);
    assert!(scratch.path("dots/..jpg.webp").exists());
    assert_eq!(scratch.run("convert -- -dash.jpg").outcomes(), ["up_to_date"]);
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_are_not_utf8_or_hold_escapes_convert_and_print_safely() {
    use std::os::unix::ffi::OsStrExt;
    let name = |bytes| std::ffi::OsStr::from_bytes(bytes);
    let scratch = Scratch::with(&[("\x1b[2J.jpg", PHOTO)]);
    scratch.write(name(b"caf\xe9.jpg"), fixture(PHOTO));
    let output = scratch.command("convert . --manifest list.json").env("CLICOLOR_FORCE", "1").output().unwrap();
    assert!(output.status.success() && scratch.path(name(b"caf\xe9.webp")).exists());
    assert!(!String::from_utf8(output.stdout).unwrap().contains("\x1b[2J"));
    assert_eq!(String::from_utf8(scratch.read("list.json")).unwrap().matches("sha256").count(), 2);
}
