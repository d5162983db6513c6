//! The `optimize` command.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use trimsail_base::Result;
use trimsail_ops::pages::optimize::{self, Request};

use super::{Exit, Output, policy};

#[derive(Args)]
pub struct Arguments {
    /// Write this file, in the format of its extension, or into this folder [default: beside the source]
    #[arg(long, short, value_name = "FILE-or-DIR")]
    output: Option<PathBuf>,
    /// Shrink the image to N pixels wide
    #[arg(long, value_name = "N")]
    width: Option<NonZero<u32>>,
    /// Shrink the image to N pixels high
    #[arg(long, value_name = "N")]
    height: Option<NonZero<u32>>,
    #[command(flatten)]
    shared: policy::Arguments,
}

pub fn run(Arguments { output: path, width, height, shared }: Arguments, output: &Output) -> Result<Exit> {
    let request = Request { image: shared.file.clone().into(), policy: shared.policy(), width, height, output: path };
    let verdict =
        optimize::run(&request, &shared.destination(), &output.context()).map_err(policy::suggest_overwrite)?;
    verdict.warnings.iter().for_each(|warning| output.warn(warning));
    let summary = match verdict.accepted() {
        Some(_) => format!("ACCEPT: {}", policy::change(verdict.saving.saved_ratio)),
        None => "REJECT: nothing was written".to_owned(),
    };
    output.finish(&summary, &verdict, |text| policy::draw_verdicts(text, &shared.file, &[&verdict]));
    Ok(policy::exit(&[&verdict]))
}
