//! Turning stored pixels upright.

use bytemuck::Pod;

use crate::geometry::{Size, Window};
use crate::picture::Picture;
use crate::raster::Raster;

/// One of the eight ways to turn a picture upright: swap its axes or not, then flip the result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Orientation {
    transpose: bool,
    flip_x: bool,
    flip_y: bool,
}

impl Orientation {
    /// Values outside 1 to 8, which some cameras write, mean upright.
    pub fn from_exif(value: u32) -> Self {
        Self {
            transpose: matches!(value, 5..=8),
            flip_x: matches!(value, 2 | 3 | 6 | 7),
            flip_y: matches!(value, 3 | 4 | 7 | 8),
        }
    }

    #[cfg(feature = "edit")]
    pub fn to_exif(self) -> u16 {
        (1..=8).find(|&value| Self::from_exif(value.into()) == self).expect("EXIF has all eight")
    }

    #[cfg(feature = "edit")]
    pub fn swaps_sides(self) -> bool {
        self.transpose
    }

    pub fn then(self, next: Self) -> Self {
        let (flip_x, flip_y) = if next.transpose { (self.flip_y, self.flip_x) } else { (self.flip_x, self.flip_y) };
        Self {
            transpose: self.transpose != next.transpose,
            flip_x: flip_x != next.flip_x,
            flip_y: flip_y != next.flip_y,
        }
    }

    pub fn then_turn_anticlockwise(self) -> Self {
        self.then(Self { transpose: true, flip_x: false, flip_y: true })
    }

    pub fn then_mirror(self, top_to_bottom: bool) -> Self {
        self.then(Self { transpose: false, flip_x: !top_to_bottom, flip_y: top_to_bottom })
    }

    /// Maps a stored size to the upright one, and back.
    pub fn turn(self, size: Size) -> Size {
        if self.transpose { Size::new(size.height, size.width) } else { size }
    }

    /// Where `window`, of an upright picture of `size`, lies in the stored one.
    pub fn stored_window(self, mut window: Window, size: Size) -> Window {
        if self.flip_x {
            window.left = f64::from(size.width) - window.left - window.width;
        }
        if self.flip_y {
            window.top = f64::from(size.height) - window.top - window.height;
        }
        if self.transpose {
            window = Window { left: window.top, top: window.left, width: window.height, height: window.width };
        }
        window
    }

    pub fn apply(self, picture: Picture) -> Picture {
        if self == Self::default() {
            return picture;
        }
        match picture {
            Picture::Rgb(raster) => Picture::Rgb(self.apply_to(&raster)),
            Picture::Rgba(raster) => Picture::Rgba(self.apply_to(&raster)),
            Picture::YCbCr(planes) => {
                // At an odd size the last chroma sample covers one pixel, and a flip would move it to the front.
                let is_odd = (planes.y.size.width | planes.y.size.height) & 1 == 1;
                let planes = if is_odd { planes.with_full_chroma() } else { planes };
                Picture::YCbCr(planes.map(|plane| self.apply_to(plane)))
            }
        }
    }

    fn apply_to<P: Pod>(self, source: &Raster<P>) -> Raster<P> {
        let mut result = if self.transpose { source.transposed() } else { source.clone() };
        if self.flip_y {
            result.pixels.reverse();
        }
        // Reversing everything flipped both ways.
        if self.flip_x != self.flip_y {
            result.pixels.chunks_exact_mut(result.size.width as usize).for_each(<[P]>::reverse);
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(orientation: Orientation) -> String {
        let stored = Raster { size: Size::new(3, 2), pixels: b"abcdef".to_vec() };
        String::from_utf8(orientation.apply_to(&stored).pixels).unwrap()
    }

    #[test]
    fn each_exif_value_turns_as_the_standard_says() {
        let expected = ["abcdef", "cbafed", "fedcba", "defabc", "adbecf", "daebfc", "fcebda", "cfbead"];
        assert_eq!([1, 2, 3, 4, 5, 6, 7, 8].map(|value| shown(Orientation::from_exif(value))), expected);
    }

    #[test]
    fn turns_and_mirrors_compose() {
        let turned = Orientation::default().then_turn_anticlockwise();
        assert_eq!(turned, Orientation::from_exif(8));
        assert_eq!(turned.then_turn_anticlockwise(), Orientation::from_exif(3));
        assert_eq!(turned.then_mirror(true), Orientation::from_exif(5));
        assert_eq!(turned.then_mirror(false), Orientation::from_exif(7));
    }
}
