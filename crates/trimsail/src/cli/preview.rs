//! The `preview` command.

use std::path::PathBuf;

use clap::Args;
use trimsail_base::Result;
use trimsail_ops::wordpress::Preview;

use super::{Exit, Output};

#[derive(Args)]
pub struct Arguments {
    /// A theme made by `trimsail theme`
    #[arg(value_name = "FILE.zip")]
    path: PathBuf,
}

pub fn run(arguments: Arguments, output: &Output) -> Result<Exit> {
    let context = output.context();
    let preview = Preview::of_file(&arguments.path, &context)?;
    output.finish(&preview.report.preview_url, &preview.report, |_| Ok(()));
    output.note("open the link in a browser on this machine; it works for ten minutes, or until Ctrl-C");
    preview.wait(&context.cancel);
    Ok(Exit::Done)
}
