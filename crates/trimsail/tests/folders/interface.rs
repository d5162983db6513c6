//! What the command line prints and how it exits.

use serde_json::{Value, json};

use crate::scratch::*;

#[test]
fn json_lines_start_with_the_version_and_end_with_the_report() {
    let scratch = Scratch::with(&[("a.jpg", PHOTO)]);
    for words in ["convert .", "scan .", "status", "convert missing"] {
        let output = scratch.command(&format!("{words} --json")).output().unwrap();
        let lines: Vec<Value> =
            String::from_utf8(output.stdout).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(lines[0]["type"], "version");
        for line in &lines {
            let keys: Vec<_> = line.as_object().unwrap().keys().collect();
            assert_eq!(keys, ["@timestamp", "@level", "@message", "@module", "type", "data"]);
        }
        assert!(lines.len() > 1 && output.stderr.is_empty());
    }
    let file = json!({ "path": "a.jpg", "size": fixture(PHOTO).len(), "format": "jpg", "has_webp": true, "has_avif": false, "width": 64, "height": 48, "state": "current" });
    assert_eq!(scratch.run("scan a.jpg").report["files"], json!([file]));
}

#[test]
fn results_go_to_standard_output_and_failures_to_standard_error() {
    let scratch = Scratch::with(&[("good.jpg", PHOTO)]);
    scratch.write("bad.jpg", "<html>Not found</html>");
    let text = |words| {
        let output = scratch.command(words).output().unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    };
    let (status, stdout, stderr) = text("convert .");
    assert_eq!(status, Some(3));
    assert!(
        stdout.contains("good.webp") && stdout.contains("Converted 1 image") && !stdout.contains('\x1b'),
        "{stdout}"
    );
    assert!(stderr.contains("bad.jpg") && stderr.contains("HTML"), "{stderr}");
    assert_eq!(text("convert . --quiet"), (Some(3), String::new(), stderr));
}

#[test]
fn exit_statuses_tell_usage_from_failure() {
    let scratch = Scratch::with(&[("a.jpg", PHOTO)]);
    scratch.write("empty.png", "");
    let status = |words: &str| scratch.command(words).output().unwrap().status.code().unwrap();
    let misuses = [
        "--quality 0",
        "--quality best",
        "--effort 10",
        "--format gif",
        "--lossless --quality 80",
        "--lossless --format jpeg",
        "--shard 3/2",
        "--max-width 0",
        "--target-score nan",
        "-o b.gif",
        "--overwrite --skip-existing",
    ];
    for flags in misuses {
        assert_eq!(status(&format!("convert a.jpg {flags}")), 2, "{flags}");
    }
    assert_eq!(
        [status("convert missing"), status("scan missing"), status("convert empty.png"), status("convert a.jpg")],
        [1, 1, 1, 0]
    );
    assert_eq!(scratch.run("convert missing").report["error"]["code"], "input_not_found");
}

#[test]
fn max_bytes_counts_the_stamp() {
    let scratch = Scratch::with(&[("a.jpg", PHOTO)]);
    let size = |flags: &str| {
        scratch.run(&format!("convert . --quality 95 --allow-larger{flags}")).report["new_size"].as_u64().unwrap()
    };
    let limit = size("") - 1;
    assert!((1..=limit).contains(&size(&format!(" --max-bytes {limit}"))));
}

#[test]
fn the_number_of_workers_changes_no_byte() {
    let sources = [("a.jpg", PHOTO), ("b.heic", "card/container-grid.heic"), ("c.gif", "animated/three-plays.gif")];
    let [one, many] = [1, 8].map(|workers| {
        let scratch = Scratch::with(&sources);
        scratch.run(&format!("convert . --allow-larger --concurrency {workers}"));
        scratch.files()
    });
    assert_eq!((one.len(), &one), (6, &many));
}

#[test]
fn completions_and_manual_pages_cover_the_commands_and_their_flags() {
    let scratch = Scratch::with(&[]);
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script =
            String::from_utf8(scratch.command(&format!("completions {shell}")).output().unwrap().stdout).unwrap();
        assert!(script.contains("max-width") && script.lines().last().unwrap().starts_with("# trimsail"), "{shell}");
    }
    assert!(scratch.command("man pages/man1").output().unwrap().status.success());
    let page = |name: &str| String::from_utf8(scratch.read(&format!("pages/man1/{name}.1"))).unwrap();
    assert!(page("trimsail").contains(r"trimsail\-convert(1)") && page("trimsail-convert").contains(r"max\-width"));
}
