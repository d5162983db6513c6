//! The command line's description of itself, for shells and for `man`.

use std::fs;
use std::path::PathBuf;

use clap::{Args, Command, ValueHint};
use clap_complete::Shell;
use serde_json::json;
use trimsail_base::{Error, Result};

use super::{Exit, Output};

#[derive(Args)]
pub struct CompletionsArguments {
    /// The shell that will load the script
    shell: Shell,
}

#[derive(Args)]
pub struct ManArguments {
    /// The folder to write to, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
}

pub fn completions(arguments: &CompletionsArguments, mut program: Command, output: &Output) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut program, "trimsail", &mut script);
    // The summary follows the script, so it has to be a comment.
    let summary = format!("# trimsail {}, for {}", env!("CARGO_PKG_VERSION"), arguments.shell);
    output.finish(&summary, &json!({ "script": String::from_utf8_lossy(&script) }), |text| text.write_all(&script));
    Exit::Done
}

pub fn man(ManArguments { folder }: &ManArguments, program: Command, output: &Output) -> Result<Exit> {
    fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(program, folder))
        .map_err(|cause| Error::io("write in", folder, &cause))?;
    let folder = folder.display().to_string();
    output.finish(&format!("Wrote the manual pages to {folder}"), &json!({ "folder": folder }), |_| Ok(()));
    Ok(Exit::Done)
}
