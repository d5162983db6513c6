//! Several widths and formats of each source, their manifest, and `variants`.

use std::fs;

use serde_json::{Value, json};

use crate::arguments::call;
use crate::scratch::*;

const SET: &str = "convert in -r -o out --widths 200,32,16 --format webp,avif --manifest list.json";

fn manifest(scratch: &Scratch) -> Value {
    serde_json::from_slice(&scratch.read("list.json")).unwrap()
}

#[test]
fn a_set_has_each_width_in_each_format_and_a_rerun_makes_only_what_is_missing() {
    let scratch = Scratch::with(&[("in/a.jpg", PHOTO)]);
    let first = scratch.run(SET);
    assert_eq!((first.outcomes(), &first.report["original_size"]), (vec!["success"; 6], &json!(fixture(PHOTO).len())));
    let outputs = ["16.avif", "16.webp", "32.avif", "32.webp", "64.avif", "64.webp"].map(|end| format!("out/a-{end}"));
    assert_eq!(scratch.names()[2..], outputs);

    let before = scratch.files();
    let again = scratch.run(SET);
    assert!(again.outcomes() == ["up_to_date"; 6] && again.report["manifest"].is_null() && scratch.files() == before);
    fs::remove_file(scratch.path("out/a-16.webp")).unwrap();
    assert_eq!(scratch.run(SET).report["succeeded"], 1);
    assert_eq!(scratch.read("out/a-16.webp"), before["out/a-16.webp"]);
    assert_eq!(scratch.run(&SET.replace(",16", ",48")).report["succeeded"], 2);
    assert_eq!(manifest(&scratch)["images"][0]["srcset"], "a-32.webp 32w, a-48.webp 48w, a-64.webp 64w");
    assert_eq!(scratch.run(&format!("{SET} --quality 50")).report["succeeded"], 6);
}

#[test]
fn the_manifest_follows_its_flags_and_its_sources_without_converting() {
    // Windows has no quotes in names.
    let (sign, encoded) = if cfg!(windows) { ('#', "%23") } else { ('"', "%22") };
    let scratch = Scratch::with(&[(&format!("in/x y/a,{sign}b.jpg"), PHOTO), ("in/gone.jpg", OTHER_PHOTO)]);
    scratch.run(SET);
    fs::remove_file(scratch.path("in/gone.jpg")).unwrap();
    let run = scratch.run(&format!("{SET} --placeholder --url-prefix /img --sizes 50vw"));
    assert_eq!((&run.report["succeeded"], &run.report["manifest"]["entries"]), (&json!(0), &json!(6)));

    let list = manifest(&scratch);
    let url = format!("/img/x%20y/a%2C{encoded}b");
    let srcset = |end| [16, 32, 64].map(|width| format!("{url}-{width}.{end} {width}w")).join(", ");
    let (avif, webp) = (srcset("avif"), srcset("webp"));
    let markup = format!(
        "<picture><source type=\"image/avif\" srcset=\"{avif}\" sizes=\"50vw\"><img src=\"{url}-64.webp\" \
         srcset=\"{webp}\" sizes=\"50vw\" width=\"64\" height=\"48\" style=\"max-width:100%;height:auto\" alt=\"\"></picture>"
    );
    assert_eq!(list["images"][0]["markup"], markup);
    for field in ["thumbhash", "blur_data_url", "colour"] {
        assert!(list["entries"][5][field].is_string() && list["entries"][5][field] == list["images"][0][field]);
    }
    let scan = scratch.run("scan in -r -o out --widths 16,32,200 --format avif,webp").report;
    assert_eq!((&scan["files"][0]["state"], scan["orphans"].as_array().unwrap().len()), (&json!("current"), 6));
}

