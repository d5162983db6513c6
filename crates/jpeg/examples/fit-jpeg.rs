//! Fits the encoder's constants, and measures the result beside sharp with mozjpeg's settings. Run it with no
//! arguments for its tasks. sharp's files are read from `$PEER/QUALITY/NAME.jpg`.

use std::error::Error;

use libjpeg_turbo_rs::{PixelFormat, decompress_to};
use trimsail_fit::{Codec, Job, Sample};
use trimsail_jpeg::{Options, Picture, SCALE, Tuning, encode};
use trimsail_signal::to_ycbcr;

struct Jpeg;

impl Codec for Jpeg {
    type Tuning = Tuning;
    const FITTED: Tuning = Tuning::FITTED;
    const QUALITIES: [f32; 4] = [55.0, 70.0, 82.0, 92.0];
    const DEFAULT_QUALITY: f32 = 80.0;
    const CONTAINER: usize = 0;

    fn encode(sample: &Sample, tuning: &Tuning, quality: f32, effort: u8) -> Vec<u8> {
        let planes = to_ycbcr::<3>(sample.rgb.as_chunks().0);
        let planes = planes.each_ref().map(Vec::as_slice);
        let picture = Picture { width: sample.width as u16, height: sample.height as u16, planes };
        encode(&picture, Options { quality, is_progressive: effort > 0, keeps_chroma: false }, tuning)
    }

    fn peer(sample: &Sample, quality: f32) -> Vec<u8> {
        sample.peer_file(quality, "jpg")
    }

    fn decode(_: &Sample, file: &[u8]) -> Vec<u8> {
        decompress_to(file, PixelFormat::Rgb).expect("the file decodes").data
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    Job::<Jpeg>::from_arguments()?.run(&SCALE)
}
