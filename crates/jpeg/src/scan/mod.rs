//! Entropy coding: a frame's levels as one sequential scan, or as several progressive ones.

mod huffman;
mod symbols;

use fearless_simd::dispatch;
use trimsail_signal::vector_level;

use crate::frame::{Frame, marker, push_segment};
use huffman::Token;

/// What a progressive scan holds of one component's levels after the mean.
#[derive(Clone, Copy)]
pub struct Band {
    component: usize,
    first: u8,
    last: u8,
    /// How many low bits are left for later scans.
    shift: u8,
    is_refinement: bool,
}

/// How one component's levels are spread over scans.
#[derive(Clone, Copy)]
pub struct Progression {
    /// The last place of the first band. With 63, there is no second.
    pub split: u8,
    /// How many low bits come later, each in a scan of its own.
    pub held_bits: u8,
}

impl Progression {
    /// What came within a hundredth of the smallest on photos with as many levels to a block.
    pub fn likely_best(frame: &Frame, component: usize) -> Self {
        let plane = &frame.components[component].plane;
        let (split, held_bits) = match plane.levels.len() / plane.blocks.len() {
            0..6 if component > 0 => (63, 0),
            0..8 => (2, 0),
            8..14 => (9, 0),
            _ => (5, 1),
        };
        Self { split, held_bits }
    }

    fn bands(self, component: usize) -> impl Iterator<Item = Band> {
        let band = move |first, last, shift, is_refinement| Band { component, first, last, shift, is_refinement };
        let firsts = [band(1, self.split, self.held_bits, false), band(self.split + 1, 63, self.held_bits, false)];
        let refinements = (0..self.held_bits).rev().map(move |shift| band(1, 63, shift, true));
        firsts.into_iter().filter(|band| band.first <= band.last).chain(refinements)
    }

    /// The bytes that its scans take.
    pub fn size(self, frame: &Frame, component: usize) -> usize {
        let (mut scans, mut tokens) = (Vec::new(), Vec::new());
        self.bands(component).for_each(|band| write_band(frame, band, &mut tokens, &mut scans));
        scans.len()
    }
}

/// Writes the rest of a file, from its tables to its end. Without `progressions`, one for each component, it is sequential.
pub fn write_frame(frame: &Frame, progressions: Option<&[Progression]>, file: &mut Vec<u8>) {
    let is_sequential = progressions.is_none();
    frame.write_header(if is_sequential { marker::SEQUENTIAL } else { marker::PROGRESSIVE }, file);

    let mut tokens = Vec::new();
    dispatch!(vector_level(), simd => symbols::interleaved(simd, frame, is_sequential, &mut tokens));
    let mut header = vec![frame.components.len() as u8];
    for (index, component) in frame.components.iter().enumerate() {
        header.extend([component.id, if index == 0 { 0 } else { 0x10 | u8::from(is_sequential) }]);
    }
    header.extend([0, if is_sequential { 63 } else { 0 }, 0]);
    write_scan(&header, &tokens, file);

    // Each component has its turn before any has another, so that colour and outlines both arrive early.
    let progressions = progressions.unwrap_or_default().iter().enumerate();
    let mut bands: Vec<_> = progressions.flat_map(|(component, scans)| scans.bands(component).enumerate()).collect();
    bands.sort_by_key(|&(turn, _)| turn);
    bands.into_iter().for_each(|(_, band)| write_band(frame, band, &mut tokens, file));
    file.extend([0xff, marker::END_OF_IMAGE]);
}

fn write_band(frame: &Frame, band: Band, tokens: &mut Vec<Token>, file: &mut Vec<u8>) {
    tokens.clear();
    match band.is_refinement {
        true => dispatch!(vector_level(), simd => symbols::refinement(simd, frame, band, tokens)),
        false => dispatch!(vector_level(), simd => symbols::first(simd, frame, band, tokens)),
    }
    let earlier_shift = if band.is_refinement { band.shift + 1 } else { 0 };
    let header = [1, frame.components[band.component].id, 0, band.first, band.last, earlier_shift << 4 | band.shift];
    write_scan(&header, tokens, file);
}

fn write_scan(header: &[u8], tokens: &[Token], file: &mut Vec<u8>) {
    let code = huffman::write_tables(tokens, file);
    push_segment(file, marker::START_OF_SCAN, header);
    dispatch!(vector_level(), simd => huffman::write_bits(simd, tokens, &code, file));
}
