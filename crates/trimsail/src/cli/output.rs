//! Everything that the CLI prints. Results go to standard output and diagnostics to standard error.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;
use serde_json::json;
use trimsail_base::{Code, Error};
use trimsail_ops::{Context, Progress};

use super::flags::Flags;
use super::signals;

const BAR_STEPS: f64 = 10_000.0;

pub struct Output {
    command: String,
    flags: Flags,
    is_json: bool,
    is_quiet: bool,
    bar: ProgressBar,
}

#[derive(Serialize)]
struct Line<'a, T> {
    #[serde(rename = "@timestamp")]
    timestamp: String,
    #[serde(rename = "@level")]
    level: &'a str,
    #[serde(rename = "@message")]
    message: &'a str,
    #[serde(rename = "@module")]
    module: String,
    r#type: &'a str,
    data: T,
}

impl Output {
    pub fn new(command: &str, flags: Flags, is_json: bool, is_quiet: bool) -> Self {
        let target = if is_json || is_quiet { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        let style = ProgressStyle::with_template("{bar:30.cyan/dim} {prefix}  {eta} left  {wide_msg:.dim}");
        let bar = ProgressBar::with_draw_target(Some(BAR_STEPS as u64), target)
            .with_style(style.expect("the template is valid"));
        let output = Self { command: command.to_owned(), flags, is_json, is_quiet, bar };
        let version = env!("CARGO_PKG_VERSION");
        output.line("info", "version", &format!("trimsail {version}"), json!({ "version": version }));
        output
    }

    pub fn is_json(&self) -> bool {
        self.is_json
    }

    pub fn is_quiet(&self) -> bool {
        self.is_quiet
    }

    /// A library's `message` as a terminal shows it.
    pub fn sentence(&self, message: &str) -> String {
        printable(&self.flags.put_into(message))
    }

    /// A context that drives the progress bar, and that Ctrl-C cancels.
    pub fn context(&self) -> Context {
        let bar = self.bar.clone();
        let listener = move |progress: Progress| {
            bar.set_prefix(format!("{}/{}", progress.done, progress.total));
            bar.set_message(printable(&progress.message));
            bar.set_position((progress.share * BAR_STEPS) as u64);
        };
        let listener = (!self.bar.is_hidden()).then(|| Arc::new(listener) as _);
        Context { cancel: signals::cancel_on_signal(), listener, ..Context::default() }
    }

    /// Something that happened on the way. Only `--json` shows it.
    pub fn event(&self, kind: &str, message: &str, data: impl Serialize) {
        if !self.is_quiet {
            self.line("info", kind, message, data);
        }
    }

    /// What the command is of no use without, such as a link or a key. Even `--quiet` shows it.
    pub fn announce(&self, kind: &str, message: &str, data: impl Serialize) {
        self.line("info", kind, message, data);
        if !self.is_json {
            let _ = writeln!(io::stdout(), "{}", printable(message));
        }
    }

    /// A remark for a person, such as what the program is waiting for.
    pub fn note(&self, message: &str) {
        if !self.is_quiet {
            self.diagnostic("note", AnsiColor::Cyan, message);
        }
    }

    /// With `--json`, warnings are in the report.
    pub fn warn(&self, message: &str) {
        if !self.is_quiet {
            self.diagnostic("warning", AnsiColor::Yellow, message);
        }
    }

    /// A failure of one item, which the report holds too.
    pub fn error(&self, message: &str) {
        self.diagnostic("error", AnsiColor::Red, message);
    }

    /// The failure of the whole command, in the shape that an MCP tool gives it.
    pub fn fail(&self, error: &Error) {
        self.line("error", "error", &error.message, json!({ "success": false, "error": error }));
        self.error(&error.message);
        if error.code == Code::NotConnected {
            self.note("`trimsail login` signs in, and `trimsail login --guest` needs no account");
        }
    }

    /// The result: `report` as JSON, or what `draw` writes followed by `summary`.
    pub fn finish(&self, summary: &str, report: &impl Serialize, draw: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        self.clear_bar();
        self.line("info", &format!("{}.completed", self.command), summary, report);
        if !self.is_json && !self.is_quiet {
            let (mut text, bold) = (BufWriter::new(anstream::stdout().lock()), Style::new().bold());
            // A reader that has gone, such as `head`, is no failure of the work.
            let _ = draw(&mut text).and_then(|()| writeln!(text, "{bold}{}{bold:#}", printable(summary)));
        }
    }

    fn diagnostic(&self, label: &str, colour: AnsiColor, message: &str) {
        if !self.is_json {
            self.clear_bar();
            let style = colour.on_default().bold();
            let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", self.sentence(message));
        }
    }

    fn clear_bar(&self) {
        if self.bar.position() > 0 {
            self.bar.reset();
            self.bar.finish_and_clear();
        }
    }

    fn line(&self, level: &str, kind: &str, message: &str, data: impl Serialize) {
        if self.is_json {
            let timestamp = format!("{:.3}", jiff::Timestamp::now());
            let line =
                Line { timestamp, level, message, module: format!("trimsail.{}", self.command), r#type: kind, data };
            let mut text = BufWriter::with_capacity(1 << 16, io::stdout().lock());
            let mut json = serde_json::Serializer::with_formatter(&mut text, self.flags.json_formatter());
            let _ = line.serialize(&mut json).map(|()| writeln!(text));
        }
    }
}

/// File names and page text can hold control characters, which a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// A size for people, in the decimal units that browsers and file managers use.
pub fn bytes(count: u64) -> String {
    match count {
        0..1_000 => format!("{count} B"),
        1_000..999_950 => format!("{:.1} kB", count as f64 / 1e3),
        999_950..999_950_000 => format!("{:.1} MB", count as f64 / 1e6),
        _ => format!("{:.2} GB", count as f64 / 1e9),
    }
}

/// "1 image", "2 images".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
