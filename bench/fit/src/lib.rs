//! Fits an encoder's constants to a set of PNG photographs, and measures the result beside a peer.
#![allow(clippy::print_stdout)]

mod job;
mod print;
mod samples;
mod search;

use std::time::Instant;

use trimsail_signal::Knobs;

pub use job::Job;
pub use samples::{Metric, Point, Sample, log_ratio, mean, mean_log_ratio};

/// An encoder, and the peer whose scale of qualities it follows.
pub trait Codec {
    type Tuning: Knobs;
    const FITTED: Self::Tuning;
    /// The range that people use.
    const QUALITIES: [f32; 4];
    const DEFAULT_QUALITY: f32;
    /// The bytes that a file has beside what `encode` returns.
    const CONTAINER: usize;

    fn encode(sample: &Sample, tuning: &Self::Tuning, quality: f32, effort: u8) -> Vec<u8>;
    fn peer(sample: &Sample, quality: f32) -> Vec<u8>;
    /// To RGB.
    fn decode(sample: &Sample, frame: &[u8]) -> Vec<u8>;

    fn judge(sample: &Sample, frame: &[u8]) -> Point {
        sample.score(frame.len() + Self::CONTAINER, &Self::decode(sample, frame))
    }

    fn ours(sample: &Sample, tuning: &Self::Tuning, quality: f32, effort: u8) -> Point {
        Self::judge(sample, &Self::encode(sample, tuning, quality, effort))
    }
}

/// The best of three runs.
pub fn seconds(work: impl Fn()) -> f64 {
    let run = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..3).map(run).fold(f64::INFINITY, f64::min)
}
