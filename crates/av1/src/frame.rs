//! From a picture to a frame.

use trimsail_base::workers;
use trimsail_signal::{Stop, step_at};

use crate::bitstream::block::Tools;
use crate::bitstream::headers::Headers;
use crate::copies::Repeats;
use crate::effort::Effort;
use crate::kernels::quantise::{PER_BIT, Thresholds};
use crate::layout::Layout;
use crate::quantisers::Quantisers;
use crate::scales::ScaleCache;
use crate::search::FrameSettings;
use crate::tile::Tile;
use crate::{Picture, Plane, SCALE, Tuning};

/// Print takes little of a picture's area and many of its bytes, so it repays a wider search.
const MORE_FOR_PRINT: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fidelity {
    /// 1 to 100, on sharp's scale.
    Lossy(f32),
    /// As lossy, for one plane of opacity: samples of 0 and of 255 stay exact.
    Alpha(f32),
    Lossless,
}

impl Fidelity {
    pub(crate) fn quality(self) -> Option<f32> {
        match self {
            Self::Lossy(quality) | Self::Alpha(quality) => Some(quality),
            Self::Lossless => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub fidelity: Fidelity,
    /// 0 (fastest) to 9 (smallest).
    pub effort: u8,
    /// Try the tools for text and flat colour.
    pub is_drawn: bool,
    /// Print and what is around it get this quality, where it is higher than that of the rest.
    pub print_quality: Option<f32>,
    pub threads: usize,
}

pub struct Frame {
    /// The sequence header and the frame.
    pub bytes: Vec<u8>,
    /// The contents of the item's `av1C` box.
    pub configuration: [u8; 4],
    /// The sequence header for a file with a colour profile.
    profiled_sequence: Vec<u8>,
}

impl Frame {
    /// [`Self::bytes`] in two parts, with a sequence header that leaves the colour space to a profile.
    pub fn beside_profile(&self) -> [&[u8]; 2] {
        // A sequence header is short, so its second byte is its length.
        [&self.profiled_sequence, &self.bytes[2 + usize::from(self.bytes[1])..]]
    }
}

/// # Panics
/// If a side is zero or over 65,536, or a plane is not of the picture's size.
pub fn encode(picture: &Picture, options: &Options) -> Frame {
    encode_tuned(picture, options, &Tuning::FITTED).0
}

/// [`encode`], or `None` if it was stopped.
pub fn encode_until(picture: &Picture, options: &Options, stop: Stop) -> Option<Frame> {
    code(picture, options, &Tuning::FITTED, stop).map(|(frame, _)| frame)
}

/// [`encode`] with other constants than the fitted ones. It also returns each tile's planes as the decoder will have
/// them before its filters.
pub fn encode_tuned(picture: &Picture, options: &Options, tuning: &Tuning) -> (Frame, Vec<Vec<Plane>>) {
    code(picture, options, tuning, &|| false).expect("nothing stops it")
}

fn code(picture: &Picture, options: &Options, tuning: &Tuning, stop: Stop) -> Option<(Frame, Vec<Vec<Plane>>)> {
    assert!([picture.width, picture.height].iter().all(|side| (1..=65_536).contains(side)), "AV1 cannot hold the size");
    let keeps_extremes = matches!(options.fidelity, Fidelity::Alpha(_));
    // Only a palette can always keep them.
    let options = &Options { is_drawn: options.is_drawn || keeps_extremes, ..*options };
    let repeats = repeats_worth_copying(picture, options, tuning);
    let has_copies = !repeats.is_empty();
    let layout = Layout::new(picture.width, picture.height, has_copies);
    let mut repeats = repeats.into_iter();
    let areas: Vec<_> = layout.tiles.iter().map(|&area| (area, repeats.next())).collect();
    let prepare = |(area, repeats)| (!stop()).then(|| Tile::new(picture, area, repeats, options, tuning));
    let tiles: Vec<Tile> = workers::map(areas, options.threads, prepare).into_iter().collect::<Option<_>>()?;
    let quantisers = choose_quantisers(picture, &tiles, options, tuning);
    let tools = Tools {
        is_lossless: options.fidelity == Fidelity::Lossless,
        has_palettes: options.is_drawn || tiles.iter().any(|tile| tile.has_print(tuning)),
        has_copies,
        segments: quantisers.segments.len(),
    };
    let in_parts = |bits: f32| (bits * PER_BIT) as i16;
    let frame = FrameSettings {
        quantisers: &quantisers,
        scales: ScaleCache::new(&quantisers, tiles[0].bands(), tuning.window_spread),
        thresholds: Thresholds {
            guessed: in_parts(tuning.guessed_bits),
            last: in_parts(tuning.last_bits),
            level: in_parts(tuning.level_bits),
        },
        tools,
        is_drawn: options.is_drawn,
        keeps_extremes,
        efforts: efforts(picture, options, has_copies),
        tuning,
    };
    let coded = workers::map(tiles, options.threads, |tile| tile.code(&frame, picture.chroma_shift(), stop));
    let (coded, planes): (Vec<_>, _) = coded.into_iter().collect::<Option<_>>()?;
    let headers = Headers { picture, layout: &layout, quantisers: &quantisers, tools };
    let bytes = [headers.sequence(true), headers.frame(&coded)].concat();
    Some((Frame { bytes, configuration: headers.configuration(), profiled_sequence: headers.sequence(false) }, planes))
}

/// The efforts for most of the picture, and for its print.
fn efforts(picture: &Picture, options: &Options, has_copies: bool) -> [Effort; 2] {
    let level = match options.fidelity {
        // Most of a drawing is flat or repeated, which leaves time for the rest of it.
        Fidelity::Lossy(_) if has_copies => options.effort + 2,
        // A cut-out shares its time with an alpha plane.
        Fidelity::Lossy(_) if picture.opacity.is_some() => options.effort.saturating_sub(1),
        Fidelity::Lossy(_) if options.is_drawn => options.effort + 1,
        _ => options.effort,
    };
    [level, level + MORE_FOR_PRINT].map(Effort::of)
}

fn choose_quantisers(picture: &Picture, tiles: &[Tile], options: &Options, tuning: &Tuning) -> Quantisers {
    let Some(quality) = options.fidelity.quality() else { return Quantisers::lossless() };
    let levels: Vec<f32> = tiles.iter().flat_map(|tile| tile.levels(tuning)).collect();
    let has_ground = tiles.iter().any(Tile::has_ground);
    let quantisers =
        Quantisers::new(step_at(&SCALE, quality), &levels, has_ground, picture.chroma_shift() == 1, tuning);
    match options.fidelity {
        // The filters would move samples that must stay exact.
        Fidelity::Alpha(_) => quantisers.unfiltered(),
        _ => quantisers,
    }
}

/// Those of each tile of a frame with copies, or none if the frame is better without.
fn repeats_worth_copying(picture: &Picture, options: &Options, tuning: &Tuning) -> Vec<Repeats> {
    // A copy of halved chroma from an odd offset would be a blur.
    if !options.is_drawn || picture.chroma_shift() > 0 {
        return Vec::new();
    }
    let find = |area| {
        let planes = picture.tile(area);
        let repeats = Repeats::new(&planes[0]);
        (repeats.count(&planes), repeats)
    };
    let areas = Layout::new(picture.width, picture.height, true).tiles;
    let (counts, repeats): (Vec<_>, _) = workers::map(areas, options.threads, find).into_iter().unzip();
    let [detailed, repeated] = [0, 1].map(|kind| counts.iter().map(|count| count[kind]).sum::<usize>() as f32);
    if repeated > tuning.copies_from * detailed { repeats } else { Vec::new() }
}
