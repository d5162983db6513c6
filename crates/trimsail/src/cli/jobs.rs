//! The `jobs` command.

use std::path::PathBuf;

use clap::Args;
use trimsail_base::Result;
use trimsail_ops::wordpress::{self, Advice, DownloadRequest, JobRequest, JobStatus, Stage};

use super::output::{bytes, counted};
use super::table::{self, Left, Right};
use super::{Exit, Output};

#[derive(Args)]
pub struct Arguments {
    /// Show this job alone, with its warnings or its failure
    job: Option<String>,
    /// Save the job's theme in this folder
    #[arg(long, short, value_name = "DIR", requires = "job")]
    output: Option<PathBuf>,
}

pub fn run(arguments: Arguments, output: &Output) -> Result<Exit> {
    match (arguments.job, arguments.output) {
        (Some(job_id), out_dir @ Some(_)) => {
            let saved = wordpress::download(DownloadRequest { job_id, out_dir }, &output.context())?;
            output.finish(&saved.sentence(), &saved, |_| Ok(()));
        }
        (Some(job_id), None) => {
            let job = wordpress::status(&JobRequest { job_id })?;
            job.warnings.iter().for_each(|warning| output.warn(&warning.message));
            output.finish(&job.sentence(), &job, |_| Ok(()));
        }
        (None, _) => {
            let list = wordpress::jobs()?;
            if let Some(warning) = &list.warning {
                output.warn(warning);
            }
            let columns = [
                ("Job", Left),
                ("Started", Left),
                ("Status", Left),
                ("Size", Right),
                ("Theme", Left),
                ("Source", Left),
            ];
            output.finish(&counted(list.jobs.len(), "job"), &list, |text| {
                table::draw(text, columns, list.jobs.iter().map(row))
            });
        }
    }
    Ok(Exit::Done)
}

fn row(job: &JobStatus) -> [String; 6] {
    let status = match job.status {
        Stage::Queued => "queued",
        Stage::Generating => "running",
        Stage::Done => "done",
        Stage::Failed => "failed",
    };
    let size = job.zip_size.map(bytes).unwrap_or_default();
    [job.job_id.clone(), job.created_at.clone(), status.to_owned(), size, job.name.clone(), job.source.clone()]
}