#[test]
fn a_manifest_of_the_last_release_keeps_its_qualities() {
    let scratch = Scratch::with(&[("a.jpg", PHOTO)]);
    let words = "convert . --quality 70 --manifest list.json";
    scratch.run(words);
    let mut old = manifest(&scratch);
    old.as_object_mut().unwrap().remove("images");
    old["entries"][0].as_object_mut().unwrap().retain(|field, _| field != "url" && field != "stamp");
    scratch.write("list.json", old.to_string());
    assert_eq!(scratch.run(words).outcomes(), ["up_to_date"]);
    let entry = &manifest(&scratch)["entries"][0];
    assert_eq!((&entry["quality"], &entry["url"]), (&json!(70), &json!("a.webp")));
}

#[test]
fn a_format_that_a_source_cannot_have_does_not_stop_the_others() {
    let scratch = Scratch::with(&[("a.gif", "animated/three-plays.gif"), ("b.JPEG", PHOTO)]);
    let answer = call(&scratch, "convert_images", json!({ "input": ".", "widths": [8], "format": "avif,webp,same" }));
    assert_eq!((&answer["succeeded"], &answer["skipped"]), (&json!(4), &json!(2)));
    assert_eq!(scratch.names(), ["a-8.webp", "a.gif", "b-8.JPEG", "b-8.avif", "b-8.webp", "b.JPEG"]);
    assert_eq!(scratch.run("scan .").report["orphans"], json!([]));
}

#[test]
fn a_set_of_another_picture_is_kept_and_that_of_an_edit_is_not() {
    let scratch = Scratch::with(&[("a.jpg", "shots/first.jpg")]);
    for (command, next) in [("convert a.jpg", "shots/first-retouched.jpg"), ("variants a.jpg", "shots/next.jpg")] {
        let words = format!("{command} --widths 100,200");
        assert_eq!(scratch.run(&words).status, 0);
        let before = scratch.read("a-100.webp");
        scratch.write("a.jpg", fixture(next));
        assert!(scratch.run(&words).status == 0 && scratch.read("a-100.webp") != before);
        assert_eq!(scratch.names().len(), if command.starts_with("convert") { 3 } else { 5 });
    }
}

#[test]
fn variants_remembers_its_verdicts_and_spares_other_files() {
    let scratch = Scratch::with(&[("a.jpg", "shots/first.jpg")]);
    let words = "variants a.jpg --format png --quality 100 --widths 16,300";
    let (first, again) = (scratch.run(words), scratch.run(words));
    assert_eq!((first.status, again.status, &again.report["variants"][0]["upToDate"]), (3, 3, &json!(true)));
    assert_eq!(first.report["variants"][0]["artifact"], again.report["variants"][0]["artifact"]);
    assert!(again.report["variants"][1]["reasons"].to_string().contains("an earlier run"));
    scratch.write("a-16.png", "mine");
    assert!(scratch.run(words).status == 1 && scratch.read("a-16.png") == b"mine");
}

#[test]
fn bad_values_and_pairs_are_refused_by_the_name_of_their_flag() {
    let scratch = Scratch::with(&[("a.jpg", PHOTO)]);
    for flags in [
        "--widths 0",
        "--widths -4",
        "--widths 4,,5",
        "--widths 9000000",
        "--widths 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17",
        "--format webp,gif",
        "--format webp,",
        "--format auto,png",
        "--format same -o b.png",
        "--lossless --format png,jpeg",
        "--placeholder",
        "--url-prefix /img",
        "--url-prefix /img?a --manifest m.json",
        "--sizes 5vw --manifest m.json",
        "--in-place",
        "--output out --in-place --format same",
        "--trim --in-place --format same",
        "--output b.webp --widths 5",
        "--output b.webp --format avif",
        "--output b.webp .",
        "--check -o -",
        "--check --overwrite",
        "--json -o -",
    ] {
        let output = scratch.command(&format!("convert a.jpg {flags}")).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.code() == Some(2) && said.contains(flags.split(' ').next().unwrap()), "{flags}: {said}");
    }
    assert_eq!(call(&scratch, "convert_images", json!({ "input": "a.jpg", "output": "-" }))["success"], false);
    assert_eq!(scratch.names(), ["a.jpg"]);
}
