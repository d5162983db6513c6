//! Shrinks a picture while it is decoded, so that only a few of its rows are held at a time.

use trimsail_base::Result;

use crate::colour::{self, Conversion};
use crate::decode::{Need, Strips};
use crate::resize::Resampler;
use crate::samples::Samples;
use crate::{Picture, Raster, Size, Threads};

/// What `need` asks of a picture of `size`, whose strips come from the top down.
pub(crate) fn shrink(
    mut strips: Strips<'_>,
    size: Size,
    conversion: &Conversion,
    need: Need,
    threads: Threads,
) -> Result<Picture> {
    let resampler = Resampler::lanczos(size, need.window, need.size);
    let no_rows = |width| Picture::Rgb(Raster::zeroed(Size::new(width, 0)));
    let (held, output) = (no_rows(size.width), no_rows(need.size.width));
    let mut shrinker = Shrinker { conversion, resampler, height: need.size.height, held, top: 0, output };
    let mut next = strips.next();
    while let Some(strip) = next.transpose()? {
        let mut added = Ok(());
        let add = || added = shrinker.add(strip);
        next = if threads.count() > 1 {
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| add());
                strips.next()
            })
        } else {
            add();
            strips.next()
        };
        added?;
    }
    assert_eq!(shrinker.output.size(), need.size, "the strips do not fill the picture");
    Ok(match shrinker.output {
        // What was transparent may have been cut off.
        Picture::Rgba(rgba) => Picture::from_rgba(rgba),
        opaque => opaque,
    })
}

struct Shrinker<'a> {
    conversion: &'a Conversion,
    resampler: Resampler,
    /// Of the finished output.
    height: u32,
    /// The source's rows that are still needed, from row `top` on.
    held: Picture,
    top: u32,
    output: Picture,
}

impl Shrinker<'_> {
    /// Takes the next strip, makes every row that it completes, and forgets the rows that no later one needs.
    fn add(&mut self, strip: Samples) -> Result<()> {
        let first = self.output.size().height;
        if first == self.height {
            return Ok(());
        }
        append(&mut self.held, &colour::to_picture(strip, self.conversion)?);
        let bottom = self.top + self.held.size().height;
        let end = (first..self.height).find(|&row| self.resampler.sources(row).end > bottom).unwrap_or(self.height);
        if end > first {
            let band = self.resampler.band(first..end, self.top);
            let rows = match &self.held {
                Picture::Rgba(raster) => Picture::Rgba(band.apply::<_, 4>(raster, Threads::ONE)),
                opaque => Picture::Rgb(band.apply::<_, 3>(&opaque.flattened(0), Threads::ONE)),
            };
            append(&mut self.output, &rows);
        }
        let top = if end < self.height { self.resampler.sources(end).start.min(bottom) } else { bottom };
        match &mut self.held {
            Picture::Rgb(raster) => raster.remove_rows(top - self.top),
            Picture::Rgba(raster) => raster.remove_rows(top - self.top),
            Picture::YCbCr(_) => unreachable!("rows are appended as RGB"),
        }
        self.top = top;
        Ok(())
    }
}

/// `picture` has alpha from the first `rows` that have any.
fn append(picture: &mut Picture, rows: &Picture) {
    match picture {
        Picture::Rgb(raster) if !rows.has_alpha() => raster.append(&rows.flattened(0)),
        Picture::Rgba(raster) => raster.append(&rows.to_rgba()),
        _ => {
            *picture = Picture::Rgba(picture.to_rgba().into_owned());
            append(picture, rows);
        }
    }
}
