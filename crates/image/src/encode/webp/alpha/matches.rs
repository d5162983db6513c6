//! Finds the copies in a plane (RFC 9649, section 3.6.2.2).

const MAX_LENGTH: usize = 4096;
/// The first distance codes name pixels close by. The rest are plain distances.
const NEARBY_CODES: usize = 120;
const MAX_DISTANCE: usize = (1 << 20) - NEARBY_CODES;
/// How many nearby pixels are always tried, and at most how many earlier places that begin with the same four values.
const NEARBY_TRIED: usize = 12;
pub(super) const WAYS: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Search {
    /// Each pass after the first uses the prices that the last one's tokens would have.
    pub passes: usize,
    pub ways: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Token {
    Literal(u8),
    /// `distance` is a distance code.
    Copy {
        length: u16,
        distance: u32,
    },
}

/// A length or a distance code as a symbol, its extra bits, and their number.
pub(super) fn split(value: u32) -> (usize, u32, u32) {
    let value = value - 1;
    let count = (value | 2).ilog2() - 1;
    ((2 * count + (value >> count)) as usize, value & ((1 << count) - 1), count)
}

pub(super) struct Histogram {
    /// Literals, then lengths.
    pub symbols: [u32; 280],
    pub distances: [u32; 40],
}

impl Histogram {
    pub fn of(tokens: &[Token]) -> Self {
        let mut counts = Self { symbols: [0; 280], distances: [0; 40] };
        for token in tokens {
            match *token {
                Token::Literal(value) => counts.symbols[usize::from(value)] += 1,
                Token::Copy { length, distance } => {
                    counts.symbols[256 + split(length.into()).0] += 1;
                    counts.distances[split(distance).0] += 1;
                }
            }
        }
        counts
    }
}

/// The bits for each symbol, in sixteenths. Whole numbers keep the output the same on every machine.
fn prices<const N: usize>(counts: &[u32; N]) -> [i32; N] {
    let log = |count: u64| (16 * count.ilog2() + ((count << 4 >> count.ilog2()) & 15) as u32) as i32;
    let total = log(counts.iter().map(|&count| u64::from(count) + 1).sum());
    counts.map(|count| (total - log(u64::from(count) + 1)).max(16))
}

/// About the bits that `values` would take with no copies but of zeros.
pub(super) fn literal_bits(values: &[u8]) -> f32 {
    const EVERY: usize = 7;
    let mut counts = [0; 256];
    values.iter().step_by(EVERY).for_each(|&value| counts[usize::from(value)] += 1);
    counts.iter().zip(prices(&counts)).skip(1).map(|(&count, price)| count as f32 * price as f32).sum::<f32>()
        * EVERY as f32
        / 16.0
}

pub(super) fn parse(values: &[u8], width: usize, Search { passes, ways }: Search) -> Vec<Token> {
    let mut parser = Parser { values, nearby: nearby(width), symbols: [7 * 16; 280], distances: [4 * 16; 40] };
    parser.symbols[256..].fill(5 * 16);
    let mut tokens = parser.pass(ways);
    for _ in 1..passes {
        let counts = Histogram::of(&tokens);
        (parser.symbols, parser.distances) = (prices(&counts.symbols), prices(&counts.distances));
        tokens = parser.pass(ways);
    }
    tokens
}

/// The distance that each of the first codes stands for: the RFC's table lists the pixels nearest first.
fn nearby(width: usize) -> Vec<usize> {
    let mut offsets: Vec<(isize, isize)> =
        (0..8).flat_map(|y| (-7..=8).map(move |x| (x, y))).filter(|&(x, y)| y > 0 || x > 0).collect();
    offsets.sort_by_key(|&(x, y)| (x * x + y * y, x.abs(), x < 0));
    offsets.into_iter().map(|(x, y)| (x + y * width as isize).max(1) as usize).collect()
}

struct Parser<'a> {
    values: &'a [u8],
    nearby: Vec<usize>,
    symbols: [i32; 280],
    distances: [i32; 40],
}

#[derive(Clone, Copy, Default)]
struct Match {
    length: usize,
    code: u32,
    saving: i32,
}

impl Parser<'_> {
    fn pass(&self, ways: usize) -> Vec<Token> {
        let table_bits = self.values.len().ilog2().clamp(8, 17) - ways.ilog2();
        let mut seen = vec![0_u32; ways << table_bits];
        let slot = |at: usize| {
            let four = self.values[at..].first_chunk().map_or(0, |&four| u32::from_le_bytes(four));
            let start = (four.wrapping_mul(0x9e37_79b1) >> (32 - table_bits)) as usize * ways;
            start..start + ways
        };
        let (mut tokens, mut at) = (Vec::new(), 0);
        while at < self.values.len() {
            let best = self.best_match(at, &seen[slot(at)]);
            tokens.push(match best.length {
                0 => Token::Literal(self.values[at]),
                length => Token::Copy { length: length as u16, distance: best.code },
            });
            let end = at + best.length.max(1);
            // The inside of a long copy is mostly one value, and is in the table already.
            for at in at..end.min(at + 8) {
                let places = &mut seen[slot(at)];
                places.copy_within(..ways - 1, 1);
                places[0] = at as u32;
            }
            at = end;
        }
        tokens
    }

    fn best_match(&self, at: usize, earlier: &[u32]) -> Match {
        let ahead = &self.values[at..self.values.len().min(at + MAX_LENGTH)];
        let mut best = Match::default();
        let mut consider = |distance: usize, code: usize| {
            let source = &self.values[at - distance..];
            // Later codes cost more, so they must be longer to win.
            if ahead.get(best.length).is_none_or(|&next| next != source[best.length]) || ahead[0] != source[0] {
                return;
            }
            let length = common_length(ahead, source);
            if length > best.length {
                let ((symbol, _, extra), (far, _, far_extra)) = (split(length as u32), split(code as u32));
                let price = self.symbols[256 + symbol] + self.distances[far] + 16 * (extra + far_extra) as i32;
                let saving = self.worth(at, length) - price;
                if saving > best.saving {
                    best = Match { length, code: code as u32, saving };
                }
            }
        };
        for (index, &distance) in
            self.nearby[..NEARBY_TRIED].iter().enumerate().filter(|(_, distance)| **distance <= at)
        {
            consider(distance, index + 1);
        }
        for distance in
            earlier.iter().map(|&place| at - place as usize).filter(|distance| (1..=MAX_DISTANCE).contains(distance))
        {
            let is_close = distance <= self.nearby[NEARBY_CODES - 1];
            let index = is_close.then(|| self.nearby.iter().position(|&near| near == distance)).flatten();
            consider(distance, index.map_or(distance + NEARBY_CODES, |index| index + 1));
        }
        best
    }

    /// What it would take to code these values some other way. A long stretch would be another copy, so it counts little.
    fn worth(&self, at: usize, length: usize) -> i32 {
        const COUNTED: usize = 12;
        let literals = self.values[at..at + length.min(COUNTED)].iter().map(|&value| self.symbols[usize::from(value)]);
        literals.sum::<i32>() + (length.saturating_sub(COUNTED) as i32) * 16
    }
}

fn common_length(ahead: &[u8], source: &[u8]) -> usize {
    let (words, _) = ahead.as_chunks::<8>();
    for (index, (a, b)) in words.iter().zip(source.as_chunks::<8>().0).enumerate() {
        let difference = u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b);
        if difference != 0 {
            return index * 8 + difference.trailing_zeros() as usize / 8;
        }
    }
    let done = words.len() * 8;
    done + ahead[done..].iter().zip(&source[done..]).take_while(|(a, b)| a == b).count()
}
