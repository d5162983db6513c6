//! A scratch folder to run the binary in, with a state directory of its own.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const PHOTO: &str = "card/orientation-1.jpg";
pub const OTHER_PHOTO: &str = "grey/plain.jpg";
pub const DRAWING: &str = "card/exact-interlaced.png";

pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../image/tests/fixtures").join(name)).unwrap()
}

pub struct Scratch(TempDir);

pub struct Run {
    pub status: i32,
    pub report: Value,
}

impl Scratch {
    /// A folder that holds each fixture under a name.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        fs::create_dir(scratch.path("")).unwrap();
        files.iter().for_each(|(name, source)| scratch.write(name, fixture(source)));
        scratch
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    pub fn state(&self) -> PathBuf {
        self.0.path().join("state")
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn make_read_only(&self, name: &str) {
        let mut permissions = self.path(name).metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(self.path(name), permissions).unwrap();
    }

    /// `program`, set up to run in this folder.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env("TRIMSAIL_CONFIG_DIR", self.state());
        command
    }

    /// `words` are split at spaces.
    pub fn command(&self, words: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_trimsail"));
        command.args(words.split(' '));
        command
    }

    pub fn run(&self, words: &str) -> Run {
        self.command(&format!("--json {words}")).output().unwrap().into()
    }

    /// Every ordinary file below the folder, by its relative path.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.path("")]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                let (path, kind) = (entry.path(), entry.file_type().unwrap());
                if kind.is_dir() {
                    folders.push(path);
                } else if kind.is_file() {
                    files.insert(
                        path.strip_prefix(self.path("")).unwrap().to_string_lossy().replace('\\', "/"),
                        fs::read(&path).unwrap(),
                    );
                }
            }
        }
        files
    }

    pub fn names(&self) -> Vec<String> {
        self.files().into_keys().collect()
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let last = String::from_utf8(output.stdout)
            .unwrap()
            .lines()
            .last()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        let report =
            last.unwrap_or_else(|| panic!("no output: {}", String::from_utf8_lossy(&output.stderr)))["data"].take();
        Self { status: output.status.code().unwrap(), report }
    }
}

impl Run {
    /// For each result, its reason if it was skipped, its code if it failed, or "success".
    pub fn outcomes(&self) -> Vec<&str> {
        let results = self.report["results"].as_array().unwrap_or_else(|| panic!("{}", self.report));
        results
            .iter()
            .map(|result| ["reason", "code", "status"].iter().find_map(|key| result[key].as_str()).unwrap())
            .collect()
    }

    pub fn warns_of(&self, text: &str) -> bool {
        self.report["warnings"].to_string().contains(text)
    }
}

/// The deadline only turns a hang into a failure.
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_micros(200));
    }
}

pub fn example(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/images").join(name)).unwrap()
}
