//! Fits the encoder's constants, and measures the result beside sharp. Run it with no arguments for its tasks.
//!
//! sharp's files are read from `$PEER/QUALITY/NAME.avif`. Set `DRAWN` for screenshots.

mod rav1d;

use std::error::Error;

use trimsail_av1::{Fidelity, Options, Picture, SCALE, Tuning, encode_tuned};
use trimsail_fit::{Codec, Job, Point, Sample};

/// The bytes that an AVIF file has beside its frame.
const CONTAINER: usize = 275;

struct Av1;

impl Codec for Av1 {
    type Tuning = Tuning;
    const FITTED: Tuning = Tuning::FITTED;
    const QUALITIES: [f32; 4] = [38.0, 50.0, 64.0, 78.0];

    fn encode(sample: &Sample, tuning: &Tuning, quality: f32, effort: u8) -> Vec<u8> {
        let planes = trimsail_signal::to_ycbcr::<3>(sample.rgb.as_chunks().0);
        let planes = planes.each_ref().map(Vec::as_slice);
        let picture = Picture { width: sample.width, height: sample.height, planes: &planes, opacity: None };
        let is_drawn = std::env::var_os("DRAWN").is_some();
        encode_tuned(&picture, &Options { fidelity: Fidelity::Lossy(quality), effort, is_drawn, threads: 1 }, tuning)
            .0
            .bytes
    }

    fn peer(sample: &Sample, quality: f32) -> Vec<u8> {
        let file = sample.peer_file(quality, "avif");
        file[file.windows(4).position(|name| name == b"mdat").expect("the file has data") + 4..].to_vec()
    }

    fn judge(sample: &Sample, frame: &[u8]) -> Point {
        let planes = rav1d::decode(frame, true);
        let pixel = |i: usize| {
            let [y, cb, cr] = [0, 1, 2].map(|plane| f32::from(planes[plane].samples[i]) - 128.0);
            [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb].map(|value| (value + 128.5) as u8)
        };
        let rgb: Vec<_> = (0..sample.width * sample.height).map(pixel).collect();
        sample.score(frame.len() + CONTAINER, rgb.as_flattened())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    Job::<Av1>::from_arguments()?.run(&SCALE)
}
