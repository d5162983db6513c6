//! Runs the young decoders (HEIC, AVIF and JPEG XL), and the drawing of SVG, in a child process.
//!
//! A thread cannot be killed and an abort cannot be caught, so a hang, a crash or a runaway allocation in one of
//! them would take the whole run with it. The child gets the file on its standard input and answers with finished
//! frames. Everything after decoding happens in the parent, so every caller is covered.
//!
//! The child is usually the calling program itself:
//!
//! ```no_run
//! use trimsail_image::{Context, Isolation, isolation};
//!
//! fn main() -> std::io::Result<()> {
//!     if std::env::args_os().nth(1).is_some_and(|first| first == isolation::ARGUMENT) {
//!         return isolation::serve();
//!     }
//!     let context = Context { isolation: Isolation::Child(std::env::current_exe()?), ..Context::default() };
//!     // Pass `context` to every call.
//!     Ok(())
//! }
//! ```

use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use trimsail_base::process::{self, Limits};
use trimsail_base::{Cancel, Code, Error, Result, cores};

use crate::decode::{Header, Visit};
use crate::pipeline::{self, Frame, Wanted};
use crate::{Context, Format, Picture, Raster, Size, Threads, YCbCr};

/// The first argument that must make the program call [`serve`].
pub const ARGUMENT: &str = "--decode-for-parent";

pub(crate) fn is_needed_for(format: Format) -> bool {
    matches!(format, Format::Heic | Format::Avif | Format::Jxl | Format::Svg)
}

/// The pixels of one frame that the child works on. An SVG's own size costs nothing.
fn pixels_at_work(header: &Header, wanted: &Wanted) -> u64 {
    let output = wanted.layout.canvas.pixels();
    if header.format == Format::Svg { output } else { output.max(header.size.pixels()) }
}

#[derive(Serialize, Deserialize)]
struct Request {
    wanted: Wanted,
    threads: usize,
}

/// One line of JSON from the child. A frame's pixels follow its line.
#[derive(Serialize, Deserialize)]
enum Message {
    Frame { shape: Shape, size: Size, profile: Option<Vec<u8>>, delay_ms: u32 },
    Finished(Result<()>),
}

#[derive(Serialize, Deserialize)]
enum Shape {
    Rgb,
    Rgba,
    YCbCr { chroma: Size },
}

/// How long one frame may take: many times what the slowest real file needs on a busy machine.
fn time_limit(pixels: u64) -> Duration {
    Duration::from_secs(30 + 4 * pixels / 1_000_000)
}

