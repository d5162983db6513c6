//! The page tools: verified replacements for one image, and audits of whole pages.

pub mod analyze;
mod artifacts;
pub mod audit;
pub mod compare;
mod destination;
pub mod optimize;
mod policy;
mod source;
pub(crate) mod thumbnail;
mod variant_files;
pub mod variants;
mod verdict;

pub use artifacts::{Artifact, ArtifactLimits, ArtifactStore};
pub use destination::{Destination, Finished};
pub use policy::Policy;
pub use source::ImageArgument;
pub(crate) use source::Source;
pub use trimsail_lighten::Regression;
pub use trimsail_page::rules::{Finding, Rule, Severity};
pub use verdict::{Decision, Saving, Summary, Verdict};
