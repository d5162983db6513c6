//! Fits the encoder's constants to a set of PNG photographs, and measures the result beside libwebp.
#![allow(clippy::print_stdout)]

mod chart;
mod libwebp;
mod samples;
mod search;

use std::collections::HashMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Instant;

use samples::{Metric, Sample, mean, mean_log_ratio};
use trimsail_vp8::{Options, SCALE, Tuning};

const USAGE: &str = "\
usage: cargo run --release -p trimsail-vp8 --example fit -- TASK [NAME=VALUE]... PNG_OR_FOLDER...

TASK    compare   bytes at equal score, picture by picture
        search    look for better constants, and print them for src/tuning.rs
        steps     print the step for each quality, for src/quality.rs
        pairs     write libwebp's file and one of ours with no more bytes, to look at
        chart     print the ladder of efforts, and draw webp-encoder.svg
        time      seconds to encode
NAME    side=N         use at most N by N pixels of each picture
        effort=N       default 4
        butteraugli=W  also score with butteraugli; in a search, its weight beside SSIMULACRA2's 1
        quality=N      for pairs and time; default 80
        out=FOLDER     where files are written
        rounds=N       of a search
        only=A,B       search only the constants whose names contain A or B
        or any constant of src/tuning.rs, to start from another value";

const QUALITIES: [f32; 4] = [55.0, 70.0, 82.0, 92.0];

fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let Some((task, words)) = words.split_first() else {
        println!("{USAGE}");
        return Ok(());
    };
    let mut settings: HashMap<&str, &str> = words.iter().filter_map(|word| word.split_once('=')).collect();
    let only = settings.remove("only").unwrap_or("");
    let out = settings.remove("out").unwrap_or(".");
    let mut number = |name: &str, default: f32| settings.remove(name).map_or(Ok(default), str::parse);
    let (side, effort) = (number("side", 16383.0)? as usize, number("effort", 4.0)? as u8);
    let (butteraugli, rounds) = (number("butteraugli", 0.0)?, number("rounds", 3.0)? as usize);
    let (mut tuning, quality) = (Tuning::FITTED, number("quality", 80.0)?);
    for (name, value, _) in tuning.knobs() {
        *value = number(name, *value)?;
    }
    if let Some(name) = settings.keys().next() {
        return Err(format!("no setting is called {name}").into());
    }

    let mut paths = Vec::new();
    for path in words.iter().filter(|word| !word.contains('=')).map(PathBuf::from) {
        match path.read_dir() {
            Ok(folder) => paths.extend(folder.flatten().map(|entry| entry.path())),
            Err(_) => paths.push(path),
        }
    }
    paths.sort();
    let samples =
        paths.iter().map(|path| Sample::read(path, side, butteraugli > 0.0)).collect::<Result<Vec<_>, _>>()?;
    match task.as_str() {
        "compare" => compare(&samples, &tuning, effort),
        "search" => search::run(&samples, tuning, effort, butteraugli.into(), rounds, only),
        "chart" => chart::draw(&samples, &tuning, Path::new(out))?,
        "pairs" => pairs(&samples, &tuning, effort, quality, Path::new(out))?,
        "steps" => steps(&samples, &tuning),
        "time" => println!(
            "{:.3} s",
            seconds(|| samples.iter().for_each(|sample| drop(encode(sample, &tuning, quality, effort))))
        ),
        _ => return Err(format!("no task is called {task}").into()),
    }
    Ok(())
}

fn encode(sample: &Sample, tuning: &Tuning, quality: f32, effort: u8) -> Vec<u8> {
    sample.encoder(tuning).encode(&Options { quality, effort, ..Options::default() }).bytes
}

/// The best of three runs.
fn seconds(work: impl Fn()) -> f64 {
    let run = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..3).map(run).fold(f64::INFINITY, f64::min)
}

fn compare(samples: &[Sample], tuning: &Tuning, effort: u8) {
    println!("{:28} bytes at equal SSIMULACRA2, at equal butteraugli; score at 82 over libwebp's", "");
    let print = |name: &str, [ssimulacra2, butteraugli, lead]: [f64; 3]| {
        let butteraugli = if samples[0].has_butteraugli() { format!("{:.3}", butteraugli.exp()) } else { "-".into() };
        println!("{name:28} {:.3}  {butteraugli}  {lead:+.1}", ssimulacra2.exp());
    };
    let row = |sample: &Sample| {
        let curve = QUALITIES.map(|quality| sample.score(&sample.peer(quality)));
        let points = QUALITIES.map(|quality| sample.score(&encode(sample, tuning, quality, effort)));
        let ratio = |metric| mean_log_ratio(&points, &curve, metric);
        let row = [ratio(Metric::Ssimulacra2), ratio(Metric::Butteraugli), points[2].scores[0] - curve[2].scores[0]];
        print(&sample.name, row);
        row
    };
    let rows: Vec<_> = samples.iter().map(row).collect();
    print("all", [0, 1, 2].map(|column| mean(rows.iter().map(|row| row[column]))));
}

/// For each quality, the step whose mean score is a little over libwebp's.
fn steps(samples: &[Sample], tuning: &Tuning) {
    // The lead differs from one set of pictures to another, and none should fall behind.
    const MARGIN: f64 = 0.8;
    let encoders: Vec<_> = samples.iter().map(|sample| sample.encoder(tuning)).collect();
    let ours = |quality: f32| {
        let frames = encoders.iter().map(|encoder| encoder.encode(&Options { quality, ..Options::default() }).bytes);
        mean(samples.iter().zip(frames).map(|(sample, frame)| sample.score(&frame).scores[0]))
    };
    let ours = SCALE.map(|[quality, step, _]| (ours(quality), f64::from(step)));
    for [quality, ..] in SCALE {
        let wanted = mean(samples.iter().map(|sample| sample.score(&sample.peer(quality)).scores[0])) + MARGIN;
        let next = ours.partition_point(|&(score, _)| score < wanted).clamp(1, ours.len() - 1);
        let ((low, coarse), (high, fine)) = (ours[next - 1], ours[next]);
        println!(
            "    [{quality:.1}, {:.1}, {wanted:.1}],",
            coarse * (fine / coarse).powf((wanted - low) / (high - low))
        );
    }
}

fn pairs(samples: &[Sample], tuning: &Tuning, effort: u8, quality: f32, out: &Path) -> std::io::Result<()> {
    let qualities: Vec<f32> = (0..=400_u16).map(|quarters| f32::from(quarters) / 4.0).collect();
    for sample in samples {
        let peer = sample.peer(quality);
        let too_large =
            qualities.partition_point(|&quality| encode(sample, tuning, quality, effort).len() <= peer.len());
        for (side, frame) in
            [("libwebp", peer), ("trimsail", encode(sample, tuning, qualities[too_large.max(1) - 1], effort))]
        {
            std::fs::write(out.join(format!("{}.{side}.webp", sample.name)), libwebp::file(&frame))?;
        }
    }
    Ok(())
}
