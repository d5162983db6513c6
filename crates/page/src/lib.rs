//! What a page does with its images, and what it should do instead.
//!
//! Facts come from the caller, from the HTML ([`discover`]) or from a browser ([`measure`]). The [`rules`] read
//! facts and nothing else, and a [`ReplacementPlan`] turns them into markup. [`rewrite`] applies all of it to a built site.

mod discover;
mod facts;
mod measure;
mod origin;
mod plan;
pub mod rewrite;
pub mod rules;
mod sizing;

pub use discover::{Document, discover, resources};
pub use facts::{Element, Fit, ImageFacts, Kind, Loading, Priority, Recompressed, View};
pub use measure::{Measured, measure};
pub use origin::Origin;
pub use plan::{ReplacementPlan, img_tag, source_tag, srcset};

/// The most uses of images that are kept of one page.
pub const MAX_USES: usize = 1000;
/// The most tags that are read of one page. Each takes a hundred times its length in memory.
pub const MAX_TAGS: usize = 500_000;
