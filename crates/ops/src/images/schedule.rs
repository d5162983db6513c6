//! Decides which of a plan's conversions need work, and why the others are skipped.

use super::file::{Facts, Version};
use super::plan::Conversion;
use super::report::{FileResult, Reason};
use super::state::{Inspector, Output, OutputState};
use super::work::Task;
use super::{ConvertRequest, find, resume};

#[derive(Default)]
pub(super) struct Schedule<'a> {
    pub tasks: Vec<Task<'a>>,
    /// One for each output. Until it is made, its slot holds what a dry run says of it.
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
        let inspected = find::map(conversions, |conversion| inspector.outputs(conversion));
        for (conversion, outputs) in conversions.iter().zip(inspected) {
            match (admit(conversion), &conversion.facts, outputs) {
                (true, Ok(facts), Ok(outputs)) => schedule.add(conversion, facts, outputs, request, most_files),
                (true, _, Err(error)) => schedule.results.push(FileResult::failed(&conversion.source, error)),
                (false, Ok(facts), Ok(outputs)) if request.manifest_path.is_some() => {
                    let current = outputs.into_iter().filter(|output| output.state.is_current());
                    schedule.others.extend(current.map(|output| skipped(conversion, facts, output, Reason::UpToDate)));
                }
                _ => {}
            }
        }
        schedule
    }

    fn add(
        &mut self,
        conversion: &'a Conversion,
        facts: &'a Facts,
        outputs: Vec<Output>,
        request: &ConvertRequest,
        most_files: usize,
    ) {
        let is_over_cap = self.tasks.len() >= most_files;
        let mut to_make = Vec::new();
        for output in outputs {
            match self.reason_to_skip(conversion, &output, request).or(is_over_cap.then_some(Reason::PlanLimit)) {
                Some(reason) => self.results.push(skipped(conversion, facts, output, reason)),
                None => {
                    let path = Some(output.path.clone());
                    to_make.push(Output { slot: self.results.len(), ..output });
                    self.results.push(FileResult::skipped(&conversion.source, facts.size, Reason::DryRun, path));
                }
            }
        }
        if !to_make.is_empty() {
            to_make.shrink_to_fit();
            self.tasks.push(Task { conversion, facts, outputs: to_make });
        }
    }

    fn reason_to_skip(&mut self, conversion: &Conversion, output: &Output, request: &ConvertRequest) -> Option<Reason> {
        // Nothing makes a source go through the same settings twice.
        let replaces_existing = request.replaces_existing() && !request.in_place;
        match output.state {
            OutputState::Impossible(reason) => Some(reason),
            OutputState::Source => Some(Reason::SameFile),
            OutputState::NotSmaller if request.in_place => Some(Reason::NoClearGain),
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
                        output.path.display(),
                        conversion.source.display()
                    ));
                }
                Some(Reason::Exists)
            }
            _ => None,
        }
    }
}

fn skipped(conversion: &Conversion, facts: &Facts, output: Output, reason: Reason) -> FileResult {
    let path = matches!(reason, Reason::UpToDate | Reason::Exists).then_some(output.path);
    let mut result = FileResult::skipped(&conversion.source, facts.size, reason, path);
    if let (OutputState::Current { size, .. }, Reason::UpToDate) = (output.state, reason) {
        result.new_size = Some(size);
    }
    result
}
