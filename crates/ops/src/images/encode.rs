//! Makes the outputs of one source in memory. Those of a set come from one decode.

use trimsail_base::{Code, Error, Result};
use trimsail_image::stamp::{self, SettingsHash, Stamp};
use trimsail_image::{
    Context, DEFAULT_SCORE, Encoded, Format, Info, Quality, Set, Settings, Shape, Source, repack, repacking_memory,
    working_memory,
};
use trimsail_lighten::Preset;

use super::recipe::{Place, Recipe};
use super::{OutputFormat, in_place};

pub(super) struct Encoder<'a> {
    recipe: &'a Recipe,
    file: Source<'a>,
    info: &'a Info,
    context: &'a Context,
    /// It is decoded for the first output that needs it.
    set: Option<Result<Set<'a>>>,
}

impl<'a> Encoder<'a> {
    /// `info` is the header of `file`. The caller reserves [`Self::memory`].
    pub fn new(recipe: &'a Recipe, file: Source<'a>, info: &'a Info, context: &'a Context) -> Self {
        Self { recipe, file, info, context, set: None }
    }

    /// The bytes that it holds at most, for the output with `settings` or for the whole set.
    pub fn memory(&self, settings: &Settings) -> u64 {
        match self.recipe.is_set() {
            true => Set::memory(self.info, &self.recipe.settings, self.recipe.widths.last().copied()),
            false if self.may_repack(settings) => {
                working_memory(self.info, settings).max(repacking_memory(self.info.size))
            }
            false => working_memory(self.info, settings),
        }
    }

    /// One output, without its stamp. `hash` is that of its settings.
    pub fn encode(&mut self, settings: &Settings, hash: SettingsHash, width: Option<u32>) -> Result<Encoded> {
        if self.is_finished(settings, hash) {
            return self.copy();
        }
        let Self { recipe, file, context, .. } = *self;
        if self.may_repack(settings) {
            return self.recoded_or_repacked(settings);
        }
        if !recipe.is_set() {
            return trimsail_image::convert(file, settings, context).map_err(with_arguments);
        }
        // It is decoded for the widest of all, so that an output's bytes do not depend on which others are missing.
        let decode = || Set::decode(file, &recipe.settings, recipe.widths.last().copied(), context);
        let set = self.set.get_or_insert_with(decode).as_mut().map_err(|error| error.clone())?;
        set.encode(settings.format, width).map_err(with_arguments)
    }

    /// Whether the output is to be this very JPEG, only smaller.
    fn may_repack(&self, settings: &Settings) -> bool {
        self.info.format == Format::Jpeg
            && !self.recipe.is_set()
            && self.recipe.formats[0].0 == OutputFormat::Same
            && settings.shape == Shape::default()
            && settings.output_size(self.info) == self.info.size
    }

    /// A JPEG gives up detail only where that gains clearly over repacking it.
    fn recoded_or_repacked(&self, settings: &Settings) -> Result<Encoded> {
        let Self { info, context, .. } = *self;
        let file = &*self.file.whole()?;
        let repacked = || -> Result<_> {
            let bytes = repack(&stamp::removed_from(file), settings.keep_metadata, context)?;
            Ok(bytes.filter(|bytes| settings.max_bytes.is_none_or(|most| bytes.len() as u64 <= most)))
        };
        if settings.quality == Quality::Lossless {
            // In place, the copy is turned down as no gain. Elsewhere it must not carry private metadata along.
            let may_copy = self.recipe.place == Place::Source || settings.keep_metadata || info.has_credit_only;
            let bytes = repacked()?.or_else(|| may_copy.then(|| stamp::removed_from(file)));
            let refusal = || Error::new(Code::EncodeFailed, "this JPEG cannot be repacked; leave out `lossless`");
            return bytes.map(|bytes| self.unchanged_picture(bytes)).ok_or_else(refusal);
        }
        let recoded = trimsail_image::convert(file, settings, context).map_err(with_arguments)?;
        // Repacking takes longer than recoding, and does not halve a file.
        if recoded.bytes.len() * 2 < file.len() {
            return Ok(recoded);
        }
        let is_nearly_as_small = |bytes: &Vec<u8>| Preset::IN_PLACE.check_size(info, bytes.len(), &recoded).is_some();
        Ok(repacked()?.filter(is_nearly_as_small).map_or(recoded, |bytes| self.unchanged_picture(bytes)))
    }

    /// Whether the source is a lossy file of ours that is already what `settings` ask for. Encoding it again would
    /// save bytes only by losing quality, and again on each round.
    fn is_finished(&self, settings: &Settings, hash: SettingsHash) -> bool {
        let Self { file, info, .. } = *self;
        let has_palette = info.format == Format::Png && matches!(settings.quality, Quality::Fixed(_));
        let made = file.bytes().filter(|_| info.is_lossy || has_palette).and_then(Stamp::read);
        let Some(made) = made.filter(|made| !in_place::lost_nothing(made)) else { return false };
        let asks_for_change = match settings.quality {
            Quality::Score(score) => score < DEFAULT_SCORE,
            Quality::Fixed(_) | Quality::Lossless => true,
        };
        settings.format.formats().contains(&info.format)
            && settings.output_size(info) == info.size
            && (made.settings == hash || (!settings.shape.trim && settings.shape.background.is_none()))
            && settings.max_bytes.is_none_or(|most| file.size() <= most + stamp::MAX_BYTES)
            && (settings.keep_metadata || info.has_credit_only)
            && (made.settings == hash || !asks_for_change)
    }

    fn copy(&self) -> Result<Encoded> {
        let warning = "trimsail made it, and encoding it again would only lose quality, so it was copied";
        let bytes = stamp::removed_from(&self.file.whole()?);
        Ok(Encoded { warnings: vec![warning.to_owned()], ..self.unchanged_picture(bytes) })
    }

    /// A file that holds the source's picture as it was coded.
    fn unchanged_picture(&self, bytes: Vec<u8>) -> Encoded {
        let Info { format, size, frames, .. } = *self.info;
        Encoded { bytes, format, size, frames, quality: None, score: None, warnings: Vec::new() }
    }
}

/// Adds the arguments that follow the advice about a picture too large for its format.
fn with_arguments(mut error: Error) -> Error {
    let text = |key| error.context.get(key).and_then(|value| value.as_str());
    if error.code == Code::LimitExceeded
        && let (Some(side), Some(limit)) = (text("side"), error.context.get("limit"))
    {
        let other = text("format").map_or(String::new(), |format| format!(", or `format: {format}`"));
        error.message += &format!(" (`max_{side}: {limit}`{other})");
    }
    error
}
