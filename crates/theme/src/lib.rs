//! Turns a built site into a WordPress block theme that looks the same and can be edited.
//!
//! The theme keeps the site's CSS and JavaScript, and its blocks render the site's own DOM.
//!
//! 1. [`Site::read`] finds the site (`locate`), lists what may be published (`folder`),
//!    learns its own address (`origin`) and follows every reference (`references`).
//!    [`Site::capture`] then replaces the pages that JavaScript draws with what Chromium shows (`capture`).
//! 2. [`Theme::build`] converts the pictures, points references at their new places (`relink`), and splits each
//!    page into a `shell` and a body. It finds the parts, menus, posts and forms in the bodies (`structure`), and
//!    writes them as `blocks` (`content`), with `templates`, `patterns` and `presets` in the site's design.
//! 3. [`Theme::write`] packs that with the PHP and JavaScript under `runtime/`.

mod archive;
mod block_markup;
mod blocks;
mod capture;
mod content;
mod dom;
mod feeds;
mod folder;
mod import_list;
mod locate;
mod naming;
mod origin;
mod pack;
mod paths;
mod patterns;
mod pictures;
mod presets;
mod references;
mod relink;
mod report;
mod runtime;
mod screenshot;
mod script;
mod search_index;
mod shell;
mod site;
mod slot;
mod structure;
mod styles;
mod templates;
mod theme;
mod titles;

pub use archive::theme_folder;
pub use capture::{Capture, CaptureOptions, CapturedPage};
pub use report::{
    BlockCounts, LeftOut, PageReport, PartReport, PictureReport, Reason, Report, StructureReport, Warning, WarningKind,
};
pub use site::{Options, Site};
pub use theme::Theme;
