//! Prefix codes, as lossless WebP stores them (RFC 9649, section 3.7.2.1).

use trimsail_signal::code_lengths;

use super::bits::Bits;

const MAX_LENGTH: u8 = 15;

/// A symbol's bits, and how many they are.
#[derive(Clone, Copy, Default)]
pub struct Word {
    pub bits: u16,
    pub length: u8,
}

/// Makes a code for `counts`, writes its description, and returns each symbol's word.
pub fn write_code(counts: &[u32], bits: &mut Bits) -> Vec<Word> {
    let exact = code_lengths(counts, MAX_LENGTH);
    let used: Vec<u32> = (0..counts.len() as u32).filter(|&symbol| counts[symbol as usize] > 0).take(3).collect();
    if used.len() <= 2 && used.iter().all(|&symbol| symbol < 256) {
        write_simple(&used, bits);
        return words(&exact);
    }
    let total_bits = |lengths: &Vec<u8>| {
        let mut description = Bits::default();
        write_lengths(lengths, &mut description);
        let symbols = counts.iter().zip(lengths).map(|(&count, &length)| u64::from(count) * u64::from(length));
        description.len() as u64 + symbols.sum::<u64>()
    };
    let lengths = std::cmp::min_by_key(exact, code_lengths(&levelled(counts), MAX_LENGTH), total_bits);
    write_lengths(&lengths, bits);
    words(&lengths)
}

/// `counts` with each stretch of like values at its mean, since equal lengths are cheap to describe.
fn levelled(counts: &[u32]) -> Vec<u32> {
    const SHORTEST_REPEAT: usize = 4;
    let mut levelled = Vec::with_capacity(counts.len());
    let is_gap = |at: usize| counts[at..].iter().take(SHORTEST_REPEAT).all(|&count| count == 0);
    while levelled.len() < counts.len() {
        let start = levelled.len();
        let (mut length, mut sum) = (1, u64::from(counts[start]));
        while sum > 0 && start + length < counts.len() && !is_gap(start + length) {
            let (next, mean) = (u64::from(counts[start + length]), sum / length as u64);
            // Counts vary by about their square root from chance alone.
            if next.abs_diff(mean).pow(2) > 4 * mean + 4 {
                break;
            }
            length += 1;
            sum += next;
        }
        if length >= SHORTEST_REPEAT {
            levelled.resize(start + length, ((sum + length as u64 / 2) / length as u64).max(1) as u32);
        } else {
            levelled.push(counts[start]);
        }
    }
    levelled
}

fn write_simple(used: &[u32], bits: &mut Bits) {
    let first = used.first().copied().unwrap_or(0);
    bits.put(1, 1);
    bits.put(u32::from(used.len() == 2), 1);
    bits.put(u32::from(first > 1), 1);
    bits.put(first, if first > 1 { 8 } else { 1 });
    if let Some(&second) = used.get(1) {
        bits.put(second, 8);
    }
}

/// A length or a run of lengths: its symbol, its extra bits and their number.
type Item = (usize, u32, u32);

fn items(lengths: &[u8]) -> Vec<Item> {
    let (mut items, mut previous) = (Vec::new(), 8);
    for run in lengths.chunk_by(|a, b| a == b) {
        let (length, mut left) = (run[0], run.len() as u32);
        while left > 0 {
            let (item, taken) = match (length, left) {
                (0, 11..) => ((18, left.min(138) - 11, 7), left.min(138)),
                (0, 3..) => ((17, left - 3, 3), left),
                (_, 3..) if length == previous => ((16, left.min(6) - 3, 2), left.min(6)),
                _ => ((length.into(), 0, 0), 1),
            };
            items.push(item);
            left -= taken;
            if length > 0 {
                previous = length;
            }
        }
    }
    items
}

fn write_lengths(lengths: &[u8], bits: &mut Bits) {
    const ORDER: [usize; 19] = [17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
    let mut items = items(lengths);
    // Stating the number of items costs about as much as two runs of zeros.
    let needed = items.iter().rposition(|(symbol, ..)| !matches!(symbol, 0 | 17 | 18)).map_or(0, |last| last + 1);
    let is_cut = needed >= 2 && items.len() - needed >= 2;
    if is_cut {
        items.truncate(needed);
    }
    let mut counts = [0; ORDER.len()];
    items.iter().for_each(|&(symbol, ..)| counts[symbol] += 1);
    let item_lengths = code_lengths(&counts, 7);
    let listed = ORDER.iter().rposition(|&symbol| item_lengths[symbol] > 0).map_or(4, |last| (last + 1).max(4));
    bits.put(0, 1); // Not a simple code.
    bits.put(listed as u32 - 4, 4);
    ORDER[..listed].iter().for_each(|&symbol| bits.put(item_lengths[symbol].into(), 3));
    bits.put(is_cut.into(), 1);
    if is_cut {
        let stated = needed as u32 - 2;
        let more_pairs = stated.max(1).ilog2() / 2;
        bits.put(more_pairs, 3);
        bits.put(stated, 2 + 2 * more_pairs);
    }
    let words = words(&item_lengths);
    for (symbol, extra, count) in items {
        bits.put(words[symbol].bits.into(), words[symbol].length.into());
        bits.put(extra, count);
    }
}

/// The canonical code. A lone symbol takes no bits.
fn words(lengths: &[u8]) -> Vec<Word> {
    let mut used: Vec<usize> = (0..lengths.len()).filter(|&symbol| lengths[symbol] > 0).collect();
    used.sort_by_key(|&symbol| lengths[symbol]);
    let (mut words, mut next) = (vec![Word::default(); lengths.len()], 0_u16);
    for &symbol in used.iter().filter(|_| used.len() > 1) {
        words[symbol] = Word { bits: next.reverse_bits(), length: lengths[symbol] };
        next = next.wrapping_add(1 << (16 - lengths[symbol]));
    }
    words
}
