//! The `repo` command.

use std::io::{self, Write};
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use clap::Args;
use trimsail_base::Result;
use trimsail_ops::repo::{self, Action, ImageReport, Report, Request};

use super::output::{bytes, counted, printable};
use super::table::{self, Left, Right, first_rows};
use super::{Exit, NO_TIME_LIMIT, Output};

/// GitHub takes a job's summary of up to 1 MiB.
const MARKDOWN_ROWS: usize = 300;

#[derive(Args)]
pub struct Arguments {
    /// A git repository, or the folder of one that may change
    #[arg(value_name = "DIR", default_value = ".")]
    path: PathBuf,
    /// Apply the plan. Without this, nothing changes
    #[arg(long)]
    write: bool,
    /// Exit with 1 if more than this many bytes could be saved [default: 0]
    #[arg(long, value_name = "BYTES", num_args = 0..=1, default_missing_value = "0", conflicts_with = "write")]
    check: Option<u64>,
    /// Never rename these images, such as those that other sites link to; may be repeated
    #[arg(long, value_name = "GLOB")]
    keep_name: Vec<String>,
    /// Leave these files and folders alone; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Print the tables as Markdown, for a pull request or a job's summary
    #[arg(long)]
    markdown: bool,
}

pub fn run(arguments: Arguments, output: &Output) -> Result<Exit> {
    let Arguments { path, write, check, keep_name, exclude, markdown } = arguments;
    let report = repo::run(&Request { path, write, keep_name, exclude }, NO_TIME_LIMIT, &output.context())?;
    report.warnings.iter().for_each(|warning| output.warn(warning));
    output.finish(&summary(&report), &report, |text| {
        if markdown { draw_markdown(&report, text) } else { draw(&report, text) }
    });

    let possible = report.saved_bytes + report.uncommitted_saving;
    if let Some(allowed) = check.filter(|&allowed| possible > allowed) {
        output.error(&format!("{possible} bytes could be saved, and --check allows {allowed}; run again with --write"));
        return Ok(Exit::Failed);
    }
    Ok(Exit::Done)
}

fn summary(report: &Report) -> String {
    let Report { converted, recompressed, .. } = *report;
    let mut sentences = vec![if converted + recompressed == 0 {
        "Nothing to do.".to_owned()
    } else {
        let (saving, next) = if report.written { ("Saved", "") } else { ("Would save", " --write applies this.") };
        let (saved, before, after) = (bytes(report.saved_bytes), bytes(report.bytes_before), bytes(report.bytes_after));
        let (converted, edited) = (counted(converted, "image"), counted(report.edits.len(), "file"));
        format!(
            "{saving} {saved} ({before} to {after}): {converted} to WebP, {recompressed} recompressed, {edited} edited.{next}"
        )
    }];
    if report.uncommitted_saving > 0 {
        sentences.push(format!("Images that git does not hold yet could save {}.", bytes(report.uncommitted_saving)));
    }
    if !report.unnamed.is_empty() {
        sentences.push(format!(
            "Nothing names {} of {}.",
            counted(report.unnamed.len(), "image"),
            bytes(report.unnamed_bytes)
        ));
    }
    sentences.join(" ")
}

fn plan(image: &ImageReport) -> String {
    let action = match image.action {
        Action::Convert => "to WebP",
        Action::Recompress => "recompress",
        Action::Leave => "leave",
    };
    image.message.as_ref().map_or_else(|| action.to_owned(), |message| format!("{action}: {message}"))
}

fn named_by(image: &ImageReport) -> String {
    let first = image.named_by.first().cloned().unwrap_or_default();
    if image.mentions > 1 { format!("{first} and {} more", image.mentions - 1) } else { first }
}

fn row(image: &ImageReport) -> [String; 5] {
    let after = if image.action == Action::Leave { String::new() } else { bytes(image.new_bytes) };
    [image.path.clone(), bytes(image.bytes), after, named_by(image), plan(image)]
}

fn draw(report: &Report, text: &mut dyn Write) -> io::Result<()> {
    for file in &report.edits {
        let (path, bold) = (printable(&file.path), Style::new().bold());
        writeln!(text, "{bold}--- a/{path}\n+++ b/{path}{bold:#}")?;
        for line in file.diff.lines() {
            let colour = match line.as_bytes().first() {
                Some(b'-') => AnsiColor::Red,
                Some(b'+') => AnsiColor::Green,
                _ => AnsiColor::Cyan,
            };
            let (style, cells) = (colour.on_default(), line.split('\t').map(printable).collect::<Vec<_>>());
            writeln!(text, "{style}{}{style:#}", cells.join("\t"))?;
        }
    }
    if !report.edits.is_empty() {
        writeln!(text)?;
    }
    // Every change is shown, since this is what the user agrees to.
    let (changed, left) = report.images.split_at(report.images.partition_point(|image| image.action != Action::Leave));
    let rows = changed.iter().map(row).chain(first_rows(left.iter().map(row)));
    table::draw(text, [("Image", Left), ("Size", Right), ("After", Right), ("Named by", Left), ("Plan", Left)], rows)?;
    let rows = report.unnamed.iter().map(|image| [image.path.clone(), bytes(image.bytes)]);
    table::draw(text, [("Named by nothing, and left as it is", Left), ("Size", Right)], first_rows(rows))
}

fn draw_markdown(report: &Report, text: &mut dyn Write) -> io::Result<()> {
    let titles = "| Image | Size | After | Named by | Plan |\n| --- | ---: | ---: | --- | --- |";
    markdown_table(text, titles, report.images.iter().map(row))?;
    let rows = report.unnamed.iter().map(|image| [image.path.clone(), bytes(image.bytes)]);
    markdown_table(text, "| Named by nothing | Size |\n| --- | ---: |", rows)
}

fn markdown_table<const COLUMNS: usize>(
    text: &mut dyn Write,
    titles: &str,
    rows: impl ExactSizeIterator<Item = [String; COLUMNS]>,
) -> io::Result<()> {
    let count = rows.len();
    if count == 0 {
        return Ok(());
    }
    writeln!(text, "{titles}")?;
    for row in rows.take(MARKDOWN_ROWS) {
        writeln!(text, "| {} |", row.map(|cell| escaped(&cell)).join(" | "))?;
    }
    if count > MARKDOWN_ROWS {
        writeln!(text, "| and {} more |", count - MARKDOWN_ROWS)?;
    }
    writeln!(text)
}

/// A file's name stays text in a cell, whatever is in it.
fn escaped(cell: &str) -> String {
    let mut text = String::new();
    for letter in printable(cell).chars() {
        if "\\`*_[]<>|&~$!#@".contains(letter) {
            text.push('\\');
        }
        text.push(letter);
    }
    text
}
