//! A request as the JavaScript sends it: its files, its guards, and the options for the image library.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use napi::bindgen_prelude::Buffer;
use serde::Deserialize;
use serde_json::json;
use trimsail_base::{Code, Error, Result, cores};
use trimsail_image::edit::{self, Additions, Edit, Input, Kind, Output, Overlay, Placement, Reading};
use trimsail_image::{Budget, Context, Format, Isolation, Source, SourceFile, Threads};

use crate::Outcome;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    input: NamedInput,
    #[serde(default)]
    channels: Vec<NamedInput>,
    #[serde(default)]
    overlays: Vec<NamedOverlay>,
    #[serde(default)]
    edit: Edit,
    output: Option<Output>,
    /// Where the output is written, if it is not returned.
    file: Option<PathBuf>,
    timeout_seconds: Option<NonZero<u64>>,
    /// The most threads for one image.
    threads: NonZero<usize>,
    decoder: PathBuf,
    /// The starts of names of libvips' operations, each with whether it is blocked. The last that matches counts.
    blocks: Vec<(String, bool)>,
}

#[derive(Deserialize)]
struct NamedInput {
    file: Option<PathBuf>,
    /// Its index among the request's buffers.
    buffer: Option<usize>,
    reading: Reading,
}

#[derive(Deserialize)]
struct NamedOverlay {
    input: NamedInput,
    placement: Placement,
}

impl Request {
    pub fn describe(&self, buffers: &[Buffer]) -> Result<Outcome> {
        let file = self.input.open()?;
        let input = self.admit(&self.input, file.as_ref(), buffers)?;
        let description = edit::describe(&input).map_err(|error| self.input.explain(error))?;
        Ok(Outcome { json: description.fields.into(), blocks: description.blocks })
    }

    pub fn process(&self, buffers: &[Buffer]) -> Result<Outcome> {
        let context = Context {
            threads: if self.threads.get() < cores::total() { Threads::AtMost(self.threads) } else { Threads::Spare },
            memory: Some(Budget::process().clone()),
            isolation: Isolation::Child(self.decoder.clone()),
            ..Context::default()
        };
        let work = || self.work(buffers, &context).map_err(|error| self.input.explain(error));
        let Some(seconds) = self.timeout_seconds else { return work() };
        let outcome = std::thread::scope(|scope| {
            let (_working, ended) = mpsc::channel::<()>();
            let cancel = &context.cancel;
            scope.spawn(move || {
                if ended.recv_timeout(Duration::from_secs(seconds.get())) == Err(RecvTimeoutError::Timeout) {
                    cancel.cancel();
                }
            });
            work()
        });
        outcome.map_err(|error| match error.code {
            Code::Cancelled => Error::new(Code::Cancelled, format!("timeout: the image took over {seconds} seconds")),
            _ => error,
        })
    }

    fn work(&self, buffers: &[Buffer], context: &Context) -> Result<Outcome> {
        let file = self.input.open()?;
        let input = self.admit(&self.input, file.as_ref(), buffers)?;
        let Some(output) = &self.output else {
            return Ok(Outcome { json: json!(edit::statistics(&input, context)?), blocks: Vec::new() });
        };
        self.check_output(output.kind(input.format()?))?;
        let named = || self.channels.iter().chain(self.overlays.iter().map(|overlay| &overlay.input));
        let files = named().map(NamedInput::open).collect::<Result<Vec<_>>>()?;
        let admitted = named().zip(&files).map(|(named, file)| self.admit(named, file.as_ref(), buffers));
        let mut channels = admitted.collect::<Result<Vec<_>>>()?;
        let overlays = channels.split_off(self.channels.len()).into_iter().zip(&self.overlays);
        let overlays = overlays.map(|(input, named)| Overlay { input, placement: named.placement }).collect();
        let (bytes, info) = edit::run(&input, &Additions { channels, overlays }, &self.edit, output, context)?;
        let Some(path) = &self.file else { return Ok(Outcome { json: json!(info), blocks: vec![("data", bytes)] }) };
        std::fs::write(path, bytes).map_err(|cause| Error::io("write", path, &cause))?;
        Ok(Outcome { json: json!(info), blocks: Vec::new() })
    }

