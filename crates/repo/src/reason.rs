//! Why an image keeps its name, or is left alone.

use schemars::JsonSchema;
use serde::Serialize;

/// The most telling come first, since a report gives one reason for an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Excluded,
    Vendored,
    Fixture,
    NativeApp,
    BuildOutput,
    NotCommitted,
    Linked,
    ReadOnly,
    Unreadable,
    AlreadyCompressed,
    WouldLose,
    NotSmaller,

    Requested,
    SocialCard,
    Icon,
    Mail,
    Configuration,
    LinkTarget,
    StatedType,
    ReadByProgram,
    AbsoluteUrl,
    Pattern,
    TypeFilter,
    FixedFile,
    NotCheckedOut,
    Ambiguous,
    Unresolved,
    Unparsed,
    Companion,
    NameTaken,
    GitRules,
    HugoProcessing,
    NoGainAsWebp,
}

impl Reason {
    pub fn message(self) -> &'static str {
        match self {
            Self::Excluded => "it was excluded",
            Self::Vendored => "it is vendored",
            Self::Fixture => "it is a test's fixture or snapshot",
            Self::NativeApp => "it belongs to a native app",
            Self::BuildOutput => "it is a build's output",
            Self::NotCommitted => "git does not hold it as it is; add or commit it first",
            Self::Linked => "it is a link, or has hard links",
            Self::ReadOnly => "it is read-only",
            Self::Unreadable => "it cannot be read as an image",
            Self::AlreadyCompressed => "trimsail has compressed it already",
            Self::WouldLose => "a new file would lose its depth, its colours or something attached to it",
            Self::NotSmaller => "it would not get clearly smaller",
            Self::Requested => "its name was to be kept",
            Self::SocialCard => "it may be a social card",
            Self::Icon => "it is an icon",
            Self::Mail => "a mail shows it",
            Self::Configuration => "a manifest or a tool's configuration names it",
            Self::LinkTarget => "a link leads to it",
            Self::StatedType => "its type is stated beside its name, or it is a fallback",
            Self::ReadByProgram => "a program may read it, and not a browser",
            Self::AbsoluteUrl => "a full URL may name it",
            Self::Pattern => "a glob or a name built at run time may match it",
            Self::TypeFilter => "a list of file types has its extension and not webp",
            Self::FixedFile => "a file that is not to be edited names it",
            Self::NotCheckedOut => "a submodule or a folder that is not checked out may name it",
            Self::Ambiguous => "a reference could mean it or another file",
            Self::Unresolved => "a path that leads nowhere certain has its name",
            Self::Unparsed => "it is mentioned outside any reference that trimsail understands",
            Self::Companion => "its name and another file's are made from each other",
            Self::NameTaken => "its WebP name is taken",
            Self::GitRules => "git would ignore its WebP name, or store it differently",
            Self::HugoProcessing => "Hugo may resize it, and not every edition of Hugo writes WebP",
            Self::NoGainAsWebp => "it is not clearly smaller as WebP",
        }
    }
}
