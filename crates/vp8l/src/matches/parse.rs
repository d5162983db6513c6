//! The cheapest way through the pixels, by literals and copies.
//!
//! This is a search for the shortest path that visits few of the pixels. The rest of a copy is a copy too, so copies
//! are only taken whole. And a position is passed over when a later one has been reached for no more bits.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::distances::{ABOVE, Distances, MAX_DISTANCE, NEARBY_CODES};
use super::repeats::Repeats;
use super::runs::Run;
use super::{MAX_LENGTH, common_length};
use crate::effort::Search;
use crate::entropy::cache::Cache;
use crate::entropy::tokens::{Match, Token};
use crate::pixel::Pixel;
use crate::tiles::{Cursor, Tiles};

/// Prices are in this fraction of a bit.
pub const BIT: u32 = 16;
/// No copy from afar costs less.
const LEAST_FAR_PRICE: u32 = 12 * BIT;
/// Where this many pixels repeat those before or above them, a literal is not tried.
const SURE_REPEATS: u32 = 8;

pub struct Parser<'a, P> {
    pub pixels: &'a [P],
    pub width: usize,
    /// In the order of their distance codes: from above, and from before.
    pub repeats: &'a [Repeats; 2],
    pub runs: &'a [Run],
    pub distances: &'a Distances,
    pub cache: &'a Cache,
    pub groups: &'a Tiles<u8>,
    /// For each group and symbol.
    pub prices: &'a [Vec<u16>],
    pub search: Search,
}

/// A position, and the last step of the cheapest way to it.
#[derive(Clone, Copy)]
struct Node {
    position: u32,
    cost: u32,
    /// Among the visited nodes.
    parent: u32,
    /// The step's distance code, or 0 for a single pixel.
    code: u32,
}

/// The positions that have been reached but not visited, furthest and dearest first.
#[derive(Default)]
struct Frontier(Vec<Node>);

impl Frontier {
    #[inline(always)]
    fn offer(&mut self, node: Node) {
        let nodes = &mut self.0;
        let mut further = 0;
        while further < nodes.len() && nodes[further].position >= node.position {
            if nodes[further].cost <= node.cost {
                return;
            }
            further += 1;
        }
        let first = further - usize::from(further > 0 && nodes[further - 1].position == node.position);
        let mut carried = node;
        let mut kept = first;
        for index in first..nodes.len() {
            if nodes[index].cost < node.cost {
                let next = nodes[index];
                nodes[kept] = carried;
                carried = next;
                kept += 1;
            }
        }
        nodes.truncate(kept);
        nodes.push(carried);
    }

    /// The furthest position that has been reached for at most `cost`.
    #[inline(always)]
    fn reach(&self, cost: u32) -> usize {
        self.0.iter().find(|node| node.cost <= cost).map_or(0, |node| node.position as usize)
    }
}

/// The steps that lead on from one node.
struct Steps<'a> {
    frontier: &'a mut Frontier,
    prices: &'a [u16],
    from: Node,
    /// What `from` will be among the visited nodes.
    index: u32,
    /// Sources are tried from the cheapest, so a later one has to lead past this position.
    furthest: usize,
}

impl Steps<'_> {
    #[inline(always)]
    fn offer<P: Pixel>(&mut self, token: Token<P>, end: usize, code: u32) {
        let mut cost = self.from.cost;
        token.each_symbol(|symbol, _, extra_bits| cost += u32::from(self.prices[symbol]) + BIT * extra_bits);
        self.frontier.offer(Node { position: end as u32, cost, parent: self.index, code });
    }

    #[inline(always)]
    fn copy(&mut self, end: usize, code: u32) {
        self.offer(Token::<u8>::Copy { length: end as u32 - self.from.position, code }, end, code);
        self.furthest = self.furthest.max(end);
    }

    /// `pixels` end where the longest copy would.
    #[inline(always)]
    fn try_copy<S: Simd, P: Pixel>(&mut self, simd: S, pixels: &[P], distance: usize, distances: &Distances) {
        let at = self.from.position as usize;
        if pixels.get(self.furthest).is_some_and(|&pixel| pixel == pixels[self.furthest - distance]) {
            let end = at + common_length(simd, &pixels[at..], &pixels[at - distance..]);
            if end > self.furthest {
                self.copy(end, distances.code(distance));
            }
        }
    }
}

