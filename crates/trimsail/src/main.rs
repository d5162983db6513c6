//! The `trimsail` binary. It translates between people or MCP clients and `trimsail_ops`, and does nothing else.

mod cli;
mod mcp;

use std::path::PathBuf;
use std::process::ExitCode;

use trimsail_image::isolation;

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == isolation::ARGUMENT) {
        return isolation::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    trimsail_base::memory::fit_allocator_to_limits();
    if let Some(program) = own_program() {
        isolation::enable(program);
    }
    trimsail_base::hush_caught_panics();
    cli::run()
}

fn own_program() -> Option<PathBuf> {
    // On Linux this name still leads to the running program after an upgrade has replaced its file.
    let running = Some(PathBuf::from("/proc/self/exe")).filter(|path| path.exists());
    running.or_else(|| std::env::current_exe().ok())
}
