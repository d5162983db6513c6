use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::Value;

use crate::scratch::*;

struct Watching(Child);

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn watch_converts_each_change_once_it_is_whole_and_ignores_its_own_outputs() {
    let scratch = Scratch::with(&[("first.jpg", PHOTO)]);
    // With --overwrite, a loop would show as repeated conversions.
    let mut watching =
        Watching(scratch.command("watch . -r --json --overwrite").stdout(Stdio::piped()).spawn().unwrap());
    let (sender, converted) = mpsc::channel();
    let lines = BufReader::new(watching.0.stdout.take().unwrap()).lines().map_while(Result::ok);
    std::thread::spawn(move || {
        let files =
            lines.map(|line| serde_json::from_str::<Value>(&line).unwrap()).filter(|line| line["type"] == "file");
        files
            .filter_map(|line| line["data"]["output"].as_str().map(str::to_owned))
            .try_for_each(|output| sender.send(output))
    });
    let next = || converted.recv_timeout(Duration::from_secs(120)).unwrap();
    assert_eq!(next(), "./first.webp");

    // A copy that stalls half way while something else is converted.
    let photo = fixture(PHOTO);
    scratch.write("slow.jpg", &photo[..photo.len() - 40]);
    scratch.write("new/folder/second.jpg", &photo);
    assert_eq!(next(), "./new/folder/second.webp");
    assert!(!scratch.path("slow.webp").exists());
    scratch.write("slow.jpg", &photo);
    assert_eq!(next(), "./slow.webp");

    let before = scratch.read("first.webp");
    scratch.write("first.jpg~", fixture(OTHER_PHOTO));
    fs::rename(scratch.path("first.jpg~"), scratch.path("first.jpg")).unwrap();
    assert_eq!(next(), "./first.webp");
    assert_ne!(scratch.read("first.webp"), before);

    fs::remove_file(scratch.path("slow.webp")).unwrap();
    assert_eq!(next(), "./slow.webp");
    scratch.write("last.jpg", &photo);
    assert_eq!(next(), "./last.webp");
}

#[test]
fn watch_outlives_its_folders_and_keeps_the_whole_manifest() {
    let scratch = Scratch::with(&[("in/a.jpg", PHOTO), ("named.jpg", PHOTO)]);
    let _watching =
        Watching(scratch.command("watch in named.jpg -o out --manifest list.json --quiet").spawn().unwrap());
    let listed = || fs::read_to_string(scratch.path("list.json")).unwrap_or_default().matches("sha256").count();
    wait_until("both are listed", || listed() == 2);
    scratch.write("in/b.jpg", fixture(PHOTO));
    wait_until("all three are listed", || listed() == 3);

    fs::remove_file(scratch.path("named.jpg")).unwrap();
    fs::remove_dir_all(scratch.path("in")).unwrap();
    scratch.write("in/c.jpg", fixture(PHOTO));
    wait_until("the new folder is converted", || listed() == 1);
    fs::remove_file(scratch.path("out/c.webp")).unwrap();
    wait_until("the output is back", || scratch.path("out/c.webp").exists());
}

#[cfg(unix)]
#[test]
fn watch_sees_edits_to_the_target_of_a_link() {
    let scratch = Scratch::with(&[("store/blob", PHOTO), ("elsewhere/b.jpg", PHOTO), ("in/plain.jpg", PHOTO)]);
    for (target, link) in
        [("../store/blob", "elsewhere/a"), ("../elsewhere/a", "in/a.jpg"), ("elsewhere/b.jpg", "b.jpg")]
    {
        std::os::unix::fs::symlink(target, scratch.path(link)).unwrap();
    }
    let _watching = Watching(scratch.command("watch in b.jpg -o out --quiet").spawn().unwrap());
    for (target, output) in [("store/blob", "out/a.webp"), ("elsewhere/b.jpg", "out/b.webp")] {
        wait_until("it is converted", || scratch.path(output).exists());
        // A pass that wrote something is followed by another, which must not be what finds the edit.
        std::thread::sleep(Duration::from_millis(1500));
        let before = scratch.read(output);
        scratch.write(target, fixture(OTHER_PHOTO));
        wait_until("it is converted again", || fs::read(scratch.path(output)).is_ok_and(|now| now != before));
    }
}