/// Runs the pipeline in a child of `program`.
pub(crate) fn each_frame(
    program: &Path,
    bytes: &[u8],
    header: &Header,
    wanted: Wanted,
    context: &Context,
    visit: Visit<Frame>,
) -> Result<()> {
    let mut command = process::helper(program);
    command.arg(ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().map_err(|cause| Error::io("start", program, &cause))?;
    let mut input = child.stdin.take().expect("it is piped");
    let output = child.stdout.take().expect("it is piped");
    let threads = match context.threads {
        // The child cannot see cores come free, so it gets a second thread to fill them with.
        Threads::Spare => context.threads.count().max(2).min(cores::total()),
        Threads::AtMost(count) => count.get(),
    };
    let request = Request { wanted, threads };

    std::thread::scope(|scope| {
        let (sender, frames) = mpsc::sync_channel(0);
        scope.spawn(move || -> io::Result<()> {
            write_line(&mut input, &request)?;
            input.write_all(bytes)?;
            drop(input);
            let mut output = BufReader::new(output);
            while sender.send(read_frame(&mut output)?).is_ok() {}
            Ok(())
        });
        let outcome =
            receive(&frames, header.format, time_limit(pixels_at_work(header, &wanted)), &context.cancel, visit);
        let _ = child.kill();
        let _ = child.wait();
        outcome
    })
}

fn receive(
    frames: &mpsc::Receiver<Result<Option<Frame>>>,
    format: Format,
    limit: Duration,
    cancel: &Cancel,
    visit: Visit<Frame>,
) -> Result<()> {
    let mut waiting_since = Instant::now();
    loop {
        let next = frames.recv_timeout(Duration::from_millis(20));
        cancel.check()?;
        let cause = match next {
            Ok(frame) => {
                let Some(frame) = frame? else { return Ok(()) };
                if visit(frame)?.is_break() {
                    return Ok(());
                }
                waiting_since = Instant::now();
                continue;
            }
            Err(mpsc::RecvTimeoutError::Timeout) if waiting_since.elapsed() < limit => continue,
            Err(mpsc::RecvTimeoutError::Timeout) => format!("took over {} seconds", limit.as_secs()),
            Err(mpsc::RecvTimeoutError::Disconnected) => "crashed or ran out of memory".to_owned(),
        };
        let message = format!("the {format} decoder {cause} on this file; export it again, or as PNG or JPEG");
        return Err(Error::new(Code::DecodeFailed, message));
    }
}

/// Decodes one file from standard input to standard output. The program should exit when this returns.
pub fn serve() -> io::Result<()> {
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    let request: Request = read_line(&mut input)?;
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    cores::limit(request.threads);
    let outcome = Header::read(&bytes).and_then(|header| {
        limits(&header, &request.wanted, bytes.len()).impose();
        pipeline::each_frame((&bytes).into(), &header, request.wanted, Threads::Spare, &mut |frame| {
            let is_sent = write_frame(&mut output, frame).is_ok();
            Ok(if is_sent { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })
    });
    write_line(&mut output, &Message::Finished(outcome))?;
    output.flush()
}

/// The child's caps, from what the header claims. The cap on time ends it even if the parent was killed.
fn limits(header: &Header, wanted: &Wanted, file_bytes: usize) -> Limits {
    let pixels = pixels_at_work(header, wanted);
    let for_pixels = (64 * pixels).max(crate::memory::to_decode(&header.info(), wanted.layout.canvas));
    let memory = (512 << 20) + 16 * 1024 * 1024 * cores::total() as u64 + 4 * file_bytes as u64 + for_pixels;
    let seconds = time_limit(pixels * u64::from(header.frames)).as_secs();
    Limits { memory_bytes: memory, cpu_seconds: Some(seconds) }
}

fn write_line(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    writeln!(output, "{}", serde_json::to_string(value)?)
}

fn read_line<T: for<'a> Deserialize<'a>>(input: &mut impl BufRead) -> io::Result<T> {
    let mut line = String::new();
    input.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

fn write_frame(output: &mut impl Write, Frame { picture, profile, delay_ms }: Frame) -> io::Result<()> {
    let (shape, parts) = match &picture {
        Picture::Rgb(raster) => (Shape::Rgb, vec![raster.bytes()]),
        Picture::Rgba(raster) => (Shape::Rgba, vec![raster.bytes()]),
        Picture::YCbCr(YCbCr { y, cb, cr }) => {
            (Shape::YCbCr { chroma: cb.size }, vec![y.bytes(), cb.bytes(), cr.bytes()])
        }
    };
    write_line(output, &Message::Frame { shape, size: picture.size(), profile, delay_ms })?;
    parts.into_iter().try_for_each(|part| output.write_all(part))?;
    output.flush()
}

/// The next frame, the end, or the child's own error. The outer error means that the child is gone.
fn read_frame(input: &mut impl BufRead) -> io::Result<Result<Option<Frame>>> {
    fn raster<P: bytemuck::Pod>(input: &mut impl Read, size: Size) -> io::Result<Raster<P>> {
        let mut raster = Raster::zeroed(size);
        input.read_exact(raster.bytes_mut())?;
        Ok(raster)
    }
    let (shape, size, profile, delay_ms) = match read_line(input)? {
        Message::Frame { shape, size, profile, delay_ms } => (shape, size, profile, delay_ms),
        Message::Finished(outcome) => return Ok(outcome.map(|()| None)),
    };
    let picture = match shape {
        Shape::Rgb => Picture::Rgb(raster(input, size)?),
        Shape::Rgba => Picture::Rgba(raster(input, size)?),
        Shape::YCbCr { chroma } => {
            Picture::YCbCr(YCbCr { y: raster(input, size)?, cb: raster(input, chroma)?, cr: raster(input, chroma)? })
        }
    };
    Ok(Ok(Some(Frame { picture, profile, delay_ms })))
}
