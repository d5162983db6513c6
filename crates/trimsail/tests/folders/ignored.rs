//! What a `.gitignore` leaves out, and what it must not.

use std::fs;

use serde_json::json;

use crate::scratch::*;

#[test]
fn ignored_sources_are_named_and_ignored_outputs_still_count() {
    let scratch = Scratch::with(&[("in/a.jpg", PHOTO), ("in/raw.jpg", PHOTO), ("in/dist/b.jpg", PHOTO)]);
    scratch.write(".gitignore", "*.jpg");
    scratch.write("in/.gitignore", "*.webp\nraw.*\ndist/\nlogs/");
    scratch.write("in/logs/today", "");
    for outcome in ["success", "up_to_date"] {
        let run = scratch.run("convert in -r");
        assert_eq!((run.outcomes(), &run.report["ignored"]), (vec![outcome], &json!(["in/dist", "in/raw.jpg"])));
        assert!(run.warns_of("--no-ignore"));
    }
    assert_eq!(scratch.run("convert in/dist in/raw.jpg").outcomes(), ["success"; 2]);
    assert_eq!(scratch.run("convert in -r --no-ignore").outcomes(), ["up_to_date"; 3]);
    fs::remove_file(scratch.path("in/a.jpg")).unwrap();
    assert_eq!(scratch.run("scan in -r").report["orphans"], json!(["in/a.webp"]));
}

#[test]
fn an_ignored_source_keeps_its_file_and_its_claim_to_a_name() {
    let scratch = Scratch::with(&[("a.png", DRAWING), ("a.jpg", PHOTO)]);
    scratch.write(".gitignore", "a.jpg");
    scratch.run("convert . --format jpeg --overwrite");
    assert_eq!(scratch.names(), [".gitignore", "a.jpg", "a.png", "a.png.jpg"]);
    assert_eq!(scratch.read("a.jpg"), fixture(PHOTO));
}
