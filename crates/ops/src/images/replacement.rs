//! A smaller file to take a source's place, in memory, by the rules of `in_place`.

use trimsail_base::memory::Budget;
use trimsail_base::{Cancel, Result};
use trimsail_image::stamp::{Stamp, short_hash};
use trimsail_image::{Context, Encoded, Format, Info, Quality, Settings, Target, probe_as_viewed};
use trimsail_lighten::{Preset, Trial};

use super::encode::Encoder;
use super::recipe::Recipe;
use super::{ConvertRequest, OutputFormat, OutputFormats, Reason, in_place};

pub(crate) struct Replacer<'a> {
    file: &'a [u8],
    info: Info,
    recipe: Recipe,
    cancel: &'a Cancel,
}

impl<'a> Replacer<'a> {
    /// A lossy replacement has to reach `score`.
    pub fn new(file: &'a [u8], score: f64, cancel: &'a Cancel) -> Result<Self> {
        let format = Some(OutputFormats(vec![OutputFormat::Same]));
        let mut recipe = Recipe::new(&ConvertRequest { format, in_place: true, ..ConvertRequest::new(Vec::new()) })?;
        // In the request, a score would also make a lossless source lossy.
        recipe.settings.quality = Quality::Score(score);
        Ok(Self { file, info: probe_as_viewed(file)?, recipe, cancel })
    }

    pub fn reason_to_leave(&self) -> Option<Reason> {
        // A WebP of ours has nothing to gain even if it lost nothing.
        let is_finished = self.info.format == Format::Webp && Stamp::read(self.file).is_some();
        is_finished
            .then_some(Reason::UpToDate)
            .or_else(|| in_place::reason_to_leave(self.file, &self.info, &self.recipe.settings))
    }

    pub fn as_webp(&self) -> Result<Option<Vec<u8>>> {
        let Self { file, cancel, .. } = *self;
        let info = trimsail_image::probe(file)?;
        let trial = Trial { file, info, preset: Preset::IN_PLACE, memory: Budget::process(), cancel };
        let accepted = trial.first_accepted(&[Settings { format: Target::Webp, ..self.recipe.settings }])?;
        accepted.map(|encoded| self.stamped(encoded)).transpose()
    }

    pub fn in_own_format(&self) -> Result<Option<Vec<u8>>> {
        let Self { file, info, recipe, cancel } = self;
        let settings = recipe.settings_for(info, OutputFormat::Same, None);
        let Some(settings) = settings.filter(|settings| info.frames == 1 || settings.format.can_animate()) else {
            return Ok(None);
        };
        let context = Context::of_process(cancel);
        let mut encoder = Encoder::new(recipe, (*file).into(), info, &context);
        let _room = Budget::process().reserve(encoder.memory(&settings), cancel)?;
        let encoded = encoder.encode(&settings, recipe.formats[0].1, None)?;
        let is_rejected = in_place::reason_to_reject(file, info, &encoded, &context)?.is_some();
        (!is_rejected).then(|| self.stamped(encoded)).transpose()
    }

    fn stamped(&self, mut encoded: Encoded) -> Result<Vec<u8>> {
        let stamp = in_place::mark(&self.info, short_hash(self.file), self.recipe.formats[0].1, &encoded);
        stamp.add_to(&mut encoded.bytes)?;
        Ok(encoded.bytes)
    }
}
