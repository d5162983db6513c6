//! `--format same`, and replacing sources with `--in-place`.

use std::fs;

use crate::scratch::*;

const IN_PLACE: &str = "convert . --format same --in-place";

/// A folder with JPEGs that have far more bytes than they need.
fn with_heavy(names: &[&str]) -> Scratch {
    let scratch = Scratch::with(&[("seed", "shots/first.jpg")]);
    let heavy = scratch.command("convert seed -o - --format jpeg --quality 100").output().unwrap().stdout;
    fs::remove_file(scratch.path("seed")).unwrap();
    // What follows the picture is no part of it, but it voids the stamp.
    names.iter().for_each(|name| scratch.write(name, [&heavy[..], b"\0"].concat()));
    scratch
}

#[test]
fn a_source_is_compressed_once_keeps_its_mode_and_stays_a_source() {
    let scratch = with_heavy(&["a.JPEG"]);
    #[cfg(unix)]
    fs::set_permissions(scratch.path("a.JPEG"), std::os::unix::fs::PermissionsExt::from_mode(0o640)).unwrap();
    let mode = scratch.path("a.JPEG").metadata().unwrap().permissions();
    scratch.run("convert . --allow-larger");
    let before = scratch.read("a.JPEG");
    assert_eq!(scratch.run(&format!("{IN_PLACE} --check")).status, 1);
    assert_eq!(scratch.run(IN_PLACE).outcomes(), ["success"]);
    let after = scratch.files();
    assert!(after["a.JPEG"].len() < before.len() / 2 && after.len() == 2);
    assert_eq!(scratch.path("a.JPEG").metadata().unwrap().permissions(), mode);

    fs::remove_dir_all(scratch.state()).unwrap();
    for more in ["", " --overwrite", " --quality 20", " --target-score 40", " --max-width 5000", " --check"] {
        assert_eq!(scratch.run(&format!("{IN_PLACE}{more}")).outcomes(), ["up_to_date"], "{more}");
    }
    assert_eq!(scratch.run("convert .").outcomes(), ["up_to_date"]);
    assert!(scratch.files() == after);

    assert_eq!(scratch.run(&format!("{IN_PLACE} --max-width 100")).outcomes(), ["success"]);
    assert_eq!(scratch.run("convert .").report["results"][0]["width"], 100);
}

#[test]
fn a_jpeg_that_cannot_gain_is_repacked_and_may_still_be_compressed_later() {
    let scratch = Scratch::with(&[]);
    scratch.write("a.jpg", example("regatta.jpg"));
    let pixels = || {
        let png = scratch.command("convert a.jpg -o - --format png").output().unwrap().stdout;
        trimsail_image::stamp::removed_from(&png)
    };
    let before = pixels();
    let run = scratch.run(&format!("{IN_PLACE} --quality 100"));
    assert!(run.outcomes() == ["success"] && run.report["results"][0]["quality"].is_null() && pixels() == before);
    assert_eq!(scratch.run(&format!("{IN_PLACE} --lossless")).outcomes(), ["not_smaller"]);
    assert_eq!(scratch.run(&format!("{IN_PLACE} --quality 5")).outcomes(), ["success"]);
}

#[test]
fn a_replaced_source_is_never_taken_for_an_output() {
    let scratch = with_heavy(&["a.jpg"]);
    scratch.run(IN_PLACE);
    scratch.write("in/a.png", fixture(DRAWING));
    assert_eq!(scratch.run("convert in -o . --format jpeg").outcomes(), ["exists"]);
}

#[test]
fn files_that_would_lose_something_are_left_as_they_are() {
    let scratch = with_heavy(&["1-hard.jpg", "4-read-only.jpg", ".hidden/target.jpg"]);
    fs::hard_link(scratch.path("1-hard.jpg"), scratch.path("2-hard.jpg")).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(".hidden/target.jpg", scratch.path("3-link.jpg")).unwrap();
    // A symbolic link needs a privilege there.
    #[cfg(windows)]
    fs::hard_link(scratch.path(".hidden/target.jpg"), scratch.path("3-link.jpg")).unwrap();
    scratch.make_read_only("4-read-only.jpg");
    let others = [
        "card/converted-cmyk-profile.jpg",
        "card/converted-ycck.jpg",
        "card/exact-16-bit.png",
        "card/extras-gain-map.jpg",
        "card/extras-motion-photo.jpg",
        "card/extras-mpo.mpo",
    ];
    for name in others.into_iter().chain(["card/pages.tif", "card/wide-chrm.png"]) {
        scratch.write(&name["card/".len()..], fixture(name));
    }
    let before = scratch.files();
    let expected = [&["linked"; 3][..], &["read_only"], &["would_lose"; 6], &["no_encoder"], &["would_lose"]].concat();
    assert_eq!(scratch.run(IN_PLACE).outcomes(), expected);
    assert!(scratch.files() == before && scratch.path("3-link.jpg").is_symlink() == cfg!(unix));
}

#[test]
fn same_keeps_each_name_and_a_lossless_file_lossless() {
    let scratch = Scratch::with(&[("a.jpeg", PHOTO), ("a.png", DRAWING), ("b.webp", "alpha/plain.webp")]);
    let run = scratch.run("convert . --format same -o out --allow-larger");
    assert_eq!(scratch.names()[3..], ["out/a.jpeg", "out/a.png", "out/b.webp"]);
    assert!(run.report["results"][2]["quality"].is_null() && !run.warns_of("shares"));
}
