//! The `audit` command.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use trimsail_base::atomic::Existing;
use trimsail_base::{Code, Error, Result};
use trimsail_ops::pages::audit::{
    self, Analysis, AnalyzeRequest, AskedMode, Budget, BudgetVerdict, FileSummary, Mode, Request, Setup, shell_word,
};
use trimsail_ops::pages::{Destination, Severity};
use trimsail_web::{AllowedHost, Url};

use super::output::{bytes, counted, printable};
use super::table::{self, Left, Right, SHOWN, first_rows};
use super::{Exit, Output, reach, report};

/// Where the printed command saves the files, unless this run was given a folder.
const SUGGESTED_FOLDER: &str = "fixed-images";
const SECONDS_FOR_A_URL: u32 = 120;
const SECONDS_FOR_A_PATH: u32 = 3600;

#[derive(Args)]
pub struct Arguments {
    /// A page's URL, a built site's folder, or one HTML file
    #[arg(value_name = "URL-or-PATH")]
    target: PathBuf,
    /// Read only the HTML, or measure the page in Chromium too [default: browser, if there is one]
    #[arg(long, value_parser = modes())]
    mode: Option<Mode>,
    /// Where a built site is served, if not at the root, such as /docs/
    #[arg(long, value_name = "PATH")]
    base: Option<String>,
    /// Save the replacements in this folder, laid out like the site, and print their markup
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Write a report with thumbnails and the markup to paste
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Exit with status 1 if a page's images weigh more than N thousand bytes
    #[arg(long, value_name = "N")]
    budget_kb: Option<u32>,
    /// Stop after this long, and report what is known [default: 120 for a URL, 3600 for a path]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    time_limit: Option<u32>,
    #[command(flatten)]
    reach: reach::Arguments,
}

pub fn modes() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(["static", "browser"])
        .map(|name| if name == "static" { Mode::Static } else { Mode::Browser })
}

pub fn warn_of_first(warnings: impl ExactSizeIterator<Item = String>, output: &Output) {
    let rest = warnings.len().saturating_sub(SHOWN);
    warnings.take(SHOWN).for_each(|warning| output.warn(&warning));
    if rest > 0 {
        output.warn(&format!("and {rest} more, which --json lists"));
    }
}

pub fn run(arguments: Arguments, output: &Output) -> Result<Exit> {
    let Arguments { target, mode, base, output: folder, html, budget_kb, time_limit, reach } = arguments;
    html.as_deref().map(report::check_replaceable).transpose()?;
    let url = as_url(&target)?;
    let seconds = time_limit.unwrap_or(if url.is_some() { SECONDS_FOR_A_URL } else { SECONDS_FOR_A_PATH });
    let setup = Setup {
        // Whoever types a URL means that server, even on this machine.
        guard: reach.clone().into_guard().allowing(url.as_ref().and_then(AllowedHost::of)),
        time_limit: Duration::from_secs(seconds.into()),
        destination: folder
            .as_deref()
            .map_or(Destination::Nowhere, |folder| Destination::Folder { folder, existing: Existing::Keep }),
        wants_thumbnails: html.is_some(),
    };
    let page = Request {
        path: url.is_none().then(|| target.clone()),
        url: url.clone().map(String::from),
        base: base.clone(),
        mode: mode.map_or(AskedMode::Auto, AskedMode::from),
    };
    let audit = audit::analyze(&AnalyzeRequest { page, budget_kb }, &setup, &output.context())?;
    let command = saving_command(&target, url.as_ref(), audit.mode, base.as_deref(), folder.as_deref(), &reach);
    if let Some(path) = &html {
        report::save_audit(&audit, &command, path)?;
    }

    audit.warnings.iter().for_each(|warning| output.warn(warning));
    warn_of_first(audit.cut.iter().map(|cut| format!("{}: {}", cut.src, cut.message)), output);
    if audit.mode == Mode::Static {
        output
            .note("static mode knows no rendered sizes, LCP, CSS backgrounds or scripted images; --mode browser does");
    }
    output.finish(&summary(&audit), &audit, |text| draw(&audit, &command, folder.is_some(), text));
    if let Some(budget) = &audit.budget {
        explain(budget, &audit, output);
    }
    let failed_to_save = audit.cut.iter().any(|cut| cut.code == Code::IoError);
    Ok(match audit.budget.map(|budget| budget.verdict) {
        Some(BudgetVerdict::Over) => Exit::Failed,
        Some(BudgetVerdict::Unconfirmed) => Exit::SomeFailed,
        _ if !audit.complete || failed_to_save => Exit::SomeFailed,
        _ => Exit::Done,
    })
}

fn explain(budget: &Budget, audit: &Analysis, output: &Output) {
    for page in audit.pages.iter().filter(|page| page.image_bytes > budget.limit_bytes) {
        let (weight, limit) = (bytes(page.image_bytes), bytes(budget.limit_bytes));
        output.error(&format!("the images of {} weigh {weight}, over the budget of {limit}", page.url));
    }
    if budget.verdict == BudgetVerdict::Unconfirmed {
        output.error("the budget cannot be confirmed while an image is broken or could not be weighed");
    }
}

