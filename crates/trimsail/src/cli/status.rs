//! The `status` command.

use trimsail_base::Result;
use trimsail_ops::status::Limits;

use super::output::{counted, printable};
use super::{Exit, Output};

pub fn run(output: &Output) -> Result<Exit> {
    let status = trimsail_ops::status::status()?;
    if let Some(warning) = &status.warning {
        output.warn(warning);
    }
    output.finish(&format!("Plan: {}, with {}", status.plan, describe(&status.limits)), &status, |text| {
        writeln!(text, "trimsail {} on {}", status.version, counted(status.cores, "core"))?;
        let licence = if status.expired { "Licence ended" } else { "Licensed until" };
        let lines = [
            ("State directory", Some(&status.state_directory)),
            ("Hub", status.hub.as_ref()),
            (licence, status.expires_at.as_ref()),
            ("Billing", status.billing.as_ref()),
        ];
        let mut known = lines.into_iter().filter_map(|(label, value)| Some((label, value?)));
        known.try_for_each(|(label, value)| writeln!(text, "{label}: {}", printable(value)))
    });
    Ok(Exit::Done)
}

fn describe(limits: &Limits) -> String {
    let parts = [
        limits.max_files_per_run.map(|files| format!("{} a run", counted(files as usize, "file"))),
        limits.concurrent_workers.map(|workers| counted(workers as usize, "worker")),
        limits.cooldown_seconds.map(|seconds| format!("a cooldown of {seconds} s")),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    if parts.is_empty() { "no limits".to_owned() } else { parts.join(", ") }
}
