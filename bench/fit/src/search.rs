//! A coordinate search over the constants.

use trimsail_signal::Knobs;

use crate::samples::{Metric, Point, Sample, log_ratio, mean};
use crate::{Codec, Job};

struct Bench<'a, C: Codec> {
    job: &'a Job<C>,
    /// Each picture's results with the constants that the search began with.
    curves: Vec<Vec<Point>>,
}

impl<C: Codec> Bench<'_, C> {
    /// The loss, then the two log ratios of bytes and the mean score.
    ///
    /// Each picture is coded at one quality, which changes with the round: that is cheap, and does not fit the noise.
    fn measure(&self, tuning: &C::Tuning, round: usize, shift: f32) -> [f64; 4] {
        let row = |(i, (sample, curve)): (usize, (&Sample, &Vec<Point>))| {
            let quality = C::QUALITIES[(i + round) % C::QUALITIES.len()];
            let point = C::ours(sample, tuning, quality + shift * (100.0 - quality), self.job.effort);
            [
                log_ratio(point, curve, Metric::Ssimulacra2),
                log_ratio(point, curve, Metric::Butteraugli),
                point.scores[0],
            ]
        };
        let rows: Vec<_> = self.job.samples.iter().zip(&self.curves).enumerate().map(row).collect();
        let [ssimulacra2, butteraugli, score] = [0, 1, 2].map(|column| mean(rows.iter().map(|row| row[column])));
        [ssimulacra2 + self.job.butteraugli * butteraugli, ssimulacra2, butteraugli, score]
    }
}

pub fn run<C: Codec>(job: &Job<C>) {
    /// The mean score to fit at: about the peers' over the qualities that people use.
    const SCORE: f64 = 73.0;
    let mut tuning = job.tuning.clone();
    let [a, b, c, d] = C::QUALITIES;
    let ladder = [a / 2.0, 0.8 * a, a, a.midpoint(b), b, b.midpoint(c), c, c.midpoint(d), d, d.midpoint(100.0)];
    let curve = |sample: &Sample| ladder.map(|quality| C::ours(sample, &tuning, quality, job.effort)).into();
    let bench = Bench { job, curves: job.samples.iter().map(curve).collect() };
    let chosen = |(i, (name, _, step)): (usize, (&str, _, f32))| {
        (step > 0.0 && job.only.split(',').any(|part| name.contains(part))).then_some((i, step))
    };
    let knobs: Vec<(usize, f32)> = tuning.knobs().into_iter().enumerate().filter_map(chosen).collect();
    let mut shift = 0.0;
    for round in 0..job.rounds {
        for group in knobs.chunks(6) {
            // Most constants move the score too. Hold it, or the search drifts to other qualities.
            let score = bench.measure(&tuning, round, shift)[3];
            shift = (shift + 0.04 * (SCORE - score) as f32).clamp(-1.2, 0.8);
            let mut here = bench.measure(&tuning, round, shift);
            for &(knob, step) in group {
                let moved = |steps: f32| {
                    let mut moved = tuning.clone();
                    *moved.knobs()[knob].1 += steps * step;
                    moved
                };
                let [below, above] = [-1.0, 1.0].map(|steps| bench.measure(&moved(steps), round, shift)[0]);
                // The foot of the parabola, with some curvature assumed so that noise moves nothing far.
                let curvature = (below + above - 2.0 * here[0]).max(0.0) + 0.001;
                let steps = (0.5 * (below - above) / curvature).clamp(-1.5, 1.5) as f32;
                tuning = moved(steps);
                if steps.abs() > 0.25 {
                    here = bench.measure(&tuning, round, shift);
                }
            }
        }
        let [_, ssimulacra2, butteraugli, score] = bench.measure(&tuning, round, shift);
        println!(
            "round {round}: {:.4} and {:.4} of the bytes at the start, at {score:.1}",
            ssimulacra2.exp(),
            butteraugli.exp()
        );
        let values: Vec<_> = tuning.knobs().into_iter().map(|(name, value, _)| format!("{name}={value:.3}")).collect();
        println!("{}", values.join(" "));
    }
}
