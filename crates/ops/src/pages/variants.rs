//! Several widths of one image, and the markup that offers them.

use std::num::NonZero;
use std::path::PathBuf;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_base::{Error, Result};
use trimsail_image::{Bounds, Encoded, Target};

use super::destination::check_output;
use super::verdict::Judge;
use super::{Destination, ImageArgument, Policy, Verdict};
use crate::{Context, output_path};

const MAX_WIDTHS: usize = 6;
/// Each step holds about twice the pixels of the last, from a small phone to a dense laptop.
const USUAL_WIDTHS: [u32; MAX_WIDTHS] = [400, 640, 960, 1360, 1920, 2560];
const NOT_IN_A_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Request {
    pub image: ImageArgument,
    #[serde(default)]
    pub policy: Policy,
    /// In pixels. Left out, they are chosen from the image's size. None is made above the image's own width.
    #[serde(default)]
    #[schemars(length(max = MAX_WIDTHS))]
    pub widths: Vec<NonZero<u32>>,
    /// The sizes attribute for the markup: how wide the image is drawn. Left out, the whole viewport.
    pub sizes: Option<String>,
    /// The folder to write to. Left out, each variant is a temporary file with a link.
    pub output: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Report {
    /// Narrowest first.
    pub variants: Vec<Variant>,
    /// Over the accepted variants, by their artifacts' names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub srcset: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markup: Option<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Variant {
    pub width: u32,
    #[serde(flatten)]
    pub verdict: Verdict,
}

pub fn run(request: &Request, destination: &Destination<'_>, context: &Context) -> Result<Report> {
    let Request { image, policy, widths, sizes, output } = request;
    policy.validate()?;
    // A `srcset` has no fallback, so all its files take the format that every browser reads.
    let policy =
        &Policy { format: if policy.format == Target::Auto { Target::Webp } else { policy.format }, ..policy.clone() };
    if widths.len() > MAX_WIDTHS {
        return Err(Error::invalid_argument(format!("widths has {} entries; give at most {MAX_WIDTHS}", widths.len())));
    }
    if let Some(output) = output {
        check_output(output, context)?;
        if output_path::is_image_file(output) {
            return Err(Error::argument("output", "names one file, but each width needs its own; name a folder"));
        }
    }
    let source = image.open(destination, context)?;
    let in_folder = output.as_deref().map(|folder| destination.in_folder(folder));
    let destination = in_folder.as_ref().unwrap_or(destination);
    let own = source.info.size;
    let widest = policy.bounded(own).width;
    let mut widths: Vec<_> =
        if widths.is_empty() { usual_widths(widest) } else { widths.iter().map(|width| width.get()).collect() };
    let cause = if widest == own.width { "the image's own width" } else { "the most that the policy's bounds allow" };
    let too_wide = widths.iter().filter(|&&width| width > widest);
    let warnings = too_wide.map(|width| format!("{width} px became {widest} px, {cause}")).collect();
    widths.iter_mut().for_each(|width| *width = widest.min(*width));
    widths.sort_unstable();
    widths.dedup();

    let name = |made: &Encoded| Some(source.output_name(Some(made.size.width), made.format));
    let judge =
        Judge { source: &source, policy, destination, name: &name, wants_thumbnails: false, cancel: &context.cancel };
    let to_make: Vec<_> = widths.iter().map(|&width| policy.bounded(Bounds::width(width).fit(own))).collect();
    let verdicts = judge.run(&to_make)?;
    let variants: Vec<_> =
        to_make.iter().zip(verdicts).map(|(size, verdict)| Variant { width: size.width, verdict }).collect();

    let url = |variant: &Variant| {
        Some(utf8_percent_encode(&variant.verdict.artifact.as_ref()?.name, NOT_IN_A_NAME).to_string())
    };
    let files: Vec<_> = variants.iter().filter_map(|variant| Some((variant.width, url(variant)?))).collect();
    let srcset = (!files.is_empty()).then(|| trimsail_page::srcset(&files));
    let largest = variants.iter().rev().find_map(|variant| url(variant).zip(variant.verdict.accepted()));
    let markup = largest.zip(srcset.clone()).map(|((src, largest), srcset)| {
        trimsail_page::img_tag(&[
            ("src", src),
            ("srcset", srcset),
            ("sizes", sizes.clone().unwrap_or_else(|| "100vw".to_owned())),
            ("width", largest.width.to_string()),
            ("height", largest.height.to_string()),
            ("style", "max-width:100%;height:auto".to_owned()),
            ("alt", String::new()),
        ])
    });
    Ok(Report { variants, srcset, markup, warnings })
}

/// The usual widths that are well below the image's own, and that one where it is not too wide.
fn usual_widths(own: u32) -> Vec<u32> {
    let widest = own.min(USUAL_WIDTHS[MAX_WIDTHS - 1]);
    USUAL_WIDTHS.into_iter().filter(|width| width + width / 5 < widest).chain([widest]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chosen_widths_end_at_the_images_own() {
        assert_eq!(usual_widths(1), [1]);
        assert_eq!(usual_widths(1000), [400, 640, 1000]);
        assert_eq!(usual_widths(8000), USUAL_WIDTHS);
    }
}
