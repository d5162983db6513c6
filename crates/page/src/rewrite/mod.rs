//! Rewrites the pages and stylesheets of a built site, so that they load lighter images and look the same.
//!
//! A browser takes a [`Survey`] of each page, and [`Measures`] joins that with what other pages showed. From those
//! [`Page::plan`] makes a [`PagePlan`], whose [`VariantSpec`]s the caller encodes. [`Page::splice`] then puts in the
//! [`Variants`] that came out well, and a survey of the result shows what to do again with fewer changes.

mod background;
mod compare;
mod drawing;
mod guard;
mod img;
mod measures;
mod mentions;
mod outline;
mod plan;
mod policy;
mod priority;
mod reference;
mod splice;
mod stylesheet;
mod survey;
mod swap;
mod variant;
mod weight;

use schemars::JsonSchema;
use serde::Serialize;
use trimsail_web::Url;

pub use self::background::{BackgroundPlan, BackgroundPlans};
pub use self::drawing::draw_alike;
pub use self::guard::Asset;
pub(crate) use self::measures::MOST_GROWTH;
pub use self::measures::{Measure, Measures, Slot, Subject, Sweeps};
pub use self::mentions::{Mention, Syntax, mentions};
pub use self::outline::{Page, Scripts};
pub use self::plan::{PagePlan, Restrictions};
pub use self::policy::Allowed;
pub use self::reference::folder_of;
pub use self::splice::Rewritten;
pub use self::stylesheet::{References, Stylesheet, Stylesheets};
pub use self::survey::{Depth, Survey, Visitor};
pub use self::variant::{Format, Variant, VariantSpec, Variants};
pub use self::weight::{Loaded, Loads};
use crate::ImageFacts;

/// What a plan needs to know of the site.
pub trait Site {
    /// Where its root is served.
    fn root(&self) -> &Url;
    /// What is known of an image, broken or missing ones included. `None` if it is not on this site.
    fn image(&self, url: &Url) -> Option<ImageFacts>;
    /// The images that a stylesheet and its imports name.
    fn images_of(&self, stylesheet: &Url) -> Vec<Url>;
    /// Whether a script may depend on this file's name, to find the file or to work out the name of another.
    fn needs_its_name(&self, url: &Url) -> bool;
    /// What the policies that the host is set up to send allow.
    fn allowed(&self) -> Allowed;
}

/// What became of one use of an image.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub url: Url,
    /// The files that are offered in its place, or why there are none.
    pub files: Result<Vec<Variant>, Reason>,
    /// On a phone and on a desktop.
    pub served: [Served; 2],
}

/// What a screen loads for one use of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Served {
    /// Nothing, as before.
    Unused,
    /// Nothing, since it is hidden and has become lazy.
    Deferred,
    /// This one of the files, or the original if there are none.
    File(usize),
}

impl Outcome {
    fn left_alone(url: Url, reason: Reason) -> Self {
        Self { url, files: Err(reason), served: [Served::File(0); 2] }
    }
}

/// Why an image's file was left as it is. Programs match on these names, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Broken,
    DrawnByScript,
    SwappedByScript,
    StylesheetNamedByScript,
    ContentSecurityPolicy,
    LayoutMoved,
    LoadedTwice,
    SizedByExif,
    OptedOut,
    AuthorsChoice,
    Remote,
    NotEncoded,
    NotSmaller,
    NotRaster,
    AlreadyOptimised,
}

impl Reason {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Broken => "it is missing or damaged",
            Self::DrawnByScript => "a script draws it",
            Self::SwappedByScript => "a script replaces it, or may work out another file's name from its name",
            Self::StylesheetNamedByScript => "a script may need its stylesheet to keep its name",
            Self::ContentSecurityPolicy => "a Content-Security-Policy pins the inline style that names it",
            Self::LayoutMoved => "the page moved when it was replaced",
            Self::LoadedTwice => "the page loaded the original as well when it was replaced",
            Self::SizedByExif => "its EXIF density sets its size, which a new file would not have",
            Self::OptedOut => "data-trimsail=\"off\" asks for that",
            Self::AuthorsChoice => "the author offers it in a modern format",
            Self::Remote => "it is not a file of this site",
            Self::NotEncoded => "it could not be encoded",
            Self::NotSmaller => "encoding it again saves nothing",
            Self::NotRaster => "it is in a format that is left as it is",
            Self::AlreadyOptimised => "an earlier run optimised it",
        }
    }
}
