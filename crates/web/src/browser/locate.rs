//! Finds a browser that speaks the DevTools protocol.

use std::env;
use std::path::PathBuf;

use trimsail_base::{Code, Error, Result};

const NAMES: [&str; 6] =
    ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge", "brave-browser"];

const PLACES: &[&str] = if cfg!(target_os = "macos") {
    &[
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        "/Applications/Chromium.app/Contents/MacOS/Chromium",
        "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
        "/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
    ]
} else {
    &["/usr/bin/chromium", "/usr/bin/chromium-browser", "/opt/google/chrome/chrome", "/snap/bin/chromium"]
};

/// Below each of [`WINDOWS_FOLDERS`]. Edge comes with Windows, so it is last.
const WINDOWS_PLACES: [&str; 4] = [
    r"Google\Chrome\Application\chrome.exe",
    r"Chromium\Application\chrome.exe",
    r"BraveSoftware\Brave-Browser\Application\brave.exe",
    r"Microsoft\Edge\Application\msedge.exe",
];
const WINDOWS_FOLDERS: [&str; 3] = ["PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"];

const HOW_TO_GET_ONE: &str = "install Chrome or Chromium (`apt install chromium`, `brew install --cask google-chrome`) \
    or set TRIMSAIL_CHROMIUM to its path; static mode needs no browser";

pub fn chromium() -> Result<PathBuf> {
    let missing = |what: String| Error::new(Code::BrowserUnavailable, format!("{what}: {HOW_TO_GET_ONE}"));
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = |name: PathBuf| env::split_paths(&path).map(|folder| folder.join(&name)).find(|file| file.is_file());
    if let Some(chosen) = env::var_os("TRIMSAIL_CHROMIUM").filter(|chosen| !chosen.is_empty()) {
        let found = std::path::absolute(&chosen).ok().filter(|file| file.is_file()).or(on_path(chosen.clone().into()));
        return found.ok_or_else(|| missing(format!("TRIMSAIL_CHROMIUM names {}, which is no file", chosen.display())));
    }
    usual_places().into_iter().find_map(on_path).ok_or_else(|| missing("no browser was found".to_owned()))
}

fn usual_places() -> Vec<PathBuf> {
    if cfg!(unix) {
        return NAMES.iter().chain(PLACES).map(PathBuf::from).collect();
    }
    let folders: Vec<PathBuf> = WINDOWS_FOLDERS.iter().filter_map(env::var_os).map(PathBuf::from).collect();
    WINDOWS_PLACES.iter().flat_map(|place| folders.iter().map(move |folder| folder.join(place))).collect()
}
