//! A still picture: the primary item, its tiles and its alpha.

use std::sync::Mutex;

use heifer_isobmff::boxes::Property;
use heifer_isobmff::{HeifFile, ItemId};
use rayon::prelude::*;
use trimsail_base::Result;

use super::planar::Planar;
use super::{View, av1, failure, first_input, is_alpha_urn, max_coded_pixels};
use crate::decode::{RawFrame, damaged, unsupported};
use crate::samples::Sample;
use crate::{Format, Size, Threads, limits};

pub(super) struct Items<'a> {
    pub file: &'a HeifFile<'a>,
    pub format: Format,
}

impl Items<'_> {
    /// The primary item, the item that it is derived from, and so on down to a coded one. Real files need three.
    fn lineage(&self) -> impl Iterator<Item = ItemId> {
        std::iter::successors(Some(self.file.primary_id), |&item| first_input(self.file, item)).take(4)
    }

    fn kind(&self, item: ItemId) -> [u8; 4] {
        self.file.item(item).map_or([0; 4], |item| item.item_type.0)
    }

    fn properties(&self, item: ItemId) -> impl Iterator<Item = &Property> {
        self.file.item_properties(item).into_iter().flatten()
    }

    /// The item that holds the pixels: an `iden` item only adds transforms to its input.
    fn shown(&self) -> Result<ItemId> {
        self.lineage()
            .find(|&item| self.kind(item) != *b"iden")
            .ok_or_else(|| damaged(self.format, "it holds no picture"))
    }

    fn size(&self, item: ItemId) -> Result<Size> {
        let (width, height) =
            self.file.image_size(item).ok().flatten().ok_or_else(|| damaged(self.format, "a picture has no size"))?;
        Ok(Size::new(width, height))
    }

    pub fn view(&self) -> Result<View> {
        let shown = self.shown()?;
        let is_transform = |property: &&Property| {
            matches!(property, Property::Rotation(_) | Property::Mirror(_) | Property::CleanAperture { .. })
        };
        let lineage: Vec<_> = self.lineage().collect();
        let transforms = lineage
            .iter()
            .rev()
            .skip_while(|&&item| item != shown)
            .flat_map(|&item| self.properties(item))
            .filter(is_transform);
        let others = lineage.iter().flat_map(|&item| self.properties(item)).filter(|property| !is_transform(property));
        View::new(self.size(shown)?, self.format, transforms.chain(others))
    }

    fn alpha_of(&self, item: ItemId) -> Option<ItemId> {
        let is_alpha =
            |property: &Property| matches!(property, Property::AuxiliaryType(urn) if is_alpha_urn(urn.as_bytes()));
        self.file
            .referencing_items(item, b"auxl")
            .into_iter()
            .find(|&auxiliary| self.properties(auxiliary).any(is_alpha))
    }

    pub fn has_alpha(&self) -> bool {
        self.lineage().any(|item| self.alpha_of(item).is_some())
    }

    pub fn decode<T: Sample>(&self, threads: Threads) -> Result<RawFrame> {
        let shown = self.shown()?;
        let picture = self.assemble::<T>(shown, threads, Some)?;
        let alpha = match self.alpha_of(shown) {
            Some(alpha) => Some(self.assemble(alpha, threads, Some)?),
            // Each tile of the grid has alpha of its own.
            None if self.has_alpha() => Some(self.assemble(shown, threads, |tile| self.alpha_of(tile))?),
            None => None,
        };
        let is_premultiplied = !self.file.referenced_items(shown, b"prem").is_empty();
        self.view()?.frame(picture, alpha, is_premultiplied, self.format)
    }

    /// Decodes `item`. For a grid, `pick` gives the item to draw in each tile's place.
    fn assemble<T: Sample>(
        &self,
        item: ItemId,
        threads: Threads,
        pick: impl Fn(ItemId) -> Option<ItemId> + Sync,
    ) -> Result<Planar<T>> {
        if self.kind(item) != *b"grid" {
            return self.coded(item, threads.count());
        }
        let grid = self.file.grid(item).map_err(|cause| failure(self.format, cause))?;
        let (tiles, columns) = (self.file.referenced_items(item, b"dimg"), u32::from(grid.columns));
        let (size, step) =
            (Size::new(grid.output_width, grid.output_height), self.size(*tiles.first().unwrap_or(&item))?);
        limits::check_pixels(size, 1)?;
        limits::check_pixels(step, tiles.len() as u32)?;
        let covers = |count: u16, step: u32, side: u32| u64::from(count) * u64::from(step) >= u64::from(side);
        if tiles.len() != usize::from(grid.rows) * usize::from(grid.columns)
            || !covers(grid.columns, step.width, size.width)
            || !covers(grid.rows, step.height, size.height)
        {
            return Err(damaged(self.format, "its tiles do not fill the picture"));
        }

        let canvas = Mutex::new(None);
        let place = |(index, &tile): (usize, &ItemId)| {
            let tile = self.coded::<T>(pick(tile).ok_or_else(|| damaged(self.format, "a tile has no alpha"))?, 1)?;
            let (left, top) = (
                (index as u32 % columns).saturating_mul(step.width),
                (index as u32 / columns).saturating_mul(step.height),
            );
            let mut canvas = canvas.lock().expect("pasting does not panic");
            let canvas = canvas.get_or_insert_with(|| tile.blank(size));
            if canvas.paste(&tile, left, top, step) {
                Ok(())
            } else {
                Err(damaged(self.format, "its tiles differ in kind"))
            }
        };
        match threads.count() {
            1 => tiles.iter().enumerate().try_for_each(place)?,
            threads => {
                tiles.par_iter().enumerate().with_min_len(tiles.len() / (threads * 8) + 1).try_for_each(place)?
            }
        }
        Ok(canvas.into_inner().ok().flatten().expect("a grid has a tile"))
    }

    fn coded<T: Sample>(&self, item: ItemId, threads: usize) -> Result<Planar<T>> {
        let size = self.size(item)?;
        limits::check_pixels(size, 1)?;
        let max_pixels = max_coded_pixels(size);
        let unreadable = |cause| failure(self.format, cause);
        match &self.kind(item) {
            #[cfg(not(feature = "heic"))]
            b"hvc1" => Err(unsupported(self.format, "this build has no HEVC decoder")),
            #[cfg(feature = "heic")]
            b"hvc1" => super::hevc::decode(&self.file.hevc_bitstream(item).map_err(unreadable)?, max_pixels),
            b"av01" => av1::Decoder::new(threads, max_pixels)?.decode(&self.file.item_data(item).map_err(unreadable)?),
            other => Err(unsupported(self.format, format_args!("a picture of type {}", other.escape_ascii()))),
        }
    }
}
