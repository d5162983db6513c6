//! What became what, and what did not carry over.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trimsail_folder::private::Kind;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The theme's name in WordPress.
    pub name: String,
    /// The theme's folder in WordPress. A later version must have the same one to update this one's pages.
    pub slug: String,
    /// The folder that holds the site, relative to the input.
    pub root: String,
    /// The host and base path taken as the site's own, such as `example.org/blog/`. URLs under it count as local.
    pub origin: Option<String>,
    pub warnings: Vec<Warning>,
    pub pages: Vec<PageReport>,
    /// The pages that JavaScript drew, and which of their controls still work.
    #[serde(default)]
    pub captured: Vec<crate::CapturedPage>,
    #[serde(default)]
    pub structure: StructureReport,
    pub images: Vec<PictureReport>,
    /// The site's files that the theme carries, under `site/`.
    pub files: Vec<String>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PageReport {
    pub source: String,
    pub title: String,
    /// The address that the page asks for. WordPress adds a number if it is taken.
    pub permalink: String,
    pub blocks: BlockCounts,
}

/// What the owner gets beyond pages. Pages are named by their source paths.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StructureReport {
    pub parts: Vec<PartReport>,
    /// The names of the navigation menus.
    pub menus: Vec<String>,
    /// The pages that became posts, newest first.
    pub posts: Vec<String>,
    /// The pages that ask not to be indexed and that no published page leads to. They are imported as drafts.
    #[serde(default)]
    pub drafts: Vec<String>,
    /// The pages that became redirects: those that only sent the visitor on, and the later pages of listings.
    #[serde(default)]
    pub redirects: Vec<String>,
    /// The pages that list new posts.
    pub listings: Vec<String>,
    /// The pages with a form whose entries WordPress stores and mails.
    pub forms: Vec<String>,
    /// The page whose design new pages take.
    pub model: String,
    pub patterns: Vec<String>,
    pub colours: Vec<String>,
    pub fonts: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PartReport {
    pub name: String,
    /// How many pages show it.
    pub pages: usize,
    pub blocks: BlockCounts,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BlockCounts {
    /// WordPress's own blocks, apart from Custom HTML.
    pub core: usize,
    /// The theme's text, image and element blocks.
    pub theme: usize,
    /// Custom HTML blocks: SVG, embeds and scripts.
    pub html: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PictureReport {
    pub source: String,
    pub output: String,
    pub original_size: usize,
    pub new_size: usize,
    pub in_media_library: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct LeftOut {
    pub path: String,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Secret,
    ServerCode,
    Link,
    TooLarge,
    UnusableName,
    Development,
    Gitignored,
    Private,
    Backup,
    Draft,
}

impl From<Kind> for Reason {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Secret => Self::Secret,
            Kind::Private => Self::Private,
            Kind::Backup => Self::Backup,
            Kind::Draft => Self::Draft,
            Kind::ServerCode => Self::ServerCode,
            Kind::Hidden | Kind::Development => Self::Development,
        }
    }
}

impl Reason {
    /// Whether the file stays out even when a page uses it.
    pub(crate) fn is_final(self) -> bool {
        matches!(self, Self::Secret | Self::ServerCode | Self::Link | Self::TooLarge | Self::UnusableName)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Secret => "it may hold secrets, and a theme's folder is public",
            Self::ServerCode => Kind::ServerCode.describe(),
            Self::Private => Kind::Private.describe(),
            Self::Backup => Kind::Backup.describe(),
            Self::Draft => Kind::Draft.describe(),
            Self::Link => "it is a symbolic link or not a plain file",
            Self::TooLarge => "it is over the size limit for one file",
            Self::UnusableName => "its name is not Unicode or holds a backslash",
            Self::Development => Kind::Development.describe(),
            Self::Gitignored => ".gitignore names it and no page uses it",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Warning {
    pub kind: WarningKind,
    /// The file that it is about; the first one, if several have the same cause.
    pub file: String,
    /// The cause and the next step.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    DrawnByScript,
    RouteLeftOut,
    InteractionLost,
    MissingFile,
    FileLeftOut,
    FormWithoutEndpoint,
    /// Something may be a part, a post, a listing or a form, and was kept as it is.
    Unsure,
    PolicyDropped,
    ImageNotConverted,
    OptionIgnored,
    LargeZip,
    EarlierZipKept,
}

impl Warning {
    /// One warning about all of `pages`, unless there are none.
    pub(crate) fn about(kind: WarningKind, pages: &[&str], message: &str) -> Option<Self> {
        let (&file, others) = pages.split_first()?;
        let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        Some(Self { kind, file: file.to_owned(), message: format!("{file}{more}: {message}") })
    }
}
