//! Chooses the colours: splits the cluster with the largest error until the whole is low enough, then refines by k-means.

use std::ops::Range;

use super::histogram::Entry;
use super::space::{self, Point, Search};

/// A flat colour with this share of its cluster's weight stands for the cluster, so that grounds keep their colour.
const DOMINANT: f64 = 0.33;
/// Further rounds of two-means and of k-means gain nothing that shows.
const ROUNDS: usize = 3;

/// The weighted sums of some entries.
#[derive(Clone, Copy, Default)]
struct Sums {
    weight: f64,
    points: [f64; 4],
}

impl Sums {
    fn add(&mut self, entry: &Entry) {
        self.weight += f64::from(entry.weight);
        self.points.iter_mut().zip(entry.point).for_each(|(sum, axis)| *sum += f64::from(entry.weight * axis));
    }

    fn of(entries: &[Entry]) -> Self {
        let mut sums = Self::default();
        entries.iter().for_each(|entry| sums.add(entry));
        sums
    }

    fn mean(&self) -> Point {
        self.points.map(|sum| (sum / self.weight) as f32)
    }
}

struct Cluster {
    entries: Range<usize>,
    mean: Point,
    error: f64,
    /// The entry that is farthest from the mean, by weight.
    outlier: Point,
}

impl Cluster {
    fn new(all: &[Entry], entries: Range<usize>) -> Self {
        let mean = Sums::of(&all[entries.clone()]).mean();
        let (mut error, mut outlier, mut worst) = (0.0, mean, 0.0);
        for entry in &all[entries.clone()] {
            let own = entry.weight * space::distance(entry.point, mean);
            error += f64::from(own);
            if own > worst {
                (outlier, worst) = (entry.point, own);
            }
        }
        Self { error: if entries.len() > 1 { error } else { 0.0 }, entries, mean, outlier }
    }

    /// Two-means, from a cut through the mean towards the outlier. `None` if the entries do not part.
    fn split(&self, all: &mut [Entry]) -> Option<[Self; 2]> {
        let entries = &mut all[self.entries.clone()];
        let (mut middle, mut axis) = (self.mean, space::difference(self.outlier, self.mean));
        let is_beyond = |entry: &Entry, middle, axis| space::dot(space::difference(entry.point, middle), axis) > 0.0;
        for _ in 0..ROUNDS {
            let mut sides = [Sums::default(); 2];
            entries.iter().for_each(|entry| sides[usize::from(is_beyond(entry, middle, axis))].add(entry));
            let [near, far] = sides.map(|side| side.mean());
            (middle, axis) = (std::array::from_fn(|at| near[at].midpoint(far[at])), space::difference(far, near));
        }
        let near = partition(entries, |entry| !is_beyond(entry, middle, axis));
        let Range { start, end } = self.entries;
        (0 < near && start + near < end)
            .then(|| [Self::new(all, start..start + near), Self::new(all, start + near..end)])
    }
}

/// Moves the entries that `is_first` to the front, and counts them.
fn partition(entries: &mut [Entry], is_first: impl Fn(&Entry) -> bool) -> usize {
    let mut count = 0;
    for at in 0..entries.len() {
        if is_first(&entries[at]) {
            entries.swap(count, at);
            count += 1;
        }
    }
    count
}

/// The fewest colours that leave `entries` a weighted error of at most `allowed`, or `most`.
pub(super) fn choose(mut entries: Vec<Entry>, allowed: f64, most: usize) -> Vec<[u8; 4]> {
    // Full transparency has a colour to itself.
    let count = entries.len();
    entries.retain(|entry| entry.point[3] > 0.0);
    let mut colours = Vec::from_iter((entries.len() < count).then_some([0; 4]));
    let clusters = split(&mut entries, allowed, most - colours.len());
    colours.extend(refine(&entries, &clusters).into_iter().map(space::colour));
    // Translucent colours come first, which keeps `tRNS` short. By brightness, row filters can predict an index.
    colours.sort_by_key(|&[red, green, blue, alpha]| {
        (alpha, 3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue), red, blue)
    });
    colours.dedup();
    colours
}

fn split(entries: &mut [Entry], allowed: f64, most: usize) -> Vec<Cluster> {
    let opaque = if most > 1 { partition(entries, |entry| space::is_opaque(entry.point)) } else { 0 };
    let kinds = [0..opaque, opaque..entries.len()].into_iter().filter(|kind| !kind.is_empty());
    let mut clusters: Vec<_> = kinds.map(|kind| Cluster::new(entries, kind)).collect();
    while clusters.len() < most && clusters.iter().map(|cluster| cluster.error).sum::<f64>() > allowed {
        let worst = clusters.iter_mut().max_by(|a, b| a.error.total_cmp(&b.error)).expect("an error has a cluster");
        match worst.split(entries) {
            Some([near, far]) => {
                *worst = near;
                clusters.push(far);
            }
            None => worst.error = 0.0,
        }
    }
    clusters
}

/// The clusters' colours after k-means.
fn refine(entries: &[Entry], clusters: &[Cluster]) -> Vec<Point> {
    let mut owners = vec![0; entries.len()];
    (0..=u8::MAX).zip(clusters).for_each(|(index, cluster)| owners[cluster.entries.clone()].fill(index));
    let mut means: Vec<_> = clusters.iter().map(|cluster| cluster.mean).collect();
    for _ in 0..ROUNDS {
        let (mut sums, mut flattest) = (vec![Sums::default(); means.len()], vec![None::<&Entry>; means.len()]);
        let search = Search::new(means.clone());
        for (entry, owner) in entries.iter().zip(&mut owners) {
            *owner = search.nearest(entry.point, *owner);
            let at = usize::from(*owner);
            sums[at].add(entry);
            if entry.is_flat && flattest[at].is_none_or(|flat| flat.weight < entry.weight) {
                flattest[at] = Some(entry);
            }
        }
        for ((mean, sums), flat) in means.iter_mut().zip(sums).zip(flattest).filter(|((_, sums), _)| sums.weight > 0.0)
        {
            let dominant = flat.filter(|flat| f64::from(flat.weight) >= DOMINANT * sums.weight);
            *mean = dominant.map_or_else(|| sums.mean(), |flat| flat.point);
        }
    }
    means
}
