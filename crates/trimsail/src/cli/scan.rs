//! The `scan` command.

use std::path::PathBuf;

use clap::Args;
use trimsail_base::Result;
use trimsail_ops::images::{self, OutputFormats, ScanRequest, ScannedFile, State};

use super::output::{bytes, counted};
use super::table::{self, Left, Right};
use super::{Exit, Output};

#[derive(Args)]
pub struct Arguments {
    /// An image file, or a folder of images
    path: PathBuf,
    /// Also list the images in subfolders
    #[arg(long, short)]
    recursive: bool,
    /// Look for the outputs in this folder [default: beside each source]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Look for outputs of this format, or of a list such as avif,webp [default: webp]
    #[arg(long)]
    format: Option<OutputFormats>,
    /// Look for outputs of these widths
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    widths: Vec<u32>,
    /// Also list what .gitignore files inside the folder match
    #[arg(long)]
    no_ignore: bool,
}

pub fn run(arguments: Arguments, output: &Output) -> Result<Exit> {
    let Arguments { path, recursive, output: folder, format, widths, no_ignore } = arguments;
    let request = ScanRequest { path, recursive, output: folder, format, widths, no_ignore };
    let report = images::scan(&request, &output.context())?;
    report.warnings.iter().for_each(|warning| output.warn(warning));
    for file in &report.files {
        if let Some(error) = &file.error {
            output.warn(&format!("{}: {error}", file.path));
        }
    }
    let mut summary =
        format!("{}, {}; {} to convert", counted(report.total, "image"), bytes(report.total_size), report.to_convert);
    if !report.orphans.is_empty() {
        summary += &format!("; {} whose source is gone", counted(report.orphans.len(), "output"));
    }
    let columns = [("Image", Left), ("Format", Left), ("Pixels", Right), ("Size", Right), ("State", Left)];
    output.finish(&summary, &report, |text| {
        table::draw(text, columns, report.files.iter().map(row))?;
        table::draw(text, [("Output whose source is gone", Left)], report.orphans.iter().map(|path| [path.clone()]))
    });
    Ok(Exit::Done)
}

fn row(file: &ScannedFile) -> [String; 5] {
    let state = match file.state {
        _ if file.error.is_some() => "cannot convert",
        State::Pending => "pending",
        State::Current => "current",
        State::Stale => "stale",
        State::Exists => "exists",
        State::NotSmaller => "not smaller",
    };
    let pixels = file.width.zip(file.height).map(|(width, height)| format!("{width}x{height}"));
    let format = file.format.map(|format| format.to_string());
    [file.path.clone(), format.unwrap_or_default(), pixels.unwrap_or_default(), bytes(file.size), state.to_owned()]
}
