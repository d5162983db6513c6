use std::path::PathBuf;

use clap::Args;
use trimsail_base::{Result, Roots};

use super::Exit;
use crate::mcp::{self, Server};

#[derive(Args)]
pub struct Arguments {
    /// Keep all reads and writes inside this folder; may be repeated
    #[arg(long, value_name = "DIR")]
    root: Vec<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let tools = [mcp::images::tools()].into_iter().flatten().collect();
    mcp::serve_stdio(Server::new(tools, Roots::new(&arguments.root)?))?;
    Ok(Exit::Done)
}
