//! The tools for folders of images.

use std::sync::Arc;
use std::time::Duration;

use trimsail_base::Error;
use trimsail_ops::images::{self, ConvertRequest, ScanRequest};
use trimsail_ops::pages::ArtifactStore;
use trimsail_ops::{repo, status};

use super::answer::Answer;
use super::tool::{Effects, NoArguments, Tool};

pub fn tools(artifacts: &Arc<ArtifactStore>, time_limit: Duration) -> Vec<Tool> {
    let for_convert = Arc::clone(artifacts);
    let for_scan = Arc::clone(artifacts);
    vec![
        Tool::new(
            "convert_images",
            "Convert images",
            "Converts an image file, or a folder of them, to WebP, AVIF, JPEG or PNG, and writes the results to disk: one \
             size, an exact crop, or a responsive set with <picture> markup. \
             Reads JPEG, PNG, WebP, AVIF, HEIC, GIF, BMP and TIFF. Sources change only with in_place, and other files are \
             replaced only with skip_existing: false. If a call times out, call again: it carries on where it stopped. \
             Pick this to convert files; pick optimize_repo if code names them, scan_images to look first, and \
             optimize_image for one image, checked against its source.",
            // With `skip_existing: false` it replaces files.
            Effects { read_only: false, destructive: true, idempotent: true, open_world: false },
            move |request: ConvertRequest, context| {
                let admitted =
                    for_convert.admit(&request.inputs[0], &[&request.output, &request.manifest_path], context)?;
                if admitted.is_some() && request.output.is_none() {
                    let message = "the input is an artifact, and nothing is written beside one; give an output folder";
                    return Err(Error::invalid_argument(message).with("argument", "output"));
                }
                let report = images::convert(&request, admitted.as_ref().unwrap_or(context), &|_| ())?;
                Ok(Answer { is_error: !report.success, ..report.into() })
            },
        )
        .with_aliases(&[("manifest", "manifest_path")]),
        Tool::new(
            "scan_images",
            "Scan for images",
            "Lists the images that convert_images would work on, with size, format, dimensions and whether each is \
             already converted, and outputs whose source is gone. Changes nothing. \
             Pick this before converting, or afterwards to see that nothing is left.",
            Effects::READ_ONLY,
            move |request: ScanRequest, context| {
                let admitted = for_scan.admit(&request.path, &[&request.output], context)?;
                images::scan(&request, admitted.as_ref().unwrap_or(context)).map(Answer::from)
            },
        ),
        Tool::new(
            "get_status",
            "Show plan and limits",
            "Gives the plan and the limits that apply to the image tools. Local use has none, so pick this only when \
             the user asks about limits or the version; for the state of a folder, pick scan_images.",
            Effects::READ_ONLY,
            |_: NoArguments, _| status::status().map(Answer::from),
        ),
        Tool::new(
            "optimize_repo",
            "Lighten a repository's images",
            "Makes a git repository's images lighter and changes the code that names them. An image whose references \
             are all certain becomes WebP; one that must keep its name is recompressed; unused ones are only listed. \
             It returns the plan and a diff, and applies it with write: true, all or nothing. If it runs out of time, \
             call again. Pick this for a project's sources; pick optimize_site for a build.",
            Effects { read_only: false, destructive: true, idempotent: true, open_world: false },
            move |request: repo::Request, context| repo::run(&request, time_limit, context).map(Answer::from),
        ),
    ]
}
