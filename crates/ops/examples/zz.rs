pub use trimsail_ops::{Context, Progress, batch, images, memory};
#[path = "../src/pages/mod.rs"]
pub mod pages;
fn main() {}
