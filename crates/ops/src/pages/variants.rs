//! Several widths of one image, and the markup that offers them.

use std::num::NonZero;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_base::{Error, Result};
use trimsail_image::{Bounds, Encoded, Size, Target};

use super::destination::check_output;
use super::variant_files::VariantFiles;
use super::verdict::Judge;
use super::{Destination, ImageArgument, Policy, Verdict};
use crate::images::markup::{self, Markup, Offer};
use crate::{Context, output_path};

const MAX_WIDTHS: usize = 6;
/// Each step holds about twice the pixels of the last, from a small phone to a dense laptop.
const USUAL_WIDTHS: [u32; MAX_WIDTHS] = [400, 640, 960, 1360, 1920, 2560];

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
    /// Whether an earlier run had already written it.
    #[serde(rename = "upToDate", skip_serializing_if = "std::ops::Not::not")]
    pub is_up_to_date: bool,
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
        return Err(Error::argument("widths", format!("has {} entries; give at most {MAX_WIDTHS}", widths.len())));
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

    let to_make: Vec<_> = widths.iter().map(|&width| policy.bounded(Bounds::width(width).fit(own))).collect();
    let variants = if let Destination::Folder { folder, existing } = *destination {
        VariantFiles { source: &source, policy, folder, existing, context }.update(&to_make)?
    } else {
        let name = |made: &Encoded| Some(source.output_name(Some(made.size.width), made.format));
        let cancel = &context.cancel;
        let judge = Judge { source: &source, policy, destination, name: &name, wants_thumbnails: false, cancel };
        let variant = |(size, verdict): (&Size, _)| Variant { width: size.width, is_up_to_date: false, verdict };
        to_make.iter().zip(judge.run(&to_make)?).map(variant).collect()
    };

    let accepted =
        variants.iter().filter_map(|Variant { verdict, .. }| verdict.artifact.as_ref().zip(verdict.accepted()));
    let files: Vec<_> = accepted.map(|(artifact, file)| (markup::url("", [artifact.name.as_ref()]), file)).collect();
    let offers: Vec<_> = files
        .iter()
        .map(|(url, file)| Offer { url, format: file.format, size: Size::new(file.width, file.height) })
        .collect();
    let markup = Markup::new(&offers, Some(sizes.as_deref().unwrap_or("100vw")));
    let (srcset, markup) = markup.map(|markup| (markup.srcset, markup.markup)).unzip();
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
