//! A slice's data (7.3.8), read from one coding tree block to the next.

mod cabac;
mod modes;
mod residual;
mod sao;
mod tree;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use crate::headers::Headers;
use crate::pixels::PaddedPlane;
use crate::pixels::deblock::Units;
use crate::pixels::offsets::Offsets;
use cabac::{Cabac, initial_states};
use tree::{Reader, Square};

/// A picture before its filters, and what they need.
pub struct Slice {
    pub planes: [PaddedPlane; 3],
    pub units: Units,
    /// For each plane and coding tree block, or for none.
    pub offsets: [Vec<Offsets>; 3],
}

/// `None` unless `data` holds exactly one whole picture.
#[simd]
pub fn read_slice<S: Simd>(simd: S, headers: &Headers<'_>, data: &[u8]) -> Option<Slice> {
    let Headers { width, height, log2_ctb, slice_qp, .. } = *headers;
    let (across, down) = (width.div_ceil(1 << log2_ctb), height.div_ceil(1 << log2_ctb));
    let mut reader = Reader::new(headers, data);
    let mut next_row_states = initial_states(slice_qp);
    for (row, column) in (0..down).flat_map(|row| (0..across).map(move |column| (row, column))) {
        // In a wavefront, each row is a stream of its own, which starts as the row above was after two blocks.
        if headers.pps.entropy_coding_sync_enabled_flag && row > 0 && column == 0 {
            if !reader.cabac.terminates() {
                return None;
            }
            reader.cabac = Cabac::new(reader.cabac.rest()?);
            reader.states = next_row_states;
            reader.qp = slice_qp;
        }
        sao::read(&mut reader.cabac, &mut reader.states, &headers.slice, across, &mut reader.slice.offsets);
        tree::coding_tree(simd, &mut reader, Square { x: column << log2_ctb, y: row << log2_ctb, log2: log2_ctb })?;
        if column == 1 {
            next_row_states = reader.states;
        }
        reader.cabac.rest()?;
        if reader.cabac.terminates() != (row + 1 == down && column + 1 == across) {
            return None;
        }
    }
    Some(reader.slice)
}
