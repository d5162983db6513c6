//! Converts one image that comes from standard input, or goes to standard output.

use std::io::Read;
use std::path::Path;

use trimsail_base::atomic::Existing;
use trimsail_base::{Code, Error, Result};
use trimsail_image::Source;
use trimsail_image::limits::MAX_FILE_BYTES;
use trimsail_image::stamp::Stamp;

use super::encode::Encoder;
use super::recipe::{Place, Recipe};
use super::request::refuse_any;
use super::{ConvertReport, ConvertRequest, Reason, file, single, work};
use crate::hub::plan::LicencePlan;
use crate::hub::usage;
use crate::{Context, is_standard_stream};

pub struct Piped {
    pub report: ConvertReport,
    /// What to write to standard output, unless the request named a file.
    pub image: Option<Vec<u8>>,
}

/// Converts the one input of `request`. If that is `-`, the image is read from `standard_input`.
pub fn pipe(request: &ConvertRequest, standard_input: impl Read, context: &Context) -> Result<Piped> {
    let (input, output) = check(request)?;
    let recipe = Recipe::new(&ConvertRequest { output: Some(output.to_owned()), ..request.clone() })?;
    if let Place::Folder(_) = recipe.place {
        return Err(Error::argument("output", "must be a file such as photo.webp, or -, since the input has no name"));
    }
    let licence = LicencePlan::in_force(false)?;
    usage::start_run(&licence)?;

    let path = Some(input).filter(|input| !is_standard_stream(input));
    let opened = match path {
        Some(path) => file::open(path, &file::source_facts(path)?)?,
        None => read_all(standard_input)?.into(),
    };
    let source = Source::from(&opened);
    let info = trimsail_image::probe_as_viewed(source)?;
    let (format, hash) = recipe.formats[0];
    let impossible = |reason: Reason| Error::new(Code::UnsupportedFormat, reason.message());
    let settings = recipe.settings_for(&info, format, None).ok_or_else(|| impossible(Reason::NoEncoder))?;
    if info.frames > 1 && !settings.format.can_animate() {
        return Err(impossible(Reason::Animated));
    }
    let image_context = trimsail_image::Context::of_process(&context.cancel);
    let mut encoded = Encoder::new(&recipe, source, &info, &image_context).encode(&settings, hash, None)?;
    let mut outputs = single::Outputs::of(source, path, context)?;
    Stamp { source: outputs.hash, settings: hash, shot: info.shot }.add_to(&mut encoded.bytes)?;

    let result = work::success(input, source.size(), output, &encoded);
    let (mut warnings, mut image) = (encoded.warnings, None);
    if recipe.place == Place::StandardOutput {
        image = Some(encoded.bytes);
    } else {
        let existing = if request.replaces_existing() { Existing::Replace } else { Existing::Keep };
        warnings.extend(outputs.write(output, &encoded.bytes, existing)?);
    }
    Ok(Piped { report: ConvertReport::new(1, vec![result], warnings, false, licence), image })
}

/// The input and the output, if the request is one that a pipe can serve.
fn check(request: &ConvertRequest) -> Result<(&Path, &Path)> {
    let for_files = [
        ("in_place", request.in_place),
        ("check", request.check),
        ("dry_run", request.dry_run),
        ("manifest_path", request.manifest_path.is_some()),
    ];
    refuse_any(for_files, "is for files, so it does not go with standard input or output (-)")?;
    match &request.inputs[..] {
        [input] if is_standard_stream(input) || !input.is_dir() => {
            Ok((input, request.output.as_deref().unwrap_or(Path::new("-"))))
        }
        _ => Err(Error::invalid_argument("standard input or `output` (-) holds one image, so give just one")),
    }
}

fn read_all(input: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let failed = |cause| Error::io("read", Path::new("standard input"), &cause);
    input.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(failed)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let message = format!("standard input is over the limit of {} GiB", MAX_FILE_BYTES >> 30);
        return Err(Error::new(Code::LimitExceeded, message).with("limit", MAX_FILE_BYTES));
    }
    if bytes.is_empty() {
        return Err(Error::new(
            Code::DecodeFailed,
            "standard input is empty; see whether the command before it failed",
        ));
    }
    Ok(bytes)
}
