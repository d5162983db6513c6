//! The machine's fonts, which are listed when an SVG first has text.

use std::sync::{LazyLock, OnceLock};

use resvg::usvg::fontdb::{Database, FaceInfo, Family, Language};
use resvg::usvg::{Font, FontData, FontKey, FontResolver, FontdbResolver};
use trimsail_base::{Code, Error, Result};

// The usual families of Windows and macOS, those of Linux, and CSS's names for the system's own. The first that is
// installed stands in for each that is not.
const SERIF: &[&str] = &["Times New Roman", "Liberation Serif", "DejaVu Serif", "Noto Serif"];
const SANS_SERIF: &[&str] = &[
    "Arial",
    "Liberation Sans",
    "Helvetica",
    "DejaVu Sans",
    "Noto Sans",
    "Helvetica Neue",
    "Verdana",
    "ArialMT",
    "system-ui",
];
const MONOSPACE: &[&str] =
    &["Courier New", "Liberation Mono", "Courier", "DejaVu Sans Mono", "Noto Sans Mono", "ui-monospace"];

static INSTALLED: LazyLock<FontdbResolver> = LazyLock::new(|| FontdbResolver::new(installed));

/// Finds fonts for one drawing. resvg leaves out text that has no font without a word, so this remembers it.
#[derive(Default)]
pub(super) struct Fonts {
    /// What no font was found for.
    missed: OnceLock<String>,
}

impl Fonts {
    pub fn check(&self) -> Result<()> {
        let Some(missed) = self.missed.get() else { return Ok(()) };
        let message =
            format!("no installed font can draw the SVG's {missed}; install one, or turn the text into outlines");
        Err(Error::new(Code::DecodeFailed, message))
    }
}

impl FontResolver for Fonts {
    fn select_font(&self, font: &Font) -> Option<FontKey> {
        let found = INSTALLED.select_font(font);
        if found.is_none() {
            self.missed.get_or_init(|| "text".to_owned());
        }
        found
    }

    fn select_fallback(&self, character: char, font: &Font, used: &[FontKey]) -> Option<FontKey> {
        let found = INSTALLED.select_fallback(character, font, used);
        if found.is_none() && !character.is_whitespace() && !character.is_control() {
            self.missed.get_or_init(|| format!("character {character:?} (U+{:04X})", u32::from(character)));
        }
        found
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        INSTALLED.load(key)
    }
}

fn installed() -> Database {
    let mut fonts = Database::new();
    fonts.load_system_fonts();
    let serif = stand_in(&mut fonts, Family::Serif, SERIF);
    let sans_serif = stand_in(&mut fonts, Family::SansSerif, SANS_SERIF);
    let monospace = stand_in(&mut fonts, Family::Monospace, MONOSPACE);
    fonts.set_serif_family(serif);
    fonts.set_sans_serif_family(sans_serif);
    fonts.set_monospace_family(monospace);
    fonts
}

/// Chooses a family for `generic` that is really there, which the one that fontconfig names may not be, and lets it
/// answer to all the `usual` names that are missing.
fn stand_in(fonts: &mut Database, generic: Family<'_>, usual: &[&str]) -> String {
    let is_in = |face: &FaceInfo, family: &str| face.families.iter().any(|(name, _)| name == family);
    let is_installed = |family: &&str| fonts.faces().any(|face| is_in(face, family));
    let any = fonts.faces().flat_map(|face| &face.families).map(|(name, _)| name.as_str());
    let mut candidates = usual.iter().copied().chain([fonts.family_name(&generic)]).chain(any);
    let chosen = candidates.find(is_installed).unwrap_or_default().to_owned();
    drop(candidates);
    let missing = usual.iter().copied().filter(|name| !is_installed(name));
    let families: Vec<_> = missing.map(|name| (name.to_owned(), Language::English_UnitedStates)).collect();
    let faces: Vec<_> = fonts.faces().filter(|face| is_in(face, &chosen) && !families.is_empty()).cloned().collect();
    for face in faces {
        fonts.push_face_info(FaceInfo { families: families.clone(), ..face });
    }
    chosen
}
