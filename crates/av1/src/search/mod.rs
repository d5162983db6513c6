//! Chooses the blocks of a superblock. Every cost is in bits: those that are written, plus what the errors are worth.

mod block;
mod chroma;
mod copy;
mod layer;
mod luma;
mod palette;
mod partition;
mod residual;
mod scratch;
mod tally;

use self::block::Candidate;
pub use self::scratch::Scratch;
use crate::Plane;
use crate::Tuning;
use crate::bitstream::block::Tools;
use crate::bitstream::model::Model;
use crate::bitstream::prices::Prices;
use crate::block::{Block, Place};
use crate::canvas::Canvas;
use crate::copies::Repeats;
use crate::directions::Directions;
use crate::effort::Effort;
use crate::kernels::quantise::Thresholds;
use crate::masking::{self, Weights};
use crate::quantisers::Quantisers;
use crate::scales::ScaleCache;

/// What holds for a whole frame.
pub struct FrameSettings<'a> {
    pub quantisers: &'a Quantisers,
    pub scales: ScaleCache<'a>,
    pub thresholds: Thresholds,
    pub tools: Tools,
    /// Every block tries the tools for text and flat colour, and not only those with hard edges.
    pub is_drawn: bool,
    /// Whatever changes a sample of 0 or 255 has an infinite cost.
    pub keeps_extremes: bool,
    /// For most superblocks, and for those with print on a photograph.
    pub efforts: [Effort; 2],
    pub tuning: &'a Tuning,
}

pub struct Search<'a> {
    pub frame: &'a FrameSettings<'a>,
    pub effort: Effort,
    pub source: &'a [Plane],
    /// Empty in a lossless frame.
    pub weights: &'a [Weights],
    pub model: &'a Model,
    pub canvas: &'a mut Canvas,
    pub prices: &'a Prices,
    pub scratch: &'a mut Scratch,
    pub directions: &'a Directions,
    /// Where the frame allows copies.
    pub repeats: Option<&'a Repeats>,
    /// Room for a block's candidates.
    pub ranking: Vec<Candidate>,
    /// The best blocks so far, and after them those that are being tried.
    pub blocks: Vec<Block>,
}

impl Search<'_> {
    /// Returns the blocks in the order that they are written, and leaves them on the canvas.
    pub fn superblock(mut self, node: Place) -> Vec<Block> {
        self.canvas.store.clear();
        self.square(node, f32::INFINITY);
        self.blocks
    }

    /// Whether a block should try palettes and the identity transform.
    fn is_drawn(&self, place: Place) -> bool {
        let FrameSettings { tools, is_drawn, tuning, .. } = self.frame;
        *is_drawn || tools.has_palettes && masking::edge_share(self.weights, place) > tuning.drawn_from
    }
}
