//! The page tools: verified replacements for one image, and audits of whole pages.

pub mod analyze;
mod artifacts;
pub mod audit;
mod base;
pub mod compare;
mod destination;
mod guards;
pub mod optimize;
mod policy;
mod source;
pub(crate) mod thumbnail;
pub mod variants;
mod verdict;

pub use artifacts::{Artifact, ArtifactLimits, ArtifactStore};
pub(crate) use base::base_url;
pub use destination::{Destination, Finished};
pub use guards::Regression;
pub use policy::Policy;
pub use source::ImageArgument;
pub(crate) use source::Source;
pub use trimsail_page::rules::{Finding, Rule, Severity};
pub(crate) use verdict::Trial;
pub use verdict::{Decision, Saving, Summary, Verdict};
