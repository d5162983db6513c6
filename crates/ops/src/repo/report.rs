//! What `repo` did, or would do.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::Serialize;
use trimsail_repo::{Obstacle, Place, Reason, Tree};

use super::plan::{PlannedImage, RepoPlan};

/// One image lists so many of the places that name it. The diff has every edit.
const PLACES_SHOWN: usize = 5;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Report {
    pub success: bool,
    /// The top of the repository. Every other path starts there.
    pub root: String,
    /// Whether the plan was applied.
    pub written: bool,
    pub files_searched: usize,
    pub converted: usize,
    pub recompressed: usize,
    /// Of the images that change.
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub saved_bytes: u64,
    /// What more could be saved once git holds the images that are `not_committed`.
    pub uncommitted_saving: u64,
    pub unnamed_bytes: u64,
    pub warnings: Vec<String>,
    /// The largest saving first, and then the heaviest image.
    pub images: Vec<ImageReport>,
    /// The images that nothing names, heaviest first.
    pub unnamed: Vec<UnnamedImage>,
    pub edits: Vec<EditedFile>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Convert,
    Recompress,
    Leave,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ImageReport {
    pub path: String,
    pub action: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_path: Option<String>,
    pub bytes: u64,
    pub new_bytes: u64,
    /// Why it is not converted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// As `file:line`.
    pub named_by: Vec<String>,
    pub mentions: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct UnnamedImage {
    pub path: String,
    pub bytes: u64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct EditedFile {
    pub path: String,
    pub references: usize,
    /// The changed lines, as the hunks of a unified diff.
    pub diff: String,
}

impl Report {
    pub(super) fn new(tree: &Tree, plan: &RepoPlan, written: bool, warning: Option<&str>) -> Self {
        let (named, unnamed): (Vec<_>, Vec<_>) = plan.images.iter().partition(|planned| planned.outcome.is_some());
        let mut images: Vec<_> = named.iter().copied().map(ImageReport::new).collect();
        images.sort_by_key(|image| Reverse((image.bytes - image.new_bytes, image.bytes)));
        let mut unnamed: Vec<_> = unnamed
            .into_iter()
            .map(|planned| UnnamedImage { path: planned.image.path.clone(), bytes: planned.bytes })
            .collect();
        unnamed.sort_by_key(|image| Reverse(image.bytes));

        let changed = || images.iter().filter(|image| image.action != Action::Leave);
        let (bytes_before, bytes_after) =
            (changed().map(|image| image.bytes).sum(), changed().map(|image| image.new_bytes).sum());
        let uncommitted = named.iter().filter(|planned| planned.is_uncommitted);
        let savings = uncommitted
            .filter_map(|planned| Some(planned.bytes.saturating_sub(planned.outcome.as_ref()?.as_ref().ok()?.bytes)));
        let edits = plan.rewritten.iter().map(|file| EditedFile {
            path: file.path.clone(),
            references: file.references,
            diff: file.diff.clone(),
        });
        Self {
            success: true,
            root: tree.top.to_string_lossy().into_owned(),
            written,
            files_searched: plan.searched,
            converted: changed().filter(|image| image.action == Action::Convert).count(),
            recompressed: changed().filter(|image| image.action == Action::Recompress).count(),
            bytes_before,
            bytes_after,
            saved_bytes: bytes_before - bytes_after,
            uncommitted_saving: savings.sum(),
            unnamed_bytes: unnamed.iter().map(|image| image.bytes).sum(),
            warnings: warning.map(str::to_owned).into_iter().collect(),
            images,
            unnamed,
            edits: edits.collect(),
        }
    }
}

impl ImageReport {
    fn new(planned: &PlannedImage) -> Self {
        let PlannedImage { image, bytes, outcome, .. } = planned;
        let because = |reason| Some(Obstacle { reason, place: None });
        let (action, obstacle) = match (planned.replacement(), outcome) {
            (Some(made), _) if made.is_renamed => (Action::Convert, None),
            (Some(_), _) if image.may_be_renamed() => (Action::Recompress, because(Reason::NoGainAsWebp)),
            (Some(_), _) if image.is_modern() => (Action::Recompress, None),
            (Some(_), _) => (Action::Recompress, image.obstacle.clone()),
            // That it keeps its name says more, since WebP was not tried.
            (None, Some(Err(Reason::NotSmaller))) if image.obstacle.is_some() && !image.is_modern() => {
                (Action::Leave, image.obstacle.clone())
            }
            (None, Some(Err(reason))) => (Action::Leave, because(*reason)),
            (None, _) => (Action::Leave, because(Reason::NotCommitted)),
        };
        let message = obstacle.as_ref().map(|Obstacle { reason, place }| match place {
            Some(place) => format!("{} ({})", reason.message(), place_text(place)),
            None => reason.message().to_owned(),
        });
        Self {
            path: image.path.clone(),
            action,
            new_path: (action == Action::Convert).then(|| image.webp_path()),
            bytes: *bytes,
            new_bytes: planned.replacement().map_or(*bytes, |made| made.bytes.min(*bytes)),
            reason: obstacle.map(|obstacle| obstacle.reason),
            message,
            named_by: image.named_by.iter().take(PLACES_SHOWN).map(place_text).collect(),
            mentions: image.named_by.len(),
        }
    }
}

fn place_text(Place { file, line }: &Place) -> String {
    format!("{file}:{line}")
}
