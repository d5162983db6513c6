//! Which files a run takes.

use crate::scratch::*;

fn planned(scratch: &Scratch, words: &str) -> Vec<String> {
    let run = scratch.run(&format!("convert {words} --dry-run"));
    run.report["results"].as_array().unwrap().iter().map(|result| result["file"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn hidden_and_dependency_folders_are_entered_only_when_named() {
    let names = ["s/a.jpg", "s/._a.jpg", "s/node_modules/b.jpg", "s/.git/c.jpg", "s/.cache/d.jpg", "s/deep/er/e.jpg"];
    let scratch = Scratch::with(&names.map(|name| (name, PHOTO)));
    assert_eq!(planned(&scratch, "s -r"), ["s/a.jpg", "s/deep/er/e.jpg"]);
    assert_eq!(planned(&scratch, "s/.cache s/node_modules"), ["s/.cache/d.jpg", "s/node_modules/b.jpg"]);
}

#[test]
fn images_only_below_the_top_name_the_recursive_flag() {
    let scratch = Scratch::with(&[("deep/er/a.jpg", PHOTO)]);
    let run = scratch.run("convert .");
    assert!(run.status == 0 && run.warns_of("--recursive"));
    assert!(scratch.run("scan .").warns_of("--recursive"));
}

#[test]
fn include_and_exclude_match_names_paths_and_folders() {
    let scratch =
        Scratch::with(&["s/a.jpg", "s/b.PNG", "s/blog/c.jpg", "s/blog/drafts/d.png"].map(|name| (name, PHOTO)));
    assert_eq!(planned(&scratch, "s -r --include *.png"), ["s/b.PNG", "s/blog/drafts/d.png"]);
    assert_eq!(planned(&scratch, "s -r --include blog/* --exclude drafts"), ["s/blog/c.jpg"]);
    assert_eq!(planned(&scratch, "s -r --exclude blog/** --exclude a.*"), ["s/b.PNG"]);
    assert_eq!(scratch.run("convert s --include [").status, 2);
}

#[test]
fn a_dry_run_and_a_scan_write_nothing() {
    let scratch = Scratch::with(&[("a.jpg", PHOTO)]);
    assert_eq!(scratch.run("convert . -o out --dry-run --manifest list.json").outcomes(), ["dry_run"]);
    assert_eq!(scratch.run("scan .").report["to_convert"], 1);
    assert!(scratch.names() == ["a.jpg"] && !scratch.path("out").exists() && !scratch.state().exists());
}

#[test]
fn shards_on_separate_machines_are_disjoint_and_add_up_to_one_run() {
    let names: Vec<_> = (0..8)
        .flat_map(|index| [format!("d{}/{index}.jpg", index % 2), format!("d{}/{index}.png", index % 2)])
        .collect();
    let machine = || Scratch::with(&names.iter().map(|name| (name.as_str(), PHOTO)).collect::<Vec<_>>());
    let whole = machine();
    whole.run("convert . -r");
    let (mut merged, mut converted) = (machine().files(), 0);
    for part in 1..=3 {
        let scratch = machine();
        let count = scratch.run(&format!("convert . -r --shard {part}/3")).report["succeeded"].as_u64().unwrap();
        assert!(count > 0);
        converted += count;
        merged.extend(scratch.files());
    }
    assert_eq!((converted, merged), (16, whole.files()));
}
