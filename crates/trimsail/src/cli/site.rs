//! The `site` command.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use trimsail_base::Result;
use trimsail_ops::pages::audit::Mode;
use trimsail_ops::site::{self, DEFAULT_QUALITY, Format, Report, Request, Setup, Weight};

use super::audit::{modes, warn_of_first};
use super::output::{bytes, counted, printable};
use super::table::{self, Left, Right, SHOWN, first_rows};
use super::{Exit, NO_TIME_LIMIT, Output, reach, report};

#[derive(Args)]
pub struct Arguments {
    /// A built site's folder. It is never changed
    #[arg(value_name = "DIR")]
    path: PathBuf,
    /// The folder for the copy: a new or empty one, or the output of an earlier run
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
    /// Where the site is served, if not at the root: /docs/, or a whole URL if its pages use that
    #[arg(long, value_name = "PATH-or-URL")]
    base: Option<String>,
    /// Measure the pages in Chromium, or only swap files for others of the same dimensions [default: browser, if there is one]
    #[arg(long, value_parser = modes())]
    mode: Option<Mode>,
    /// avif is offered in a <picture> where the page is seen to hold still, with WebP everywhere else
    #[arg(long, default_value = "webp", value_parser = formats())]
    format: Format,
    /// The WebP quality of photos, 1 to 100 as in sharp
    #[arg(long, value_name = "N", default_value_t = DEFAULT_QUALITY)]
    quality: u8,
    /// Publish these files or folders although they look private; may be repeated
    #[arg(long, value_name = "GLOB")]
    keep: Vec<String>,
    /// Write a report of each page and image, before and after
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Keep measurements and encodings here, for CI to save [default: in the state directory]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    #[command(flatten)]
    reach: reach::Arguments,
}

fn formats() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(["webp", "avif"]).map(|name| if name == "avif" { Format::Avif } else { Format::Webp })
}

pub fn run(arguments: Arguments, output: &Output) -> Result<Exit> {
    let Arguments { path, output: folder, base, mode, format, quality, keep, html, cache, reach } = arguments;
    html.as_deref().map(report::check_replaceable).transpose()?;
    let setup = Setup { guard: reach.into_guard(), time_limit: NO_TIME_LIMIT, cache, wants_thumbnails: html.is_some() };
    let site =
        site::run(&Request { path, output: folder, base, mode, format, quality, keep }, &setup, &output.context())?;
    if let Some(path) = &html {
        report::save_site(&site, path)?;
    }
    warn_of_first(site.warnings.iter().cloned(), output);
    if !site.limitations.is_empty() {
        output.note(&format!("a browser would add: {}", site.limitations.join("; ")));
    }
    output.finish(&summary(&site), &site, |text| draw(&site, text));
    Ok(Exit::Done)
}

fn summary(site: &Report) -> String {
    let change = |Weight { before, after }| format!("{} to {}", bytes(before), bytes(after));
    let weights = match site.mode {
        Mode::Browser => format!("{} on a phone, {} on a desktop", change(site.phone), change(site.desktop)),
        Mode::Static => change(site.desktop),
    };
    let (pages, images) = (counted(site.total, "page"), counted(site.files.len(), "image"));
    format!("{} of {pages} and {images} optimised in {}: {weights}", site.rewritten, site.output)
}

fn draw(site: &Report, text: &mut dyn Write) -> io::Result<()> {
    let columns =
        [("Page", Left), ("Images", Right), ("Phone", Right), ("After", Right), ("Desktop", Right), ("After", Right)];
    let pages: Vec<_> = site.pages.iter().filter(|page| page.images > 0).collect();
    let rows = pages.iter().map(|page| {
        let [phone, desktop] = [page.phone, page.desktop];
        [
            page.page.clone(),
            page.images.to_string(),
            bytes(phone.before),
            bytes(phone.after),
            bytes(desktop.before),
            bytes(desktop.after),
        ]
    });
    table::draw(text, columns, first_rows(rows))?;
    let rows = site.left_alone.iter().map(|image| [image.src.clone(), image.message.clone()]);
    table::draw(text, [("Left alone", Left), ("Because", Left)], first_rows(rows))?;
    let rows = site.left_out.iter().map(|file| [file.path.clone(), file.message.to_owned()]);
    table::draw(text, [("Not copied (--keep copies it)", Left), ("Because", Left)], first_rows(rows))?;
    if !site.locations_removed.is_empty() {
        writeln!(text, "Locations were removed from {}.\n", counted(site.locations_removed.len(), "file"))?;
    }

    let commands: Vec<_> = site.left_alone.iter().filter_map(|image| image.command.as_ref()).take(SHOWN).collect();
    if !commands.is_empty() {
        writeln!(text, "These make lighter files for the scripts to name:")?;
        commands.iter().try_for_each(|command| writeln!(text, "  {}", printable(command)))?;
        writeln!(text)?;
    }
    Ok(())
}
