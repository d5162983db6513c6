//! Decodes a source once, encodes candidates from it, and decodes those again to check them.

use trimsail_base::memory::{Budget, Reservation};
use trimsail_base::{Cancel, Code, Result, cores, workers};
use trimsail_image::{
    Bounds, Context, Encoded, Format, Image, Info, Settings, Size, Target, decode, encode, trial_memory,
};

use crate::{Guard, Preset, Regression};

/// The least width at which a comparison of formats says something about larger sizes.
const TELLING_WIDTH: u32 = 480;

/// The making of one source's candidates, as a browser shows that source.
pub struct Trial<'a> {
    pub file: &'a [u8],
    /// What the header of `file` says.
    pub info: Info,
    pub preset: Preset,
    pub memory: &'a Budget,
    pub cancel: &'a Cancel,
}

/// One attempt at a replacement.
pub struct Candidate {
    /// Absent if the format cannot hold the source at all.
    pub encoded: Option<Encoded>,
    /// What the file decodes to, if it does.
    pub decoded: Option<Image>,
    /// The guards that it failed.
    pub regressions: Vec<Regression>,
}

impl Candidate {
    pub fn into_accepted(self) -> Option<Encoded> {
        if self.regressions.is_empty() { self.encoded } else { None }
    }
}

impl Trial<'_> {
    /// Makes a candidate in `format` for each of `sizes`, which run from narrowest to widest. `finish` gets each with
    /// its index and the original, and keeps what it needs, so that the decoded pictures do not pile up.
    pub fn at_sizes<R: Send>(
        &self,
        sizes: &[Size],
        format: Target,
        settings: impl Fn(Target) -> Settings + Sync,
        finish: impl Fn(usize, &Image, Candidate) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let Some(&widest) = sizes.last() else { return Ok(Vec::new()) };
        let by_width = Bounds::width(widest.width);
        let by_height = Bounds { max_width: None, max_height: Some(widest.height) };
        let bounds = if by_width.fit(self.info.size) == widest { by_width } else { by_height };
        let threads = cores::per_image();
        let at_once: Vec<_> = sizes.iter().rev().take(threads).copied().collect();
        let _room = self.reserve(&Settings { bounds, ..settings(format) }, &at_once)?;
        let original = decode(self.file, bounds, &self.context())?;

        // AVIF is slow to try. Where it does not win on a small variant, the others stay WebP.
        let (mut format, mut made) = (format, Vec::new());
        if format == Target::Auto {
            let telling = sizes.iter().position(|size| size.width >= TELLING_WIDTH).unwrap_or(sizes.len() - 1);
            let candidate = self.attempt(&original, sizes[telling], &settings(format))?;
            if candidate.decoded.as_ref().is_some_and(|decoded| decoded.source.format == Format::Webp) {
                format = Target::Webp;
            }
            made.push((telling, finish(telling, &original, candidate)?));
        }
        let widest_first: Vec<_> =
            (0..sizes.len()).rev().filter(|index| made.iter().all(|(at, _)| at != index)).collect();
        let rest = workers::batch(&widest_first, threads, self.cancel, |&index| {
            let candidate = self.attempt(&original, sizes[index], &settings(format))?;
            finish(index, &original, candidate)
        });
        self.cancel.check()?;
        for (index, result) in widest_first.into_iter().zip(rest) {
            made.push((index, result?));
        }
        made.sort_by_key(|(index, _)| *index);
        Ok(made.into_iter().map(|(_, result)| result).collect())
    }

    /// The first candidate at the source's own size that passes. Each of `attempts` has a higher quality than the last.
    pub fn first_accepted(&self, attempts: &[Settings]) -> Result<Option<Encoded>> {
        let Some(first) = attempts.first() else { return Ok(None) };
        let _room = self.reserve(first, &[self.info.size])?;
        let original = decode(self.file, Bounds::NONE, &self.context())?;
        for settings in attempts {
            let candidate = self.attempt(&original, original.size(), settings)?;
            // A higher quality would only be larger still.
            if candidate.regressions.iter().any(|regression| regression.guard == Guard::Size) {
                break;
            }
            if let Some(accepted) = candidate.into_accepted() {
                return Ok(Some(accepted));
            }
        }
        Ok(None)
    }

    fn attempt(&self, original: &Image, size: Size, settings: &Settings) -> Result<Candidate> {
        if self.info.frames > 1 && !settings.format.can_animate() {
            let regression = Guard::Frames.failed("the image is animated, and only WebP output keeps its frames");
            return Ok(Candidate { encoded: None, decoded: None, regressions: vec![regression] });
        }
        let context = self.context();
        let reference = if size == original.size() { original } else { &original.resized(size, &context)? };
        let encoded = encode(reference, settings, &context)?;
        let decoded = match decode(&encoded.bytes, Bounds::NONE, &context) {
            Ok(decoded) => decoded,
            Err(cause) if cause.code == Code::Cancelled => return Err(cause),
            Err(cause) => {
                let regressions = vec![Guard::Decode.failed(cause.message)];
                return Ok(Candidate { encoded: Some(encoded), decoded: None, regressions });
            }
        };
        let mut regressions = self.preset.check_picture(reference, &decoded);
        regressions.extend(self.preset.check_size(&self.info, self.file.len(), &encoded));
        Ok(Candidate { encoded: Some(encoded), decoded: Some(decoded), regressions })
    }

    fn reserve(&self, settings: &Settings, at_once: &[Size]) -> Result<Reservation> {
        // Comparing edges takes both pictures as RGB.
        let for_edges = if self.preset.keeps_edges { 6 * self.info.size.pixels() } else { 0 };
        self.memory.reserve(trial_memory(&self.info, settings, at_once) + for_edges, self.cancel)
    }

    fn context(&self) -> Context {
        Context::of_process(self.cancel)
    }
}
