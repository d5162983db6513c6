//! Tells whether the output that a caller named is one image file, a folder or standard output.

use std::path::{Path, is_separator};

use trimsail_base::{Error, Result};
use trimsail_image::{Format, Target};

/// Whether `path` is `-`, which stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The target that writes `format`, if trimsail can write it.
pub(crate) fn target_of(format: Format) -> Option<Target> {
    [Target::Webp, Target::Avif, Target::Jpeg, Target::Png].into_iter().find(|target| target.formats() == [format])
}

/// Whether `output` has an image's extension. An existing folder, or a path that ends in a slash, is a folder whatever
/// it is called.
pub(crate) fn is_image_file(output: &Path) -> bool {
    let has_image_extension = output.extension().and_then(Format::from_extension).is_some();
    has_image_extension && !output.to_string_lossy().ends_with(is_separator) && !output.is_dir()
}

/// The format that the extension of the file `output` stands for. It has to agree with `asked`, unless that is `Auto`.
pub(crate) fn target(output: &Path, asked: Target) -> Result<Target> {
    let refuse = |why: &str| Err(Error::argument("output", format!("is {}, {why}", output.display())));
    let Some(target) = output.extension().and_then(Format::from_extension).and_then(target_of) else {
        return refuse("but trimsail writes only .webp, .avif, .jpg and .png files");
    };
    if asked != Target::Auto && asked != target {
        return refuse("but `format` names another format; leave that out, or change the extension");
    }
    Ok(target)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_image_extension_makes_a_file() {
        for (output, is_file) in [("a.avif", true), ("out/A.JPEG", true), ("a.avif/", false), ("v1.2", false)] {
            assert_eq!(is_image_file(Path::new(output)), is_file, "{output}");
        }
    }

    #[test]
    fn the_extension_gives_the_format_unless_another_was_asked_for() {
        assert_eq!(target(Path::new("a.JPEG"), Target::Auto), Ok(Target::Jpeg));
        assert_eq!(target(Path::new("a.avif"), Target::Avif), Ok(Target::Avif));
        assert!(target(Path::new("a.avif"), Target::Webp).is_err());
        assert!(target(Path::new("a.gif"), Target::Auto).is_err());
    }
}
