//! Counts the colours of a block, and finds a few that stand for them.

use crate::Plane;
use crate::block::Place;

/// A block with more colours than this is not drawn.
const MOST_DISTINCT: usize = 256;
const LARGEST_PALETTE: u32 = 8;

/// Luma and zero, or both chroma samples.
pub type Colour = [u8; 2];

#[derive(Default)]
pub struct Tally {
    distinct: Vec<Colour>,
    counts: Vec<u32>,
    /// The same colours, a channel at a time, as vectors want them.
    channels: [Vec<f32>; 2],
    /// For each sample, its colour's place in those lists.
    places: Vec<u8>,
    /// For every colour, the place that it last had. It is never cleared, so it is checked before it is believed.
    last_places: Vec<u8>,
}

/// For each distinct colour, its nearest in a palette.
struct Nearest([f32; MOST_DISTINCT]);

impl Nearest {
    fn index(&self, place: usize) -> usize {
        (self.0[place] as i32 as u32 % LARGEST_PALETTE) as usize
    }

    fn squared_distance(&self, place: usize) -> u32 {
        self.0[place] as i32 as u32 / LARGEST_PALETTE
    }
}

impl Tally {
    /// Returns how many colours the one or two `planes` have at `place`, or zero if there are too many.
    pub fn count(&mut self, planes: &[Plane], place: Place) -> usize {
        let Self { distinct, counts, channels, places, last_places } = self;
        distinct.clear();
        counts.clear();
        places.resize(place.shape.area(), 0);
        last_places.resize(1 << 16, 0);
        let has_second = if planes.len() > 1 { u8::MAX } else { 0 };
        for (y, places) in (place.y..).zip(places.chunks_exact_mut(place.shape.width)) {
            let [first, second] = [&planes[0], &planes[planes.len() - 1]].map(|plane| plane.from(place.x, y));
            for ((own, &first), &second) in places.iter_mut().zip(first).zip(second) {
                let colour = [first, second & has_second];
                let last = &mut last_places[usize::from(u16::from_le_bytes(colour))];
                if distinct.get(usize::from(*last)) != Some(&colour) {
                    if distinct.len() == MOST_DISTINCT {
                        return 0;
                    }
                    *last = distinct.len() as u8;
                    distinct.push(colour);
                    counts.push(0);
                }
                counts[usize::from(*last)] += 1;
                *own = *last;
            }
        }
        for (index, channel) in channels.iter_mut().enumerate() {
            channel.clear();
            channel.extend(distinct.iter().map(|colour| f32::from(colour[index])));
        }
        distinct.len()
    }

    /// At most `size` colours that stand for all, and how many at their start are exact: the extremes where those must
    /// be kept, or else the commonest, since it is the ground.
    pub fn cluster(&self, size: usize, keeps_extremes: bool) -> (Vec<Colour>, usize) {
        if self.distinct.len() <= size {
            return (self.distinct.clone(), self.distinct.len());
        }
        let mut colours = Vec::with_capacity(size);
        colours.extend(self.distinct.iter().filter(|colour| keeps_extremes && matches!(colour[0], 0 | 255)));
        if colours.is_empty() {
            colours.push(self.neediest(|_| 1));
        }
        let exact = colours.len();
        let mut nearest = self.nearest(&colours);
        while colours.len() < size {
            let colour = self.neediest(|place| nearest.squared_distance(place));
            self.offer(&mut nearest, colour, colours.len());
            colours.push(colour);
        }
        self.centre(&mut colours, exact, &nearest);
        let nearest = self.nearest(&colours);
        self.centre(&mut colours, exact, &nearest);
        (colours, exact)
    }

    /// For each sample, the index of its nearest colour in `palette`.
    pub fn map(&self, palette: &[Colour]) -> impl Iterator<Item = u8> {
        let (nearest, mut indices) = (self.nearest(palette), [0; MOST_DISTINCT]);
        for (place, index) in indices[..self.distinct.len()].iter_mut().enumerate() {
            *index = nearest.index(place) as u8;
        }
        self.places.iter().map(move |&place| indices[usize::from(place)])
    }

    /// The colour whose samples have the most `error` in all.
    fn neediest(&self, error: impl Fn(usize) -> u32) -> Colour {
        let need = |place: usize| u64::from(self.counts[place] * error(place)) << 8 | place as u64;
        let most = (0..self.counts.len()).map(need).fold(0, u64::max);
        self.distinct[usize::from(most as u8)]
    }

    fn nearest(&self, palette: &[Colour]) -> Nearest {
        let mut nearest = Nearest([f32::MAX; MOST_DISTINCT]);
        for (index, &colour) in palette.iter().enumerate() {
            self.offer(&mut nearest, colour, index);
        }
        nearest
    }

    /// The distance and the index share one number, which a float holds exactly, so one comparison settles both.
    fn offer(&self, nearest: &mut Nearest, colour: Colour, index: usize) {
        let [x, y] = colour.map(f32::from);
        for ((least, first), second) in nearest.0.iter_mut().zip(&self.channels[0]).zip(&self.channels[1]) {
            let distance = (first - x) * (first - x) + (second - y) * (second - y);
            let offered = distance * LARGEST_PALETTE as f32 + index as f32;
            *least = if offered < *least { offered } else { *least };
        }
    }

    /// Moves all but the first `exact` colours to the mean of the samples that are nearest to them.
    fn centre(&self, palette: &mut [Colour], exact: usize, nearest: &Nearest) {
        let mut sums = [[0; 3]; LARGEST_PALETTE as usize];
        for (place, (colour, &count)) in self.distinct.iter().zip(&self.counts).enumerate() {
            let [first, second, total] = &mut sums[nearest.index(place)];
            *first += count * u32::from(colour[0]);
            *second += count * u32::from(colour[1]);
            *total += count;
        }
        for (colour, [first, second, total]) in palette.iter_mut().zip(sums).skip(exact) {
            if total > 0 {
                *colour = [first, second].map(|sum| ((sum + total / 2) / total) as u8);
            }
        }
    }
}
