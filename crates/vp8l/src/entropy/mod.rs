//! Symbols, what they cost, and how they are written.

pub mod bits;
pub mod cache;
pub mod groups;
pub mod histogram;
pub mod prefix;
pub mod tokens;
