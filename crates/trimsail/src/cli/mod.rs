//! The command line: one file for each command.

// The doc comments here are the text of `--help`, which is not Markdown.
#![allow(rustdoc::broken_intra_doc_links, rustdoc::invalid_html_tags)]

mod access;
mod audit;
mod compare;
mod convert;
mod converted;
mod exit;
mod flags;
#[cfg(feature = "hub")]
mod hub;
mod jobs;
mod manual;
mod mcp;
mod optimize;
mod output;
mod policy;
mod preview;
mod quota;
mod reach;
mod repo;
mod report;
mod scan;
mod signals;
mod site;
mod status;
mod table;
mod theme;
mod variants;
mod watch;
mod wildcards;

use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use trimsail_base::Result;

use self::exit::Exit;
use self::flags::Flags;
use self::output::Output;

/// At a terminal the user decides when a run has taken too long.
const NO_TIME_LIMIT: Duration = Duration::from_hours(365 * 24);

/// Gets a website ready to ship.
#[derive(Parser)]
#[command(version, max_term_width = 110)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object a line; the last holds the report
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    /// Print nothing but errors
    #[arg(long, short, global = true, display_order = 100)]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Convert images and folders of images
    Convert(convert::Arguments),
    /// Convert now, and again on every change
    Watch(convert::Arguments),
    /// List the images that convert would work on
    Scan(scan::Arguments),
    /// Make one verified replacement for an image
    Optimize(optimize::Arguments),
    /// Make several widths of an image, and their srcset
    Variants(variants::Arguments),
    /// Compare two versions of an image: bytes, score and regressions
    Compare(compare::Arguments),
    /// Show what a page's images cost, and how to fix them
    Audit(audit::Arguments),
    /// Write a copy of a built site whose pages load lighter images
    Site(site::Arguments),
    /// Make a repository's images lighter, and change the code that names them
    Repo(repo::Arguments),
    /// Turn a built site into a WordPress theme
    Theme(theme::Arguments),
    /// Open a theme in WordPress Playground
    Preview(preview::Arguments),
    /// List the theme jobs that agents started, or save the result of one
    Jobs(jobs::Arguments),
    /// Show how many theme conversions are left
    Quota,
    /// Show the plan and the limits in force
    Status,
    /// Activate a licence, or save an API key
    Auth(access::AuthArguments),
    /// Sign in to a hub through the browser
    Login(access::LoginArguments),
    /// Forget the hub, its keys and its licence, and work on this machine alone
    Logout,
    /// Serve the tools to a coding agent over MCP
    Mcp(mcp::Arguments),
    /// Run a hub: trimsail as a service, with accounts, plans and theme jobs
    #[cfg(feature = "hub")]
    Hub(hub::Arguments),
    /// Print the script that completes trimsail's commands in a shell
    Completions(manual::CompletionsArguments),
    /// Write the manual pages to a folder
    Man(manual::ManArguments),
}

pub fn run() -> ExitCode {
    let mut command = Arguments::command();
    let matches = command.get_matches_mut();
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|cause| cause.exit());
    // An MCP server's standard output belongs to the protocol.
    let is_json = arguments.json && !matches!(arguments.command, Command::Mcp(_));
    let name = matches.subcommand_name().unwrap_or_default();
    let flags = command.find_subcommand(name).map(Flags::of).unwrap_or_default();
    let output = Output::new(name, flags, is_json, arguments.quiet);
    let exit = dispatch(arguments.command, &output).unwrap_or_else(|error| {
        output.fail(&error);
        Exit::from(&error)
    });
    signals::received().unwrap_or(exit).into()
}

fn dispatch(command: Command, output: &Output) -> Result<Exit> {
    match command {
        Command::Convert(arguments) => convert::run(arguments, output),
        Command::Watch(arguments) => watch::run(arguments, output),
        Command::Scan(arguments) => scan::run(arguments, output),
        Command::Theme(arguments) => theme::run(arguments, output),
        Command::Preview(arguments) => preview::run(arguments, output),
        Command::Jobs(arguments) => jobs::run(arguments, output),
        Command::Quota => quota::run(output),
        Command::Optimize(arguments) => optimize::run(arguments, output),
        Command::Variants(arguments) => variants::run(arguments, output),
        Command::Compare(arguments) => compare::run(arguments, output),
        Command::Audit(arguments) => audit::run(arguments, output),
        Command::Site(arguments) => site::run(arguments, output),
        Command::Repo(arguments) => repo::run(arguments, output),
        Command::Status => status::run(output),
        Command::Auth(arguments) => access::auth(arguments, output),
        Command::Login(arguments) => access::login(arguments, output),
        Command::Logout => access::logout(output),
        #[cfg(feature = "hub")]
        Command::Hub(arguments) => hub::run(arguments, output),
        Command::Mcp(arguments) => mcp::run(arguments, output),
        Command::Completions(arguments) => Ok(manual::completions(&arguments, Arguments::command(), output)),
        Command::Man(arguments) => manual::man(&arguments, Arguments::command(), output),
    }
}