/// Appends the copies on the way to `last`.
#[inline(always)]
fn trace_back(visited: &[Node], last: Node, matches: &mut Vec<Match>) {
    let (first, mut node) = (matches.len(), last);
    while node.position > visited[0].position {
        let parent = visited[node.parent as usize];
        if node.code > 0 {
            matches.push(Match { start: parent.position, length: node.position - parent.position, code: node.code });
        }
        node = parent;
    }
    matches[first..].reverse();
}

/// The copies in one band of the pixels.
#[simd]
pub fn parse<S: Simd, P: Pixel>(simd: S, parser: &Parser<'_, P>, band: Range<usize>) -> Vec<Match> {
    let Parser { repeats, runs, distances, search, .. } = *parser;
    let pixels = &parser.pixels[..band.end];
    let nearby = &distances.nearby[..search.nearby];
    let (mut matches, mut visited, mut frontier) = (Vec::new(), Vec::new(), Frontier::default());
    let mut cursor = Cursor::new(parser.width, band.start);
    let mut next_run = runs.partition_point(|run| run.start as usize <= band.start);
    // A copy from afar often goes on after a pixel or two that differ.
    let mut last_far = 0;
    let mut node = Node { position: band.start as u32, cost: 0, parent: 0, code: 0 };
    while (node.position as usize) < band.end {
        let at = node.position as usize;
        while runs.get(next_run).is_some_and(|run| run.start as usize <= at) {
            next_run += 1;
        }
        let windows = [repeats[0].window(at), repeats[1].window(at)];
        if frontier.0.is_empty() {
            // Most of a photo has nothing to copy.
            let twos = (windows[0] & windows[0] >> 1 | windows[1] & windows[1] >> 1).trailing_zeros().min(63);
            let mut next = band.end.min(at + twos as usize);
            while let Some(run) = runs.get(next_run).filter(|run| run.start as usize <= next) {
                if run.earlier[0] > 0 {
                    next = at.max(runs[next_run - 1].start as usize);
                    break;
                }
                next_run += 1;
            }
            if next > at {
                node.position = next as u32;
                continue;
            }
        }
        let (x, y) = cursor.move_to(at);
        let prices = &parser.prices[usize::from(parser.groups.at(x, y))][..];
        let limit = band.end.min(at + MAX_LENGTH);
        let mut steps =
            Steps { frontier: &mut frontier, prices, from: node, index: visited.len() as u32, furthest: at };
        for ((repeats, window), code) in repeats.iter().zip(windows).zip(ABOVE..) {
            if window & 1 == 1 {
                steps.copy(repeats.end(at, limit), code);
            }
        }
        for &distance in nearby.iter().skip(repeats.len()).filter(|&&distance| distance <= at) {
            steps.try_copy(simd, &pixels[..limit], distance, distances);
        }
        if let Some(run) = runs.get(next_run).filter(|run| run.earlier[0] > 0) {
            steps.furthest = steps.furthest.max(steps.frontier.reach(node.cost + LEAST_FAR_PRICE)).max(at + 1);
            for chain in 0..2 {
                let mut earlier = run.earlier[chain];
                for _ in 0..search.depth {
                    let source = runs[earlier as usize];
                    let distance = (run.start - source.start) as usize;
                    if earlier == 0 || distance > MAX_DISTANCE.min(at) {
                        break;
                    }
                    steps.try_copy(simd, &pixels[..limit], distance, distances);
                    earlier = source.earlier[chain];
                }
            }
            if last_far > 0 {
                steps.try_copy(simd, &pixels[..limit], last_far, distances);
            }
        }

        if steps.frontier.0.is_empty() {
            node.position += 1;
            continue;
        }
        if windows.iter().all(|window| window.trailing_ones() < SURE_REPEATS) {
            steps.offer(Token::single(pixels, at, parser.cache), at + 1, 0);
        }
        visited.push(node);
        node = frontier.0.pop().expect("a step was offered");
        if node.code as usize > NEARBY_CODES {
            last_far = node.code as usize - NEARBY_CODES;
        }
        if frontier.0.is_empty() {
            trace_back(&visited, node, &mut matches);
            visited.clear();
            node.cost = 0;
        }
    }
    matches
}
