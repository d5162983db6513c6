//! Converts small sites and looks into their themes.

mod addresses;
mod contents;
mod drawing;
mod input;
mod left_out;
mod structure;

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Read};
use std::path::Path;

use tempfile::TempDir;
use trimsail_base::memory::Budget;
use trimsail_base::{Cancel, Result};
use trimsail_theme::{Options, Report, Site, Theme};
use zip::ZipArchive;

const PAGE: &str = "<!doctype html><title>T</title><p>Hello</p>";

struct Built {
    report: Report,
    zip: Vec<u8>,
    /// By their path inside the theme's folder.
    files: BTreeMap<String, Vec<u8>>,
}

impl Built {
    fn text(&self, path: &str) -> &str {
        match self.files.get(&format!("{path}.php")) {
            Some(guarded) => str::from_utf8(guarded).unwrap().split_once('\n').unwrap().1,
            None => str::from_utf8(&self.files[path]).unwrap(),
        }
    }

    /// The blocks (`html`) or the shell (`json`) of every page.
    fn pages(&self, kind: &str) -> String {
        let paths = self.files.keys().filter_map(|path| path.strip_suffix(".php"));
        let paths = paths.filter(|path| path.starts_with("content/pages/") && path.ends_with(kind));
        paths.map(|path| self.text(path)).collect()
    }
}

fn folder<T: AsRef<[u8]>>(files: &[(&str, T)]) -> TempDir {
    let top = tempfile::tempdir().unwrap();
    for (path, content) in files {
        fs::create_dir_all(top.path().join(path).parent().unwrap()).unwrap();
        fs::write(top.path().join(path), content).unwrap();
    }
    top
}

fn convert(input: &Path) -> Result<Built> {
    let (options, cancel) = (Options { name: Some("Test".into()), ..Options::default() }, Cancel::default());
    let theme = Theme::build(Site::read(input, &options, &cancel)?, Budget::process(), &cancel, &|_, _| {})?;
    let mut zip = Cursor::new(Vec::new());
    theme.write(&mut zip).unwrap();
    let mut archive = ZipArchive::new(zip.clone()).unwrap();
    let files = (0..archive.len()).map(|index| {
        let (mut entry, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        (entry.name().unwrap().strip_prefix("test/").unwrap().to_owned(), bytes)
    });
    Ok(Built { report: theme.report, zip: zip.into_inner(), files: files.collect() })
}

fn built<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Built {
    convert(folder(files).path()).unwrap()
}
