//! The lengths of a prefix code.

/// Huffman's code length for each symbol: 0 if it is never used, and 1 if it is the only one.
///
/// Rare symbols are counted as less and less rare until no length is over `limit`. Of symbols with equal counts, an
/// earlier one never has the shorter code.
pub fn code_lengths(counts: &[u32], limit: u8) -> Vec<u8> {
    let mut used: Vec<(u32, usize)> = counts.iter().copied().zip(0..).filter(|&(count, _)| count > 0).collect();
    used.sort_unstable();
    let depths = (0..=32)
        .map(|doublings| leaf_depths(used.iter().map(|&(count, _)| u64::from(count).max(1 << doublings)).collect()))
        .find(|depths| depths.iter().all(|&depth| depth <= limit))
        .expect("equal counts give a balanced tree");
    let mut lengths = vec![0; counts.len()];
    for (&(_, symbol), depth) in used.iter().zip(depths) {
        lengths[symbol] = depth.max(1);
    }
    lengths
}

/// `weights` ascend. So do the sums that are made from them, which makes two queues enough.
fn leaf_depths(mut weights: Vec<u64>) -> Vec<u8> {
    let leaves = weights.len();
    let mut parents = vec![0; (2 * leaves).saturating_sub(1)];
    let (mut next_leaf, mut next_sum) = (0, leaves);
    for parent in leaves..parents.len() {
        let mut sum = 0;
        for _ in 0..2 {
            let takes_leaf = next_leaf < leaves && (next_sum == parent || weights[next_leaf] <= weights[next_sum]);
            let child = if takes_leaf { &mut next_leaf } else { &mut next_sum };
            parents[*child] = parent;
            sum += weights[*child];
            *child += 1;
        }
        weights.push(sum);
    }
    let mut depths = vec![0; parents.len()];
    for node in (0..parents.len().saturating_sub(1)).rev() {
        depths[node] = depths[parents[node]] + 1;
    }
    depths.truncate(leaves);
    depths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_symbols_get_short_codes() {
        assert_eq!(code_lengths(&[1, 0, 9, 1, 3], 15), [3, 0, 1, 3, 2]);
        assert_eq!(code_lengths(&[0, 7], 15), [0, 1]);
        assert_eq!(code_lengths(&[0, 0], 15), [0, 0]);
    }

    #[test]
    fn a_limited_code_is_still_complete() {
        let lengths = code_lengths(&std::array::from_fn::<_, 30, _>(|symbol| 1 << symbol), 7);
        assert_eq!(lengths.iter().map(|&length| 128 >> length).sum::<u32>(), 128);
        assert_eq!(lengths.iter().max(), Some(&7));
    }
}
