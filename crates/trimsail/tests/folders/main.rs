//! Every promise of `docs/folders.md` and `docs/cli.md`, checked on the real binary in a scratch folder.

mod arguments;
mod existing;
mod ignored;
mod in_place;
mod interface;
#[cfg(target_os = "linux")]
mod memory;
mod mishaps;
mod names;
mod pipes;
mod replaced;
mod scratch;
mod selection;
mod sets;
mod shapes;
mod systems;
mod theme;
mod vectors;
#[cfg(target_os = "linux")]
mod volumes;
mod watch;
