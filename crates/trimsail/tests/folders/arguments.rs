//! A message names an argument as its reader would give it: a flag at a terminal, and a field over MCP.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::scratch::{PHOTO, Scratch};

/// Those of MkDocs, Chromium and Homebrew.
const FLAGS_OF_OTHERS: [&str; 3] = ["--site-dir", "--user-data-dir", "--cask"];

/// The structured answer to one call of a tool.
pub fn call(scratch: &Scratch, tool: &str, arguments: Value) -> Value {
    let mut server = scratch.command("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
    let client =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "a", "version": "1" } });
    for message in [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": tool, "arguments": arguments } }),
    ] {
        writeln!(input, "{message}").unwrap();
    }
    let mut answers = output.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let mut answer = answers.find(|answer| answer["id"] == 2).unwrap();
    drop(input);
    server.wait().unwrap();
    answer["result"]["structuredContent"].take()
}

#[test]
fn each_interface_names_its_own_arguments() {
    let scratch = Scratch::with(&[("in/below/a.jpg", PHOTO)]);
    scratch.write("in/below/a.webp", "mine");
    scratch.write("site/index.html", "<p>a");
    let cases = [
        ("convert in", "--recursive", "convert_images", json!({ "input": "in" }), "`recursive: true`"),
        ("convert in/below", "--overwrite", "convert_images", json!({ "input": "in/below" }), "`overwrite: true`"),
        (
            "convert in --max-width 0",
            "--max-width must",
            "convert_images",
            json!({ "input": "in", "max_width": 0 }),
            "`max_width` must",
        ),
        (
            "optimize in/below/a.jpg --avif-quality 0",
            "--avif-quality must",
            "optimize_image",
            json!({ "image": { "path": "in/below/a.jpg" }, "policy": { "avifQuality": 0 } }),
            "`avifQuality` must",
        ),
        (
            "theme site --root ..",
            "--root must",
            "wpconvert_convert_folder",
            json!({ "path": "site", "root": ".." }),
            "`root` must",
        ),
    ];
    for (words, flag, tool, arguments, field) in cases {
        let printed = scratch.command(words).output().unwrap();
        let printed = String::from_utf8([printed.stdout, printed.stderr].concat()).unwrap();
        for text in [printed, scratch.run(words).report.to_string()] {
            assert!(text.contains(flag) && !text.contains('`'), "{text}");
        }
        let answer = call(&scratch, tool, arguments).to_string();
        assert!(answer.contains(field) && !answer.contains(" --"), "{answer}");
    }
}

#[test]
fn no_library_spells_a_flag_or_a_tool() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let libraries = ["base", "folder", "image", "lighten", "ops", "page", "theme", "web"];
    let mut paths = Vec::from(libraries.map(|name| crates.join(name).join("src")));
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        // `next.rs` holds the `recommended_next` field of MCP answers, whose job is to name tools.
        } else if path.extension().is_some_and(|extension| extension == "rs") && !path.ends_with("wordpress/next.rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]").next().unwrap().lines().filter(|line| !line.trim().starts_with("//"));
            for line in code.filter(|line| !FLAGS_OF_OTHERS.iter().any(|flag| line.contains(flag))) {
                let has_flag = line.split([' ', '`']).any(|word| {
                    word.trim_start_matches('(')
                        .strip_prefix("--")
                        .is_some_and(|name| name.starts_with(char::is_lowercase))
                });
                assert!(!has_flag && !line.contains("wpconvert_"), "{}: {line}", path.display());
            }
        }
    }
}

#[test]
fn an_agent_gets_the_verdict_on_a_budget() {
    let scratch = Scratch::with(&[("site/a.jpg", PHOTO)]);
    let verdict = |page: &str, kilobytes: u32| {
        scratch.write("site/index.html", page);
        call(&scratch, "analyze_url_images", json!({ "path": "site", "budgetKb": kilobytes }))["budget"]["verdict"]
            .take()
    };
    assert_eq!(verdict("<img src=a.jpg>", 1000), "within");
    assert_eq!(verdict("<img src=a.jpg>", 0), "over");
    assert_eq!(verdict("<img src=a.jpg><img src=gone.jpg>", 1000), "unconfirmed");
}
