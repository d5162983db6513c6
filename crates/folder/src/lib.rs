//! Folders on disk, as every command sees them.
//!
//! [`Walk`] lists a folder. [`site`] says which files of a built site are pages, and at which addresses a host serves
//! them. [`private`] tells the files that are not meant for visitors, and [`zip`] checks and unpacks a zipped site.

pub mod private;
pub mod site;
mod walk;
pub mod zip;

pub use walk::{Entry, Unreadable, Walk, WalkOptions};
