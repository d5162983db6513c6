//! Decides which of a plan's conversions need work, and why the others are skipped.

use super::file::Version;
use super::plan::Conversion;
use super::report::{FileResult, Reason};
use super::state::{Inspector, OutputState};
use super::work::Task;
use super::{ConvertRequest, find, resume};

#[derive(Default)]
pub(super) struct Schedule<'a> {
    pub tasks: Vec<Task<'a>>,
    /// One for each conversion. Until a task is done, its slot holds what a dry run says of it.
    pub results: Vec<FileResult>,
    pub warnings: Vec<String>,
    /// The outputs that are up to date but are no part of this run. The manifest lists them too.
    pub others: Vec<FileResult>,
    /// The outputs that an interrupted run wrote, and that this one passes over.
    pub resumed: Vec<Version>,
}

impl<'a> Schedule<'a> {
    /// Only the conversions that `admit` lets through are part of the run, and at most `most_files` get a task.
    pub fn new(
        conversions: &'a [Conversion],
        request: &ConvertRequest,
        inspector: &Inspector<'_>,
        most_files: usize,
        admit: &mut dyn FnMut(&Conversion) -> bool,
    ) -> Self {
        let mut schedule = Self { results: Vec::with_capacity(conversions.len()), ..Self::default() };
        let tasks = find::map(conversions, |conversion| Task::inspect(conversion, inspector, request.format.formats()));
        for (conversion, task) in conversions.iter().zip(tasks) {
            match (admit(conversion), task) {
                (true, Ok(task)) => schedule.add(task, request, most_files),
                (true, Err(error)) => schedule.results.push(FileResult::failed(&conversion.source, error)),
                (false, Ok(task)) if request.manifest_path.is_some() && task.state.is_current() => {
                    schedule.others.push(skipped(&task, Reason::UpToDate));
                }
                (false, _) => {}
            }
        }
        schedule
    }

    fn add(&mut self, task: Task<'a>, request: &ConvertRequest, most_files: usize) {
        let replaces_existing = request.replaces_existing();
        let reason = match task.state {
            OutputState::Source => Some(Reason::SameFile),
            OutputState::NotSmaller if !request.allow_larger => Some(Reason::NotSmaller),
            OutputState::Current { .. } if !replaces_existing => Some(Reason::UpToDate),
            OutputState::Current { version, .. } if resume::was_written(&version) => {
                self.resumed.push(version);
                Some(Reason::UpToDate)
            }
            OutputState::Foreign { is_older } if !replaces_existing => {
                if is_older {
                    self.warnings.push(format!(
                        "{} is older than {}, but trimsail did not write it; `overwrite: true` replaces it",
                        task.output().display(),
                        task.conversion.source.display()
                    ));
                }
                Some(Reason::Exists)
            }
            _ if self.tasks.len() >= most_files => Some(Reason::PlanLimit),
            _ => None,
        };
        let slot = self.results.len();
        self.results.push(skipped(&task, reason.unwrap_or(Reason::DryRun)));
        if reason.is_none() {
            self.tasks.push(Task { slot, ..task });
        }
    }
}

fn skipped(task: &Task<'_>, reason: Reason) -> FileResult {
    let has_output = !matches!(reason, Reason::SameFile | Reason::NotSmaller | Reason::PlanLimit);
    let output = has_output.then(|| task.output());
    let mut result = FileResult::skipped(&task.conversion.source, task.facts.size, reason, output.as_deref());
    if let (OutputState::Current { size, .. }, Reason::UpToDate) = (task.state, reason) {
        result.new_size = Some(size);
    }
    result
}
