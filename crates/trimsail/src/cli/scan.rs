use std::path::PathBuf;

use clap::Args;
use trimsail_base::Result;
use trimsail_image::Target;
use trimsail_ops::images::{self, ScanRequest, ScannedFile, State};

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
    /// Look for outputs of this format
    #[arg(long, default_value = "webp")]
    format: Target,
}

pub fn run(Arguments { path, recursive, output: folder, format }: Arguments, output: &Output) -> Result<Exit> {
    let report = images::scan(&ScanRequest { path, recursive, output: folder, format }, &output.context())?;
    report.warnings.iter().for_each(|warning| output.warn(warning));
    for file in &report.files {
        if let Some(error) = &file.error {
            output.warn(&format!("{}: {error}", file.path));
        }
    }
    let summary =
        format!("{}, {}; {} to convert", counted(report.total, "image"), bytes(report.total_size), report.to_convert);
    let columns = [("Image", Left), ("Format", Left), ("Pixels", Right), ("Size", Right), ("State", Left)];
    output.finish(&summary, &report, |text| table::draw(text, columns, report.files.iter().map(row)));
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
