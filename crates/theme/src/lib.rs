//! Turns a built site into a WordPress block theme that looks the same and can be edited.
//!
//! The theme keeps the site's CSS and JavaScript, and its blocks render the site's own DOM.
//!
//! 1. [`Site::read`] finds the site (`locate`, `unzip`), lists what may be published (`folder`, `exclude`),
//!    learns its own address (`origin`) and follows every reference (`references`).
//!    [`Site::capture`] then replaces the pages that JavaScript draws with what Chromium shows (`capture`).
//! 2. [`Theme::build`] converts the pictures, points references at their new places (`relink`), and splits each
//!    page into `blocks` and a `shell`.
//! 3. [`Theme::write`] packs that with the PHP and JavaScript under `runtime/`.

mod archive;
mod block_markup;
mod blocks;
mod capture;
mod dom;
mod exclude;
mod folder;
mod locate;
mod naming;
mod origin;
mod pictures;
mod references;
mod relink;
mod report;
mod runtime;
mod screenshot;
mod script;
mod shell;
mod site;
mod theme;
mod unzip;

pub use archive::theme_folder;
pub use capture::{Capture, CaptureOptions, CapturedPage};
pub use report::{BlockCounts, LeftOut, PageReport, PictureReport, Reason, Report, Warning, WarningKind};
pub use site::{Options, Site};
pub use theme::Theme;
