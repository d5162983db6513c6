//! The `theme` command.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use trimsail_base::Result;
use trimsail_ops::wordpress::{self, Capture, CaptureOptions, PageReport, Reason, ThemeReport, ThemeRequest};

use super::output::{bytes, counted, printable};
use super::table::{self, Left, Right};
use super::{Exit, Output};

/// More rows than this are in the `--json` report.
const MAX_ROWS: usize = 20;
const MAX_NAMES: usize = 5;

#[derive(Args)]
pub struct Arguments {
    /// A built site: its folder, the project that holds its build, or a zip of either
    path: PathBuf,
    /// Where to write the theme [default: NAME.zip]
    #[arg(long, short, value_name = "FILE.zip")]
    output: Option<PathBuf>,
    /// The theme's name. Keep it the same to update an installed theme [default: the project folder's]
    #[arg(long)]
    name: Option<String>,
    /// The folder with index.html, inside PATH [default: PATH, dist, build, out, public, _site or .output/public]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Leave out files larger than this
    #[arg(long, value_name = "MB")]
    max_asset_size: Option<f64>,
    /// Capture the pages in Chromium: auto does where JavaScript plainly draws or hydrates the site
    #[arg(long, value_name = "auto|always|never", default_value = "auto")]
    capture: Capture,
    /// While capturing, let Chromium reach nothing but the site itself
    #[arg(long)]
    offline: bool,
    /// Replace the output even if it is not this project's last zip
    #[arg(long)]
    overwrite: bool,
    /// List what would go in and what would stay out, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(arguments: Arguments, output: &Output) -> Result<Exit> {
    let Arguments { path, output: zip, name, root, max_asset_size: max_asset_size_mb, overwrite, dry_run, .. } =
        arguments;
    let capture = CaptureOptions { mode: arguments.capture, offline: arguments.offline };
    let request = ThemeRequest { path, output: zip, name, root, max_asset_size_mb, capture, overwrite, dry_run };
    let report = wordpress::theme(&request, &output.context())?;
    let warnings = &report.theme.warnings;
    warnings.iter().take(MAX_ROWS).for_each(|warning| output.warn(&warning.message));
    if warnings.len() > MAX_ROWS {
        output.warn(&format!("and {} more; --json lists them", warnings.len() - MAX_ROWS));
    }
    let summary = format!(
        "{} {} ({}): the theme \"{}\", with {} and {}",
        if dry_run { "Would write" } else { "Wrote" },
        report.output,
        bytes(report.zip_size),
        report.theme.name,
        counted(report.theme.pages.len(), "page"),
        counted(report.theme.files.len(), "file")
    );
    output.finish(&summary, &report, |text| draw(text, &report));
    Ok(Exit::Done)
}

fn draw(text: &mut dyn Write, report: &ThemeReport) -> io::Result<()> {
    let ThemeReport { theme, dry_run, .. } = report;
    let rows = if *dry_run { usize::MAX } else { MAX_ROWS };
    let columns =
        [("Page", Left), ("Address", Left), ("Core blocks", Right), ("Theme blocks", Right), ("HTML blocks", Right)];
    table::draw(text, columns, theme.pages.iter().take(rows).map(page_row))?;
    if *dry_run {
        table::draw(text, [("File", Left)], theme.files.iter().map(|path| [path.clone()]))?;
    }
    let is_notable = |reason| *dry_run || !matches!(reason, Reason::Development | Reason::Gitignored);
    let left_out = theme.left_out.iter().filter(|entry| is_notable(entry.reason)).take(rows);
    table::draw(
        text,
        [("Left out", Left), ("Because", Left)],
        left_out.map(|entry| [entry.path.clone(), entry.reason.describe().to_owned()]),
    )?;
    draw_structure(text, report)?;
    if let Some(origin) = &theme.origin {
        writeln!(text, "Own address: {} (links under it are now local)", printable(origin))?;
    }
    if !theme.root.is_empty() {
        writeln!(text, "Site: {}", printable(&theme.root))?;
    }
    if !theme.images.is_empty() {
        let (before, after) = theme
            .images
            .iter()
            .fold((0, 0), |(before, after), image| (before + image.original_size, after + image.new_size));
        writeln!(
            text,
            "{}: {} to {}",
            counted(theme.images.len(), "image"),
            bytes(before as u64),
            bytes(after as u64)
        )?;
    }
    Ok(())
}

fn draw_structure(text: &mut dyn Write, report: &ThemeReport) -> io::Result<()> {
    let site = &report.theme.structure;
    let parts: Vec<_> =
        site.parts.iter().map(|part| format!("{} ({})", part.name, counted(part.pages, "page"))).collect();
    for (label, names) in [
        ("Template parts", &parts[..]),
        ("Menus", &site.menus),
        ("Posts", &site.posts),
        ("Drafts", &site.drafts),
        ("New posts appear on", &site.listings),
        ("Forms that WordPress receives", &site.forms),
        ("New pages look like", std::slice::from_ref(&site.model)),
        ("Patterns", &site.patterns),
        ("Fonts", &site.fonts),
    ] {
        let (shown, rest) = names.split_at(names.len().min(MAX_NAMES));
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        if !shown.is_empty() {
            writeln!(text, "{label}: {}{more}", printable(&shown.join(", ")))?;
        }
    }
    Ok(())
}

fn page_row(page: &PageReport) -> [String; 5] {
    let [core, theme, html] = [page.blocks.core, page.blocks.theme, page.blocks.html].map(|count| count.to_string());
    [page.source.clone(), page.permalink.clone(), core, theme, html]
}
