//! Kills, full disks, damaged files, second runs and odd file systems.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::scratch::*;

const PHOTOS: usize = 24;

fn album() -> Scratch {
    let names: Vec<_> = (0..PHOTOS).map(|index| format!("in/{}/{index}.jpg", index % 3)).collect();
    Scratch::with(&names.iter().map(|name| (name.as_str(), PHOTO)).collect::<Vec<_>>())
}

const CONVERT: &str = "convert in -r -o out --quality 80";

fn next(seed: &mut u64, limit: usize) -> usize {
    *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    (*seed >> 33) as usize % limit
}

#[cfg(unix)]
fn send(signal: &str, child: &std::process::Child) {
    assert!(std::process::Command::new("kill").args([signal, &child.id().to_string()]).status().unwrap().success());
}

fn outputs_begun(scratch: &Scratch) -> usize {
    (0..3).filter_map(|folder| fs::read_dir(scratch.path(format!("out/{folder}"))).ok()).flatten().count()
}

#[test]
fn after_a_kill_at_any_point_outputs_are_whole_or_absent_and_the_next_run_finishes_the_job() {
    let undisturbed = album();
    undisturbed.run(CONVERT);
    let expected = undisturbed.files();
    let (mut seed, mut interrupted) = (1, 0);
    // A run can win the race and finish. It is checked too, but does not count.
    for round in 0..1000 {
        let scratch = album();
        if round % 2 == 1 {
            // Every other run replaces stale outputs.
            scratch.run("convert in -r -o out --quality 30");
        }
        let before = scratch.files();
        let begun = outputs_begun(&scratch) + 1 + next(&mut seed, PHOTOS - 4);
        let mut child = scratch.command(&format!("--quiet {CONVERT}")).spawn().unwrap();
        // Drafts that replace outputs come and go, so their number may never get that high.
        let is_replacing = |scratch: &Scratch| {
            let outputs = before.iter().filter(|(name, _)| name.starts_with("out/"));
            outputs.filter(|(name, bytes)| fs::read(scratch.path(name)).is_ok_and(|now| now != **bytes)).count() > 0
        };
        wait_until("some outputs are begun", || outputs_begun(&scratch) >= begun || is_replacing(&scratch));
        std::thread::sleep(std::time::Duration::from_micros(next(&mut seed, 1500) as u64));
        child.kill().unwrap();
        child.wait().unwrap();

        let after = scratch.files();
        for (name, bytes) in after.iter().filter(|(name, _)| !name.contains("/.trimsail-")) {
            assert!(*bytes == expected[name] || before.get(name) == Some(bytes), "round {round}: {name} is not whole");
        }
        assert_eq!(scratch.run(CONVERT).status, 0);
        assert!(scratch.files() == expected, "round {round}: {:?}", scratch.names());
        interrupted += usize::from(after != expected);
        if interrupted == 50 {
            return;
        }
    }
    panic!("only {interrupted} runs were killed part way");
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_part_way_leaves_the_old_output_and_no_litter() {
    let scratch = Scratch::with(&[("small.jpg", PHOTO), ("replaced.jpg", PHOTO)]);
    scratch.run("convert replaced.jpg");
    let large = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/images/regatta.jpg")).unwrap();
    ["new.jpg", "replaced.jpg"].iter().for_each(|name| scratch.write(name, &large));
    let old = scratch.read("replaced.webp");
    // Writes past two blocks fail, as they do on a full disk.
    let limited = r#"trap '' XFSZ; ulimit -f 2; exec "$0" convert . --json --quality 80"#;
    let run = Run::from(scratch.program("sh").args(["-c", limited, env!("CARGO_BIN_EXE_trimsail")]).output().unwrap());
    assert_eq!((run.status, run.outcomes()), (3, vec!["io_error", "io_error", "success"]));
    assert_eq!(scratch.names(), ["new.jpg", "replaced.jpg", "replaced.webp", "small.jpg", "small.webp"]);
    assert_eq!(scratch.read("replaced.webp"), old);
    assert_eq!(scratch.run("convert . --quality 80").outcomes(), ["success", "success", "up_to_date"]);
    let mode = |name| scratch.path(name).metadata().unwrap().permissions().mode();
    assert_eq!(mode("new.webp"), mode("new.jpg"));
}

#[cfg(unix)]
#[test]
fn ctrl_c_and_kill_end_the_run_with_their_statuses() {
    for (signal, status) in [("-INT", 130), ("-TERM", 143)] {
        let scratch = Scratch::with(&[]);
        let large = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/images/regatta.jpg")).unwrap();
        (0..100).for_each(|index| scratch.write(format!("in/0/{index}.jpg"), &large));
        let mut child = scratch.command(&format!("{CONVERT} --quiet --concurrency 1")).spawn().unwrap();
        wait_until("work has begun", || outputs_begun(&scratch) > 0);
        send(signal, &child);
        assert_eq!(child.wait().unwrap().code(), Some(status));
        assert!(outputs_begun(&scratch) < 100);
    }
}

#[test]
fn runs_at_once_on_one_folder_all_end_correctly() {
    let (alone, shared) = (album(), album());
    alone.run(CONVERT);
    let runs: Vec<_> =
        (0..4).map(|_| shared.command(&format!("--json {CONVERT}")).stdout(Stdio::piped()).spawn().unwrap()).collect();
    for run in runs.into_iter().map(|child| Run::from(child.wait_with_output().unwrap())) {
        assert!(
            run.status == 0 && run.outcomes().iter().all(|outcome| ["success", "up_to_date"].contains(outcome)),
            "{}",
            run.report
        );
    }
    assert_eq!(shared.files(), alone.files());
    assert_eq!(shared.run(CONVERT).outcomes(), ["up_to_date"; PHOTOS]);
}

#[test]
fn damaged_files_for_the_young_decoders_cost_themselves_alone() {
    let scratch = Scratch::with(&[("good.heic", "alpha/plain.heic"), ("sound.avif", "alpha/plain.avif")]);
    let originals = [
        "alpha/grid-with-alpha-per-tile.heic",
        "alpha/grid-with-alpha-per-tile.avif",
        "hdr/pq.heic",
        "animated/for-ever.avif",
    ];
    let mut seed = 2;
    for (index, name) in originals.iter().cycle().take(240).enumerate() {
        let mut file = fixture(name);
        // Half of the damage is to the coded pixels, at the end.
        let start = if index % 8 < 4 { 0 } else { file.windows(4).rposition(|name| name == b"mdat").unwrap() };
        for _ in 0..=next(&mut seed, 3) {
            let at = start + next(&mut seed, file.len() - start);
            file[at] = next(&mut seed, 256) as u8;
        }
        scratch.write(format!("{index}.heic"), file);
    }
    let run = scratch.run("convert . -o out --quality 50 --max-width 16");
    assert_eq!((run.status, &run.report["total"]), (3, &242.into()));
    assert!(
        run.outcomes()
            .iter()
            .all(|outcome| ["success", "decode_failed", "unsupported_format", "limit_exceeded"].contains(outcome))
    );
    assert!(scratch.path("out/good.webp").exists() && scratch.path("out/sound.webp").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_decoder_that_dies_costs_one_file() {
    let scratch = Scratch::with(&[]);
    (0..200).for_each(|index| scratch.write(format!("{index}.heic"), fixture("card/container-grid.heic")));
    let child = scratch
        .command("convert . --json --quiet --quality 50 --concurrency 1")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let children = format!("/proc/{0}/task/{0}/children", child.id());
    for _ in 0..10 {
        let mut decoder = String::new();
        wait_until("a decoder is running", || {
            decoder = fs::read_to_string(&children).unwrap();
            !decoder.is_empty()
        });
        let decoder = rustix::process::Pid::from_raw(decoder.trim().parse().unwrap()).unwrap();
        let _ = rustix::process::kill_process(decoder, rustix::process::Signal::ABORT);
        wait_until("it has gone", || !fs::read_to_string(&children).unwrap().contains(&decoder.to_string()));
    }
    let run = Run::from(child.wait_with_output().unwrap());
    assert!(run.status == 3 && run.report["succeeded"].as_u64().unwrap() >= 190, "{}", run.report["results"][0]);
    assert!(run.report["results"][0]["error"].as_str().unwrap().contains("crashed"));
}

#[cfg(unix)]
#[test]
fn links_and_pipes_cause_no_hang_and_are_never_written_through() {
    let scratch = Scratch::with(&[("in/a.jpg", PHOTO), ("elsewhere/b.jpg", PHOTO), ("precious", DRAWING)]);
    for (target, link) in [
        (".", "in/loop"),
        ("../elsewhere", "in/folder"),
        ("../elsewhere/b.jpg", "in/linked.jpg"),
        ("gone", "in/broken.jpg"),
        ("../precious", "in/a.webp"),
    ] {
        symlink(target, scratch.path(link)).unwrap();
    }
    assert!(scratch.program("mkfifo").args(["in/pipe.jpg", "in/linked.webp"]).status().unwrap().success());
    assert_eq!(scratch.run("convert in -r").outcomes(), ["input_not_found", "exists", "exists"]);
    assert_eq!(scratch.run("convert in/pipe.jpg").outcomes(), ["unsupported_format"]);
    assert_eq!(scratch.run("convert in -r --overwrite").outcomes(), ["input_not_found", "success", "success"]);
    assert_eq!(scratch.read("precious"), fixture(DRAWING));
    assert!(!scratch.path("elsewhere/b.webp").exists());
}

#[cfg(unix)]
#[test]
fn a_link_that_makes_an_output_path_a_source_is_seen() {
    let scratch = Scratch::with(&[("in/a.webp", "alpha/plain.webp")]);
    symlink("in", scratch.path("out")).unwrap();
    assert_eq!(scratch.run("convert in -o out --overwrite --allow-larger").outcomes(), ["same_file"]);
}

#[cfg(unix)]
#[test]
fn an_unreadable_folder_is_reported_and_the_rest_go_on() {
    let scratch = Scratch::with(&[("a.jpg", PHOTO)]);
    // Permissions do not stop root, but a path longer than the system takes stops everyone.
    let bury = r#"mkdir deep; for _ in $(seq 20); do mkdir outer; mv deep "outer/$0"; mv outer deep; done"#;
    assert!(scratch.program("sh").args(["-c", bury, &"d".repeat(250)]).status().unwrap().success());
    let run = scratch.run("convert . -r");
    assert_eq!((run.status, run.outcomes()), (3, vec!["io_error", "success"]));
}