    /// The input, if it is an image whose loader is not blocked.
    fn admit<'a>(&self, named: &NamedInput, file: Option<&'a SourceFile>, buffers: &'a [Buffer]) -> Result<Input<'a>> {
        let in_memory = || Source::from(named.buffer.map_or(&[][..], |index| &buffers[index]));
        let input = Input { file: file.map_or_else(in_memory, Source::from), reading: named.reading.clone() };
        let refusal = format!("Input {} contains unsupported image format", named.kind());
        let unsupported = |why: &str| Error::new(Code::UnsupportedFormat, format!("{refusal}: {why}"));
        let format = match input.format() {
            Ok(Some(format)) => format,
            Ok(None) => return Ok(input),
            // Programs compare this whole message, so it grows only where there is more to say.
            Err(error) if error.message == Format::UNKNOWN => return Err(Error::new(error.code, refusal)),
            Err(error) => return Err(unsupported(&error.message)),
        };
        let loader = match format {
            Format::Jpeg => "Jpeg",
            Format::Png => "Png",
            Format::Webp => "Webp",
            Format::Avif | Format::Heic => "Heif",
            Format::Gif => "Nsgif",
            Format::Tiff => "Tiff",
            Format::Jxl => "Jxl",
            Format::Svg => "Svg",
            Format::Bmp => "Magick",
        };
        if self.is_blocked(&format!("VipsForeignLoad{loader}"), named.file.is_some()) {
            return Err(unsupported(&format!("{format} is blocked")));
        }
        Ok(input)
    }

    fn check_output(&self, kind: Kind) -> Result<()> {
        let saver = if kind == Kind::Gif { "Cgif".to_owned() } else { format!("{kind:?}") };
        match kind {
            Kind::Raw if self.file.is_some() => {
                Err(Error::invalid_argument("Unsupported output format: name one, such as png()"))
            }
            Kind::Raw => Ok(()),
            _ if self.is_blocked(&format!("VipsForeignSave{saver}"), self.file.is_some()) => {
                Err(Error::new(Code::UnsupportedFormat, format!("VipsForeignSave{saver}: operation is blocked")))
            }
            _ => Ok(()),
        }
    }

    fn is_blocked(&self, operation: &str, is_file: bool) -> bool {
        let name = format!("{operation}{}", if is_file { "File" } else { "Buffer" });
        self.blocks.iter().rfind(|(start, _)| name.starts_with(start)).is_some_and(|&(_, is_blocked)| is_blocked)
    }
}

impl NamedInput {
    fn kind(&self) -> &'static str {
        if self.file.is_some() { "file" } else { "buffer" }
    }

    fn open(&self) -> Result<Option<SourceFile>> {
        let Some(path) = &self.file else { return Ok(None) };
        SourceFile::open(path).map(Some).map_err(|error| match error.code {
            _ if path.to_string_lossy().contains("<svg") => {
                Error::invalid_argument("Input file is missing, did you mean to pass the SVG's text in a Buffer?")
            }
            Code::InputNotFound => Error::new(error.code, format!("Input file is missing: {}", path.display())),
            _ => error,
        })
    }

    /// Programs tell sharp's errors apart by how they start.
    fn explain(&self, error: Error) -> Error {
        match error.code {
            _ if !error.context.contains_key(Input::IN_HEADER) => error,
            Code::LimitExceeded => {
                Error::new(error.code, format!("Input image exceeds pixel limit: {}", error.message))
            }
            Code::DecodeFailed => {
                Error::new(error.code, format!("Input {} has corrupt header: {}", self.kind(), error.message))
            }
            _ => error,
        }
    }
}
