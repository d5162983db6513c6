//! One named output, standard input and output, and `--check`.

use std::fs::{self, File};

use serde_json::json;

use crate::scratch::*;

#[test]
fn a_pipe_and_a_named_file_give_the_bytes_of_an_ordinary_output() {
    let scratch = Scratch::with(&[("a.jpg", PHOTO), ("b.jpg", OTHER_PHOTO)]);
    let piped =
        |source, words| scratch.command(words).stdin(File::open(scratch.path(source)).unwrap()).output().unwrap();
    scratch.run("convert a.jpg --format png");
    let expected = scratch.read("a.png");
    for words in ["convert - --format png", "convert - -o - --format png", "convert a.jpg -o - --format png"] {
        assert_eq!(piped("a.jpg", words).stdout, expected, "{words}");
    }
    assert!(piped("a.jpg", "convert - -o new/piped.png").status.success());
    assert_eq!(scratch.run("convert a.jpg -o new/named.png").outcomes(), ["success"]);
    assert_eq!(scratch.run("convert a.jpg -o new/named.png").outcomes(), ["up_to_date"]);
    assert!(scratch.read("new/piped.png") == expected && scratch.read("new/named.png") == expected);

    assert_eq!(scratch.run("convert a.jpg -o a.jpg --overwrite").outcomes(), ["same_file"]);
    assert_eq!(scratch.run("convert a.jpg -o b.jpg").outcomes(), ["exists"]);
    assert_eq!(piped("a.jpg", "convert - -o b.jpg").status.code(), Some(1));
    assert!(scratch.read("a.jpg") == fixture(PHOTO) && scratch.read("b.jpg") == fixture(OTHER_PHOTO));
    assert!(piped("b.jpg", "convert - -o new/piped.png").status.success());
    assert!(scratch.files().iter().any(|(name, bytes)| name.contains(".trimsail-replaced") && *bytes == expected));

    let empty = scratch.command("convert -").output().unwrap();
    assert!(empty.status.code() == Some(1) && empty.stdout.is_empty());
}

#[test]
fn a_check_lists_what_a_run_would_write_even_in_a_fresh_clone() {
    let scratch = Scratch::with(&[("a.jpg", PHOTO), ("b.jpg", PHOTO), ("tiny.png", "one-bit.png")]);
    let words = "convert . --format avif --manifest list.json";
    let outdated = || {
        let _ = fs::remove_dir_all(scratch.state());
        let (before, mut run) = (scratch.files(), scratch.run(&format!("{words} --check")));
        assert!(scratch.files() == before && run.status == i32::from(run.report["outdated"] != json!([])));
        run.report["outdated"].take()
    };
    assert_eq!(outdated(), json!(["./a.avif", "./b.avif"]));
    assert_eq!(scratch.run(words).outcomes(), ["success", "success", "not_smaller"]);
    assert_eq!(outdated(), json!([]));
    scratch.write("a.jpg", fixture("card/orientation-3.jpg"));
    assert_eq!(outdated(), json!(["./a.avif", "list.json"]));
    let quiet = scratch.command(&format!("{words} --check --quiet")).output().unwrap();
    assert!(String::from_utf8(quiet.stderr).unwrap().contains("a.avif"));
}
