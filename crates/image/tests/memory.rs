//! Holds each estimate of memory to the peak that its job really reaches. Each job runs in a process of its own, a copy
//! of this one, so that the peak counts the C libraries too and nothing that an earlier job left behind.
#![cfg(target_os = "linux")]

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use trimsail_base::cores;
use trimsail_image::{
    Bounds, Context, Quality, Settings, Size, Target, convert, decode, encode, probe, score, scoring_memory,
    trial_memory, working_memory,
};

const JOB: &str = "TRIMSAIL_MEMORY_JOB";
const AUTO: Quality = Quality::Score(75.0);
const FIXED: Quality = Quality::Fixed(80);
const USUAL: Size = Size::new(1600, 1200);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    Photo,
    CutOut,
    Drawing,
    DeepCutOut,
    /// A photo, after a conversion.
    Coded(Target),
}

#[derive(Clone, Copy, Debug)]
enum Job {
    Convert(Target, Quality),
    Shrink(u32),
    /// Encode, and decode the result to check it.
    Trial(Target),
    Score,
}

fn jobs() -> Vec<(Source, Size, Job)> {
    use {Job::*, Source::*, Target::*};
    let mut jobs = vec![
        (CutOut, USUAL, Convert(Webp, AUTO)),
        (CutOut, USUAL, Convert(Webp, Quality::Lossless)),
        (CutOut, USUAL, Convert(Avif, FIXED)),
        (CutOut, USUAL, Convert(Png, FIXED)),
        (CutOut, USUAL, Convert(Png, Quality::Lossless)),
        (CutOut, USUAL, Convert(Jpeg, AUTO)),
        (CutOut, USUAL, Trial(Webp)),
        (Photo, USUAL, Convert(Webp, FIXED)),
        (Photo, USUAL, Convert(Avif, Quality::Lossless)),
        (Drawing, USUAL, Convert(Auto, AUTO)),
        (Coded(Jpeg), USUAL, Convert(Webp, AUTO)),
        (Photo, Size::new(700, 500), Convert(Webp, AUTO)),
        (Photo, USUAL, Score),
        (CutOut, Size::new(2400, 1800), Score),
        (Photo, Size::new(16_000, 260), Score),
        (Photo, Size::new(8, 20_000), Score),
        (Photo, Size::new(1, 60_000), Convert(Jpeg, AUTO)),
        (Photo, Size::new(1, 200_000), Convert(Png, FIXED)),
        (Photo, Size::new(200_000, 2), Shrink(16_000)),
    ];
    for source in [DeepCutOut, Coded(Jpeg), Coded(Webp), Coded(Avif)] {
        jobs.push((source, Size::new(2400, 1600), Shrink(300)));
    }
    for size in [Size::new(1, 16_000), Size::new(16_000, 1), Size::new(127, 9000)] {
        jobs.extend([Webp, Avif].map(|format| (Photo, size, Convert(format, AUTO))));
    }
    jobs
}

fn file(source: Source, Size { width, height }: Size) -> Vec<u8> {
    let mut seed = 1_u32;
    let mut samples = Vec::new();
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let grain = if source == Source::Drawing { 0 } else { seed >> 28 };
        let alpha = if matches!(source, Source::CutOut | Source::DeepCutOut) { (x + y).min(255) } else { 255 };
        let pixel =
            [x / 9 % 200 + grain, y / 7 % 200 + grain, (x / 9 + y / 7) % 200 + grain, alpha].map(|sample| sample as u8);
        match source {
            Source::DeepCutOut => samples.extend(pixel.into_iter().flat_map(|sample| [sample; 2])),
            _ => samples.extend(pixel),
        }
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_depth(if source == Source::DeepCutOut { png::BitDepth::Sixteen } else { png::BitDepth::Eight });
    encoder.set_compression(png::Compression::Fastest);
    encoder.write_header().unwrap().write_image_data(&samples).unwrap();
    let Source::Coded(format) = source else { return file };
    convert(&file, &Settings { format, quality: FIXED, effort: 1, ..Settings::default() }, &Context::default())
        .unwrap()
        .bytes
}

/// Does `job`, and returns its estimate.
fn run(job: Job, file: &[u8]) -> u64 {
    let (info, context) = (probe(file).unwrap(), &Context::default());
    let open = |file| decode(file, Bounds::NONE, context).unwrap();
    let settings = match job {
        Job::Convert(format, quality) => Settings { format, quality, ..Settings::default() },
        Job::Shrink(width) => Settings { bounds: Bounds::width(width), ..Settings::default() },
        Job::Trial(format) => {
            let (original, settings) = (open(file), Settings { format, quality: FIXED, ..Settings::default() });
            let encoded = encode(&original, &settings, context).unwrap();
            assert_eq!(open(&encoded.bytes).size(), original.size());
            return trial_memory(&info, &settings, &[info.size]);
        }
        Job::Score => {
            score(&open(file), &open(file), context).unwrap();
            return scoring_memory(info.size);
        }
    };
    convert(file, &settings, context).unwrap();
    working_memory(&info, &settings)
}

fn status_bytes(field: &str) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    1024 * line.trim_end_matches("kB").trim().parse::<u64>().unwrap()
}

#[test]
fn every_estimate_covers_its_peak() {
    if let Ok(index) = std::env::var(JOB) {
        let mut file = Vec::new();
        std::io::stdin().read_to_end(&mut file).unwrap();
        // The same peaks on every machine.
        cores::limit(2);
        let before = status_bytes("VmRSS:");
        let estimate = run(jobs()[index.parse::<usize>().unwrap()].2, &file);
        return write!(std::io::stderr(), "{} {estimate}", status_bytes("VmHWM:") - before).unwrap();
    }
    let mut wrong = Vec::new();
    for (index, (source, size, job)) in jobs().into_iter().enumerate() {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.env(JOB, index.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(&file(source, size)).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.success(),
            "{job:?} of {source:?} at {size}: {}",
            String::from_utf8_lossy(&output.stdout)
        );
        let said = String::from_utf8(output.stderr).unwrap();
        let numbers: Vec<u64> = said.split(' ').map(|number| number.parse().unwrap()).collect();
        let (peak, estimate) = (numbers[0] >> 20, numbers[1] >> 20);
        // An estimate far above the peak leaves cores idle.
        if peak > estimate || estimate > 4 * peak + 96 {
            wrong.push(format!("{job:?} of {source:?} at {size} takes {peak} MiB, and is given {estimate}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
