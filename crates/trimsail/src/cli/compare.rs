//! The `compare` command.

use std::path::PathBuf;

use clap::Args;
use trimsail_base::Result;
use trimsail_ops::pages::Destination;
use trimsail_ops::pages::compare::{self, Request};

use super::{Exit, Output, policy};

#[derive(Args)]
pub struct Arguments {
    /// The image as it was
    original: PathBuf,
    /// The image that might replace it
    candidate: PathBuf,
}

pub fn run(Arguments { original, candidate }: Arguments, output: &Output) -> Result<Exit> {
    let request = Request { original: original.clone().into(), candidate: candidate.clone().into() };
    let report = compare::run(&request, &Destination::Nowhere, &output.context())?;
    let is_accepted = report.regressions.is_empty();
    let decision = if is_accepted { "ACCEPT" } else { "REJECT" };
    let score = report.ssimulacra2.map(|score| format!(", SSIMULACRA2 {score:.1}")).unwrap_or_default();
    output.finish(&format!("{decision}: {}{score}", policy::change(report.saving.saved_ratio)), &report, |text| {
        policy::draw_files(
            text,
            [(&*original.to_string_lossy(), &report.original), (&*candidate.to_string_lossy(), &report.candidate)],
        )?;
        report.regressions.iter().try_for_each(|regression| writeln!(text, "{regression}"))
    });
    Ok(if is_accepted { Exit::Done } else { Exit::Failed })
}
