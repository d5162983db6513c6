//! Which files have a name that scripts may depend on.
//!
//! Most references stay as they are, so scripts see what they saw before. This is asked only where one has to change.

use std::collections::HashSet;
use std::path::Path;

use trimsail_base::{cores, workers};
use trimsail_folder::site::is_for_visitors;
use trimsail_image::Format;
use trimsail_page::rewrite::{Syntax, mentions};

use super::folder::Folder;

/// The words that tell the versions of one picture or stylesheet apart.
const VERSIONS: &str = "thumb thumbs thumbnail tn t preview mini tiny small sm s xs medium md m large lg l xl big b full \
    hd hi hires lo low high zoom orig original retina light dark day night on off hover over active alt front back";

pub struct Names {
    /// The last parts of the paths of images and stylesheets that the site's script files spell out.
    in_code: HashSet<String>,
    /// The families of the files that nothing names. Only a script that works out their names can reach those.
    of_unnamed: HashSet<Family>,
}

/// What the versions of a file have in common.
#[derive(PartialEq, Eq, Hash)]
enum Family {
    Image(Vec<String>),
    Stylesheet(Vec<String>),
}

impl Names {
    pub fn read(folder: &Folder) -> Self {
        let is_followed = |name: &&Path| is_for_visitors(name) && !folder.withheld.contains_key(*name);
        let files: Vec<_> = folder.files.keys().map(|name| name.as_path()).filter(is_followed).collect();
        let read = workers::batch(&files, cores::total(), &Default::default(), |name| {
            let bytes = || folder.read_file(name).unwrap_or_default();
            match Syntax::of(name) {
                Some(Syntax::Code) => (file_names_in(&String::from_utf8_lossy(&bytes())), Vec::new()),
                Some(syntax @ (Syntax::Markup | Syntax::Css)) => {
                    let found = mentions(&bytes(), syntax, &folder.url_of(name), &folder.url);
                    let in_markup = found.iter().filter(|mention| !mention.is_in_code);
                    (Vec::new(), in_markup.filter_map(|mention| Some(folder.find(&mention.url)?.0)).collect())
                }
                _ => (Vec::new(), Vec::new()),
            }
        });
        let named: HashSet<_> = read.iter().flat_map(|(_, named)| named).collect();
        let of_unnamed = files.iter().filter(|name| !named.contains(name)).filter_map(|name| family(name)).collect();
        Self { in_code: read.iter().flat_map(|(in_code, _)| in_code).cloned().collect(), of_unnamed }
    }

    pub fn is_needed(&self, name: &Path) -> bool {
        let is_in_code = name.file_name().and_then(|name| name.to_str()).is_some_and(|it| self.in_code.contains(it));
        is_in_code || family(name).is_some_and(|family| self.of_unnamed.contains(&family))
    }
}

fn file_names_in(code: &str) -> Vec<String> {
    let parts = code.split(|c: char| c.is_whitespace() || "\"'`/\\()?#,;=".contains(c));
    parts.filter(|part| family(Path::new(part)).is_some()).map(str::to_owned).collect()
}

/// An image's versions may lie in any folder. Many stylesheets share a name, so theirs counts with its folders.
fn family(name: &Path) -> Option<Family> {
    let extension = name.extension()?;
    if extension.eq_ignore_ascii_case("css") {
        return Some(Family::Stylesheet(words(&name.with_extension("").to_string_lossy())));
    }
    let is_an_image = Format::from_extension(extension).is_some() || extension.eq_ignore_ascii_case("svg");
    is_an_image.then(|| Family::Image(words(&name.file_stem().unwrap_or_default().to_string_lossy())))
}

fn words(text: &str) -> Vec<String> {
    // Such as `2x` and `640x480`.
    let is_a_size = |word: &str| word.contains('x') && word.chars().all(|c| c == 'x' || c.is_ascii_digit());
    let is_a_version = |word: &str| is_a_size(word) || VERSIONS.split(' ').any(|version| version == word);
    let all: Vec<_> = text.to_lowercase().split(|c: char| !c.is_alphanumeric()).map(str::to_owned).collect();
    // `s.jpg` and `m.jpg` may be any two pictures, while `on.png` and `off.png` are versions of one.
    if matches!(&all[..], [only] if only.len() == 1) {
        return all;
    }
    all.into_iter().filter(|word| !is_a_version(word)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_of_a_file_are_one_family() {
        let are_kin = |first: &str, second: &str| family(Path::new(first)) == family(Path::new(second));
        assert!(are_kin("thumbs/01.jpg", "fulls/01.jpg") && are_kin("thumb_7.jpg", "large_7.png"));
        assert!(are_kin("a.jpg", "x/a.jpg") && are_kin("boat.jpg", "boat@2x.jpg") && are_kin("light.css", "dark.css"));
        assert!(!are_kin("1.jpg", "2.jpg") && !are_kin("a.jpg", "b.jpg") && !are_kin("boat.jpg", "boat.css"));
        assert!(!are_kin("css/site.css", "admin/site.css") && !are_kin("site.css", "site.min.css"));
    }
}