/// The command that saves the files which this audit's markup names. It runs from any folder.
fn saving_command(
    target: &Path,
    url: Option<&Url>,
    mode: Mode,
    base: Option<&str>,
    folder: Option<&Path>,
    reach: &reach::Arguments,
) -> String {
    let absolute = |path: &Path| std::path::absolute(path).unwrap_or(path.to_owned()).to_string_lossy().into_owned();
    let target = url.map_or_else(|| absolute(target), Url::to_string);
    let mode = if mode == Mode::Static { "static" } else { "browser" };
    let mut words = vec![format!("trimsail audit {} --mode {mode}", shell_word(&target))];
    words.extend(base.map(|base| format!("--base {}", shell_word(base))));
    words.extend(reach.words());
    words.push(format!("--output {}", folder.map_or(SUGGESTED_FOLDER.to_owned(), |it| shell_word(&absolute(it)))));
    words.join(" ")
}

fn as_url(target: &Path) -> Result<Option<Url>> {
    let Some(text) = target.to_str().filter(|_| !target.exists()) else { return Ok(None) };
    if text.contains("://") {
        return text
            .parse()
            .map(Some)
            .map_err(|cause| Error::invalid_argument(format!("{text} is not a valid URL: {cause}")));
    }
    let message = format!("{text} does not exist; check the path, or start it with https:// or http:// if it is a URL");
    Err(Error::new(Code::InputNotFound, message).with_path(target))
}

fn summary(audit: &Analysis) -> String {
    let (now, then) =
        audit.pages.iter().fold((0, 0), |(now, then), page| (now + page.image_bytes, then + page.image_bytes_after));
    let (files, pages, findings) =
        (counted(audit.total, "image"), counted(audit.pages.len(), "page"), counted(audit.findings.len(), "finding"));
    let saving = if then < now { format!(", or {} with the markup in place", bytes(then)) } else { String::new() };
    let verdict = match audit.budget.as_ref().map_or(0, |budget| budget.pages_over) {
        0 => String::new(),
        over => format!("; {} over the budget", counted(over, "page")),
    };
    format!("{files} on {pages}, {findings}: {}{saving}{verdict}", bytes(now))
}

fn draw(audit: &Analysis, command: &str, with_markup: bool, text: &mut dyn Write) -> io::Result<()> {
    if !with_markup && audit.fixes.iter().any(|fix| !fix.files.is_empty()) {
        writeln!(text, "This saves the replacements and prints their markup:\n  {}\n", printable(command))?;
    }
    let faulty: Vec<_> = audit.files.iter().filter(|file| !file.rules.is_empty()).collect();
    let columns = [("Image", Left), ("Size", Right), ("Saves", Right), ("Findings", Left)];
    table::draw(text, columns, first_rows(faulty.iter().map(|file| row(file))))?;

    // A saving speaks for itself in the table. Other serious findings need their words.
    let serious =
        audit.findings.iter().filter(|found| found.severity == Severity::High && found.saving_bytes.is_none());
    for found in serious.take(SHOWN) {
        writeln!(text, "{}\n", printable(&format!("{} {}: {}", found.src, found.message, found.fix)))?;
    }
    let fixes = if with_markup { &audit.fixes[..] } else { &[] };
    for fix in fixes {
        let place = fix.file.as_ref().zip(fix.line).map_or(fix.src.clone(), |(file, line)| format!("{file}:{line}"));
        let old = fix.replaces.as_ref().map(|old| format!(", in place of {old}")).unwrap_or_default();
        writeln!(text, "{}", printable(&(place + &old)))?;
        let file_alone = fix.files.last().map(|file| &file.name);
        fix.markup
            .as_ref()
            .or(file_alone)
            .into_iter()
            .chain(&fix.preload)
            .try_for_each(|line| writeln!(text, "  {}", printable(line)))?;
        writeln!(text)?;
    }
    if audit.pages.len() < 2 {
        return Ok(());
    }
    let mut pages: Vec<_> = audit.pages.iter().collect();
    pages.sort_by_key(|page| std::cmp::Reverse(page.image_bytes));
    let rows = pages.iter().take(SHOWN).map(|page| {
        [page.url.clone(), page.images.to_string(), bytes(page.image_bytes), bytes(page.image_bytes_after)]
    });
    table::draw(text, [("Heaviest pages", Left), ("Images", Right), ("Size", Right), ("After", Right)], rows)
}

fn row(file: &FileSummary) -> [String; 4] {
    const LONGEST: usize = 56;
    // The end of a URL is the part that tells images apart.
    let src = match file.src.char_indices().nth_back(LONGEST) {
        Some((at, _)) => format!("…{}", &file.src[at..]),
        None => file.src.clone(),
    };
    let rules: Vec<_> = file
        .rules
        .iter()
        .filter_map(|rule| Some(serde_json::to_value(rule).ok()?.as_str()?.replace('_', " ")))
        .collect();
    [src, file.bytes.map(bytes).unwrap_or_default(), file.saving_bytes.map(bytes).unwrap_or_default(), rules.join(", ")]
}
