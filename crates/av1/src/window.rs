//! The lowest frequencies of a transform. Most large blocks have levels nowhere else, so only these are computed.

use std::sync::OnceLock;

use crate::shape::{SHAPES, Shape};

/// The coefficients that one vector holds.
pub const GROUP: usize = 16;
/// The sides that a window may be cut to.
const SIDES: [usize; 3] = [8, 16, 32];
pub const WINDOWS: usize = SHAPES.len() * SIDES.len();

/// What the format says about [`GROUP`] coefficients that follow each other in a window's raster order.
#[repr(align(32))]
pub struct Group {
    /// Their places in the transform's scan, counted from 1.
    pub order: [i16; GROUP],
    /// Their first places in the two tables of `LevelPrices`, and their last.
    pub base: [i16; GROUP],
    pub range: [i16; GROUP],
    pub last_base: [i16; GROUP],
    pub last_range: [i16; GROUP],
    /// All ones where the window goes on for one column to the right, and for two.
    pub has_right: [[i16; GROUP]; 2],
}

pub struct Window {
    /// A number under [`WINDOWS`].
    pub index: usize,
    /// That of the transform.
    pub shape: Shape,
    pub size: Shape,
    pub groups: Vec<Group>,
    /// The index in the window of each place in the scan. Those outside it get the index after its last.
    pub scan: Vec<u16>,
    /// For each length of the scan, the groups that it reaches into.
    pub groups_reached: Vec<u8>,
    /// A longer scan than this suggests that there are levels outside the window too.
    pub crowded_from: usize,
}

impl Window {
    pub fn narrowest(shape: Shape) -> &'static Self {
        Self::at(shape.index() * SIDES.len())
    }

    pub fn widest(shape: Shape) -> &'static Self {
        Self::at(shape.index() * SIDES.len() + SIDES.len() - 1)
    }

    pub fn wider(&self) -> Option<&'static Self> {
        self.is_partial().then(|| Self::at(self.index + 1))
    }

    pub fn is_partial(&self) -> bool {
        self.size != self.shape
    }

    /// The index in the transform's raster order of the window's coefficient `index`.
    pub fn in_transform(&self, index: usize) -> usize {
        index / self.size.width * self.shape.width + index % self.size.width
    }

    fn at(index: usize) -> &'static Self {
        static ALL: [OnceLock<Window>; WINDOWS] = [const { OnceLock::new() }; WINDOWS];
        ALL[index].get_or_init(|| Self::new(index))
    }

    fn new(index: usize) -> Self {
        let (shape, side) = (SHAPES[index / SIDES.len()], SIDES[index % SIDES.len()]);
        let size = Shape { width: shape.width.min(side), height: shape.height.min(side) };
        let places = shape.spectrum().scan.iter().map(|position| usize::from(position.raster));
        let places: Vec<_> = places.map(|raster| (raster / shape.width, raster % shape.width)).collect();
        let is_inside = |&(row, column): &(usize, usize)| row < size.height && column < size.width;
        let index_of =
            |place: &(usize, usize)| if is_inside(place) { place.0 * size.width + place.1 } else { size.area() };
        let scan: Vec<u16> = places.iter().map(|place| index_of(place) as u16).collect();

        let blank = || Group {
            order: [0; GROUP],
            base: [0; GROUP],
            range: [0; GROUP],
            last_base: [0; GROUP],
            last_range: [0; GROUP],
            has_right: [[0; GROUP]; 2],
        };
        let mut groups: Vec<Group> = std::iter::repeat_with(blank).take(size.area() / GROUP).collect();
        let (mut groups_reached, mut reached) = (vec![0], 0);
        for ((place, position), order) in places.iter().zip(&shape.spectrum().scan).zip(1..) {
            if is_inside(place) {
                let (group, lane) = (index_of(place) / GROUP, index_of(place) % GROUP);
                reached = reached.max(group + 1);
                let group = &mut groups[group];
                group.order[lane] = order;
                (group.base[lane], group.last_base[lane]) = match position.base {
                    0 => (0, 0),
                    6 => (6, 10),
                    21 => (11, 15),
                    _ => (1, 5),
                };
                (group.range[lane], group.last_range[lane]) = match position.range {
                    0 => (-2, 1),
                    7 => (2, 8),
                    _ => (9, 15),
                };
                for (has_right, distance) in group.has_right.iter_mut().zip(1..) {
                    has_right[lane] = -i16::from(place.1 + distance < size.width);
                }
            }
            groups_reached.push(reached as u8);
        }
        let crowded_from = places.iter().take_while(|(row, column)| row + column < side * 3 / 4).count();
        Self { index, shape, size, groups, scan, groups_reached, crowded_from }
    }
}
