//! What happens to each image, and to the files that name it.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use trimsail_base::{Code, Error, Result};
use trimsail_repo::{Change, Image, Naming, Reason, Rewritten, Survey, Tree, rewrite};
use trimsail_web::Deadline;

use super::Request;
use super::encode::{Encodings, Outcome, Replacement};
use crate::{Context, Progress, images, timed_batch};

pub struct RepoPlan {
    pub searched: usize,
    pub images: Vec<PlannedImage>,
    pub rewritten: Vec<Rewritten>,
    encodings: Encodings,
}

pub struct PlannedImage {
    pub image: Image,
    pub bytes: u64,
    /// None for an image that nothing names.
    pub outcome: Option<Outcome>,
    /// Whether git lacks the image. Its saving is measured, and it is not changed.
    pub is_uncommitted: bool,
}

impl PlannedImage {
    pub fn replacement(&self) -> Option<&Replacement> {
        self.outcome.as_ref()?.as_ref().ok().filter(|_| !self.is_uncommitted)
    }
}

impl RepoPlan {
    pub fn new(request: &Request, tree: &Tree, deadline: &Deadline, context: &Context) -> Result<Self> {
        let excluded = images::globs("exclude", &request.exclude)?;
        let kept = images::globs("keep_name", &request.keep_name)?;
        let mut survey = Survey::of(
            tree,
            |path| !excluded.is_empty() && excluded.is_match(tree.below_scope(path)),
            &context.cancel,
        )?;
        for image in &mut survey.images {
            if !kept.is_empty() && kept.is_match(tree.below_scope(&image.path)) {
                image.naming = image.naming.max(Naming::Indirect);
                image.keep_name(Reason::Requested);
            }
            image.left_alone = image.left_alone.or_else(|| obstacle_on_disk(tree, image));
        }
        check_new_names(tree, &mut survey.images)?;
        let uncommitted = uncommitted(tree, &survey.images)?;

        let encodings = Encodings::open()?;
        let outcomes = encode_all(tree, &survey.images, &encodings, deadline, context)?;
        let planned = std::mem::take(&mut survey.images).into_iter().zip(outcomes).map(|(image, outcome)| {
            let bytes = tree.top.join(&image.path).symlink_metadata().map_or(0, |found| found.len());
            PlannedImage { is_uncommitted: uncommitted.contains(&image.path), image, bytes, outcome }
        });
        let images: Vec<_> = planned.collect();
        let renamed = images.iter().filter(|planned| planned.replacement().is_some_and(|made| made.is_renamed));
        let rewritten = rewrite(tree, &survey, renamed.map(|planned| &planned.image))?;
        Ok(Self { searched: survey.searched, images, rewritten, encodings })
    }

    pub fn converts_any(&self) -> bool {
        self.images.iter().filter_map(PlannedImage::replacement).any(|made| made.is_renamed)
    }

    pub fn changes(&self) -> Vec<Change<'_>> {
        let mut changes = Vec::new();
        for (image, made) in self.images.iter().filter_map(|planned| Some((&planned.image, planned.replacement()?))) {
            let (path, before) = (image.path.clone(), Some(made.source));
            let content = Box::new(|| self.encodings.content(made));
            if made.is_renamed {
                changes.push(Change { path: image.webp_path(), before: None, after: Some(content) });
                changes.push(Change { path, before, after: None });
            } else {
                changes.push(Change { path, before, after: Some(content) });
            }
        }
        for Rewritten { path, before, content, .. } in &self.rewritten {
            changes.push(Change {
                path: path.clone(),
                before: Some(*before),
                after: Some(Box::new(|| Ok(content.clone()))),
            });
        }
        changes
    }
}

fn may_change(image: &Image) -> bool {
    image.left_alone.is_none() && image.naming != Naming::Unnamed
}

fn obstacle_on_disk(tree: &Tree, image: &Image) -> Option<Reason> {
    let path = tree.top.join(&image.path);
    match images::obstacle(&path)? {
        images::Reason::ReadOnly => Some(Reason::ReadOnly),
        _ => Some(Reason::Linked),
    }
}

/// A new name has to be free, of ignored files too, and git has to take it as it took the old one.
fn check_new_names(tree: &Tree, images: &mut [Image]) -> Result<()> {
    let mut renamed: Vec<_> = images.iter_mut().filter(|image| image.may_be_renamed()).collect();
    let new_paths: Vec<_> = renamed.iter().map(|image| image.webp_path()).collect();
    let pairs: Vec<_> =
        renamed.iter().zip(&new_paths).map(|(image, new)| [image.path.as_str(), new.as_str()]).collect();
    let differences = tree.git.as_ref().map(|git| git.treats_differently(&pairs)).transpose()?.unwrap_or_default();
    for (index, image) in renamed.iter_mut().enumerate() {
        if tree.top.join(&new_paths[index]).symlink_metadata().is_ok() {
            image.keep_name(Reason::NameTaken);
        } else if differences.get(index) == Some(&true) {
            image.keep_name(Reason::GitRules);
        }
    }
    Ok(())
}

/// Outside a repository there are none, so that the plan shows what would happen inside one.
fn uncommitted(tree: &Tree, images: &[Image]) -> Result<HashSet<String>> {
    let Some(git) = &tree.git else { return Ok(HashSet::new()) };
    let is_readable = |image: &&Image| tree.top.join(&image.path).is_file();
    let paths: Vec<_> =
        images.iter().filter(|image| may_change(image)).filter(is_readable).map(|image| image.path.as_str()).collect();
    let unchanged = git.unchanged(&paths)?;
    Ok(paths.into_iter().filter(|path| !unchanged.contains(path)).map(str::to_owned).collect())
}

fn encode_all(
    tree: &Tree,
    images: &[Image],
    encodings: &Encodings,
    deadline: &Deadline,
    context: &Context,
) -> Result<Vec<Option<Outcome>>> {
    let done = AtomicUsize::new(0);
    let outcomes = timed_batch::run(images, deadline, |image, cancel| {
        let outcome = match image.left_alone {
            Some(reason) => Some(Err(reason)),
            None if may_change(image) => Some(encodings.of(&tree.top.join(&image.path), image, cancel)?),
            None => None,
        };
        context.report(Progress::counted(done.fetch_add(1, Ordering::Relaxed) + 1, images.len(), &image.path));
        Ok(outcome)
    });
    outcomes.into_iter().collect::<Result<_>>().map_err(|cause| match cause.context.get("limit") {
        Some(limit) if limit == "time" => {
            let message = format!(
                "the time limit was reached after {} of {} images, and nothing was changed; call again, which carries on where this call stopped",
                done.into_inner(),
                images.len()
            );
            Error::new(Code::LimitExceeded, message).with("limit", "time")
        }
        _ => cause,
    })
}
