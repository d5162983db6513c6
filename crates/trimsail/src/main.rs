//! The `trimsail` binary. It translates between people or MCP clients and `trimsail_ops`, and does nothing else.

mod cli;
mod mcp;

use std::process::ExitCode;

use trimsail_image::isolation;

/// With musl's own allocator, conversions take up to three times as long.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // It would take a gibibyte with the first allocation, all of which counts against a memory limit. The unit is KiB.
    #[cfg(target_env = "musl")]
    mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, 32 << 10);
    trimsail_base::program::with_usual_stack(run)
}

fn run() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == isolation::ARGUMENT) {
        return isolation::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    trimsail_base::memory::tune_allocator();
    trimsail_base::program::allow_children();
    trimsail_base::hush_caught_panics();
    cli::run()
}
