//! `usage.json`: the rolling count of runs, which the CLI and every MCP server share under a lock.
//!
//! A run that finds the last minute full starts a cooldown, and one run is let through when that ends.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use trimsail_api::wire::ImageLimits;
use trimsail_base::{Cancel, Code, Error, Result, state};

use super::access::pause;
use super::plan::LicencePlan;

const FORMAT: u32 = 1;
const WINDOW: i64 = 60_000;

/// Times are milliseconds since 1970.
#[derive(Default, Serialize, Deserialize)]
struct Usage {
    version: u32,
    runs: Vec<i64>,
    cooldown_ends: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RateStatus {
    pub recent_calls: u32,
    /// How long the next run has to wait.
    pub delay_seconds: u32,
}

impl Usage {
    fn pace(&mut self, limits: &ImageLimits, now: i64) -> RateStatus {
        let cooldown = i64::from(limits.cooldown_seconds.unwrap_or(0)) * 1000;
        // Times in the future are from before the clock was set back.
        self.runs.retain(|started| (0..WINDOW).contains(&(now - started)));
        let recent_calls = self.runs.len() as u32;
        let is_full = limits.runs_per_minute.is_some_and(|most| recent_calls >= most);
        self.cooldown_ends.take_if(|ends| !is_full || *ends > now + cooldown);
        let delay = if is_full { self.cooldown_ends.map_or(cooldown, |ends| ends - now) } else { 0 };
        RateStatus { recent_calls, delay_seconds: (delay.max(0) as u32).div_ceil(1000) }
    }

    /// Counts a run, unless it has to wait.
    fn start(&mut self, limits: &ImageLimits, now: i64) -> RateStatus {
        let pace = self.pace(limits, now);
        if pace.delay_seconds == 0 {
            self.runs.push(now);
            self.cooldown_ends = None;
        } else {
            self.cooldown_ends.get_or_insert(now + i64::from(pace.delay_seconds) * 1000);
        }
        pace
    }
}

fn locked(plan: &LicencePlan, step: fn(&mut Usage, &ImageLimits, i64) -> RateStatus) -> Result<RateStatus> {
    if plan.limits.runs_per_minute.is_none() {
        return Ok(RateStatus::default());
    }
    let path = state::folder("")?.join("usage.json");
    let update = || -> io::Result<RateStatus> {
        let (mut file, mut json) =
            (File::options().read(true).write(true).create(true).truncate(false).open(&path)?, Vec::new());
        file.lock()?;
        file.read_to_end(&mut json)?;
        // It is worth a minute, so one that cannot be read starts again.
        let found = serde_json::from_slice(&json).ok().filter(|usage: &Usage| usage.version == FORMAT);
        let mut usage = found.unwrap_or(Usage { version: FORMAT, ..Usage::default() });
        let pace = step(&mut usage, &plan.limits, jiff::Timestamp::now().as_millisecond());
        file.rewind()?;
        file.set_len(0)?;
        file.write_all(&serde_json::to_vec(&usage)?).map(|()| pace)
    };
    update().map_err(|cause| Error::io("write", &path, &cause))
}

pub fn pace(plan: &LicencePlan) -> Result<RateStatus> {
    locked(plan, Usage::pace)
}

/// Counts a run, or fails with `rate_limited`.
pub fn start_run(plan: &LicencePlan) -> Result<()> {
    let RateStatus { recent_calls, delay_seconds } = locked(plan, Usage::start)?;
    if delay_seconds == 0 {
        return Ok(());
    }
    let upgrade_url = plan.upgrade_url.as_deref().unwrap_or_default();
    let message = format!(
        "{recent_calls} runs in a minute is the plan's limit; wait {delay_seconds} s, or upgrade at {upgrade_url}"
    );
    Err(Error::new(Code::RateLimited, message)
        .with("delay_seconds", delay_seconds)
        .with("recent_calls", recent_calls)
        .with("upgrade_url", upgrade_url))
}

/// Calls `run` again after each cooldown, of which `on_wait` hears.
pub fn patiently<T>(cancel: &Cancel, on_wait: &dyn Fn(&Error), mut run: impl FnMut() -> Result<T>) -> Result<T> {
    loop {
        match run() {
            Err(error) if error.code == Code::RateLimited => {
                on_wait(&error);
                let seconds = error.context.get("delay_seconds").and_then(|seconds| seconds.as_u64());
                pause(Duration::from_secs(seconds.unwrap_or(1)), cancel)?;
            }
            outcome => return outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_run_past_the_limit_waits_one_cooldown_until_the_minute_has_room() {
        let limits = ImageLimits { runs_per_minute: Some(3), cooldown_seconds: Some(10), ..ImageLimits::default() };
        let mut usage = Usage::default();
        let delays =
            [0, 1, 2, 20, 26, 30, 31, 62, 200, 100].map(|second| usage.start(&limits, second * 1000).delay_seconds);
        assert_eq!(delays, [0, 0, 0, 10, 4, 0, 10, 0, 0, 0]);
    }
}
