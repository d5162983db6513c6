//! Finds who names the images of a source tree, and changes those names safely.
//!
//! A [`Tree`] lists the files. A [`Survey`] first searches every one of them for anything that could mean an image, and
//! only then asks a parser what each such mention is. So a mention that no parser understands is never missed: it makes
//! its image keep its name. [`rewrite`] changes the references, and a [`Journal`] applies all changes or none.
//!
//! This crate never looks inside an image.

mod conventions;
mod git;
mod index;
mod journal;
mod likeness;
mod mention;
mod pattern;
mod project;
mod reader;
mod reason;
mod resolve;
mod rewrite;
mod scan;
mod signs;
mod survey;
mod syntax;
mod tree;
mod words;

pub use git::Git;
pub use journal::{Change, Journal, Recovery};
pub use reason::Reason;
pub use rewrite::{Rewritten, rewrite};
pub use survey::{Image, Naming, Obstacle, Place, Survey};
pub use tree::Tree;
