//! Fetches each distinct image once, reads its header, and encodes its replacements.

use std::collections::{BTreeMap, HashMap};
use std::io::Cursor;
use std::sync::atomic::{AtomicUsize, Ordering};

use trimsail_base::{Cancel, Code, Error, Result};
use trimsail_image::{Bounds, Encoded, Info, decode};
use trimsail_page::{ImageFacts, Kind, Recompressed, ReplacementPlan, rules};
use trimsail_web::{Client, Deadline, Fetched, Url};

use super::site::Site;
use super::visit::Page;
use super::{Setup, fixes};
use crate::pages::source::Source;
use crate::pages::verdict::Judge;
use crate::pages::{Policy, Verdict, thumbnail};
use crate::timed_batch;
use crate::{Context, Progress};

/// How many files of a local site are in memory at once. So many of the largest stay within the fetch's cap.
const LOCAL_BATCH: usize = 8;
const MAX_SVG_THUMBNAIL: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Widths {
    /// Each file's own, and nothing else.
    Own,
    /// Also those that its uses call for. Files that a `srcset` only offers are not encoded.
    Planned,
}

/// The files in the order of the pages, those that are shown before those that are only offered.
#[derive(Default)]
pub struct Files {
    pub all: Vec<File>,
    index: HashMap<String, usize>,
}

#[derive(Default)]
pub struct File {
    pub src: String,
    /// Each with the width that was asked for, narrowest first.
    pub verdicts: Vec<(u32, Verdict)>,
    /// Why it was not fetched, or not encoded.
    pub failure: Option<Error>,
    pub thumbnail: Option<String>,
    /// Only those about the file itself.
    pub facts: ImageFacts,
}

impl Files {
    pub fn get(&self, src: &str) -> &File {
        &self.all[self.index[src]]
    }
}

impl File {
    /// The accepted replacement at `width`.
    pub fn replacement(&self, width: u32) -> Option<&Verdict> {
        self.verdicts
            .iter()
            .find(|(asked, verdict)| *asked == width && verdict.accepted().is_some())
            .map(|(_, verdict)| verdict)
    }

    /// Whether its weight is known, or it is known to be broken or out of bounds.
    pub fn is_accounted_for(&self) -> bool {
        let is_blocked = self.failure.as_ref().is_some_and(|cause| cause.code == Code::BlockedUrl);
        self.facts.bytes.is_some() || self.facts.broken.is_some() || is_blocked
    }

    /// `image` with the facts of this file.
    fn informed(&self, image: ImageFacts) -> ImageFacts {
        let ImageFacts { bytes, format, width, height, animated, content_type, has_gps, broken, recompressed, .. } =
            self.facts.clone();
        let image = ImageFacts { is_sized_by_exif: self.facts.is_sized_by_exif, ..image };
        ImageFacts { bytes, format, width, height, animated, content_type, has_gps, broken, recompressed, ..image }
    }
}

pub struct Work<'a> {
    pub site: &'a Site,
    pub client: &'a Client,
    pub policy: &'a Policy,
    pub widths: Widths,
    pub setup: &'a Setup<'a>,
    pub deadline: &'a Deadline,
    pub context: &'a Context,
}

impl Work<'_> {
    /// Also adds what it learns to the facts in `pages`.
    pub fn run(&self, pages: &mut [Page]) -> Files {
        let mut images: Vec<_> = pages.iter().flat_map(|page| &page.images).collect();
        images.sort_by_key(|image| image.kind == Kind::Candidate);
        let uses = rules::by_file(images);
        let (done, total) = (AtomicUsize::new(pages.len()), pages.len() + uses.len());
        let announce = |src: &str| {
            self.context.report(Progress::counted(done.fetch_add(1, Ordering::Relaxed), total, self.site.show(src)))
        };
        let mut files = Files::default();
        for batch in uses.chunks(if self.site.is_local() { LOCAL_BATCH } else { usize::MAX }) {
            files.all.extend(self.batch(batch, &pages[0].url, &announce));
        }
        files.index = files.all.iter().enumerate().map(|(at, file)| (file.src.clone(), at)).collect();
        for image in pages.iter_mut().flat_map(|page| &mut page.images) {
            *image = files.get(&image.src).informed(std::mem::take(image));
        }
        files
    }

    fn batch(&self, batch: &[Vec<&ImageFacts>], page: &Url, announce: &(dyn Fn(&str) + Sync)) -> Vec<File> {
        let urls: Vec<Url> =
            batch.iter().map(|uses| uses[0].src.parse().expect("the facts hold resolved URLs")).collect();
        let answers = self.client.images(&urls, &self.deadline.share(0.6));
        let (mut files, sources): (Vec<_>, Vec<_>) =
            batch.iter().zip(answers).map(|(uses, answer)| self.examine(&uses[0].src, answer)).unzip();

        let mut jobs: Vec<_> =
            sources.iter().enumerate().filter_map(|(at, source)| Some((at, source.as_ref()?))).collect();
        // If time runs out, the heaviest files are the ones worth having measured.
        jobs.sort_by_key(|(_, source)| std::cmp::Reverse(source.bytes.len()));
        let results = timed_batch::run(&jobs, self.deadline, |&(at, source), cancel| {
            announce(&files[at].src);
            let widths = self.widths_for(&files[at], source.info.size.width, &batch[at]);
            let verdicts = self.encode(source, &urls[at], page, &widths, cancel)?;
            let small = || {
                thumbnail::of(
                    decode(&source.bytes, thumbnail::BOUNDS, &trimsail_image::Context::of_process(cancel)).ok()?,
                    cancel,
                )
                .ok()
            };
            let has_thumbnail = self.setup.wants_thumbnails && !verdicts.is_empty();
            Ok((verdicts, has_thumbnail.then(small).flatten()))
        });
        for (&(at, _), result) in jobs.iter().zip(results) {
            let file = &mut files[at];
            match result {
                Ok(made) => (file.verdicts, file.thumbnail) = made,
                Err(cause) => file.failure = Some(cause),
            }
            file.facts.recompressed = file.verdicts.iter().filter_map(|(_, verdict)| recompressed(verdict)).collect();
        }
        files
    }

    /// The facts of one file, and the file itself if it can be encoded.
    fn examine(&self, src: &str, answer: Result<Fetched>) -> (File, Option<Source>) {
        let mut file = File { src: src.to_owned(), ..File::default() };
        let source = answer.and_then(|Fetched { body, content_type, .. }| {
            file.facts.content_type = content_type;
            let has_thumbnail = self.setup.wants_thumbnails && body.len() <= MAX_SVG_THUMBNAIL && is_svg(&body);
            file.thumbnail = has_thumbnail.then(|| thumbnail::data_url("image/svg+xml", &body));
            examine(body, &mut file.facts)
        });
        match source {
            Ok(source) => (file, source),
            Err(mut cause) => {
                if self.site.local_path(src).is_some()
                    && cause.context.get("status").is_some_and(|status| status == 404)
                {
                    cause.message = "the site's folder has no such file".to_owned();
                }
                file.facts.broken = fails_for_visitors(&cause).then(|| cause.message.clone());
                (File { failure: Some(cause), ..file }, None)
            }
        }
    }

    /// The widths to encode, each with whether its file is kept. The others only measure a saving.
    fn widths_for(&self, file: &File, own: u32, uses: &[&ImageFacts]) -> BTreeMap<u32, bool> {
        if self.widths == Widths::Own {
            return [(own, true)].into();
        }
        let shown = uses.iter().filter(|image| image.kind != Kind::Candidate);
        let shown: Vec<_> = shown.map(|&image| file.informed(image.clone())).collect();
        let mut widths: BTreeMap<_, _> = shown.iter().map(|_| (own, false)).collect();
        widths.extend(
            shown.iter().filter_map(ReplacementPlan::new).flat_map(|plan| plan.widths).map(|width| (width, true)),
        );
        if let Some(telling) = rules::widths_to_measure(&Vec::from_iter(&shown))
            && widths.range(telling.clone()).next().is_none()
        {
            widths.insert(telling.start, false);
        }
        widths
    }

    fn encode(
        &self,
        source: &Source,
        url: &Url,
        page: &Url,
        widths: &BTreeMap<u32, bool>,
        cancel: &Cancel,
    ) -> Result<Vec<(u32, Verdict)>> {
        let (own, policy, Setup { destination, wants_thumbnails, .. }) = (source.info.size, self.policy, self.setup);
        if !widths.is_empty() && policy.bounded(own) != own && self.site.local_path(url.as_str()).is_none() {
            let message = format!("the image is {own}, over the policy's bounds; download it and optimise the file");
            return Err(Error::new(Code::LimitExceeded, message).with("limit", "pixels"));
        }
        let size_at = |&width: &u32| Bounds::width(width).fit(own);
        let is_kept = |size| widths.iter().any(|(width, &keep)| keep && policy.bounded(size_at(width)) == size);
        let name = |made: &Encoded| is_kept(made.size).then(|| fixes::file_name(url, page, made));
        let judge = Judge { source, policy, destination, name: &name, wants_thumbnails: *wants_thumbnails, cancel };
        let sizes: Vec<_> = widths.keys().map(size_at).collect();
        let job = format!("{} {} {widths:?} {policy:?}", self.site.show(url.as_str()), self.site.show(page.as_str()));
        Ok(widths.keys().copied().zip(destination.resume(source, &job, || judge.run(&sizes))?).collect())
    }
}

/// Adds to `facts` what the file's header says, and gives the file back if it can be encoded.
pub fn examine(bytes: Vec<u8>, facts: &mut ImageFacts) -> Result<Option<Source>> {
    facts.bytes = Some(bytes.len() as u64);
    if let Some(format) = format_left_alone(&bytes) {
        facts.format = Some(format.to_owned());
        return Ok(None);
    }
    let source = Source::new(bytes, None)?;
    let Info { format, size, frames, has_gps, .. } = source.info;
    facts.format = Some(format.extension().to_owned());
    (facts.width, facts.height) = (Some(size.width), Some(size.height));
    (facts.animated, facts.has_gps) = (Some(frames > 1), Some(has_gps));
    facts.is_sized_by_exif = is_sized_by_exif(&source);
    Ok(Some(source))
}

/// By "density-corrected natural width and height" in the HTML standard.
fn is_sized_by_exif(source: &Source) -> bool {
    use exif::{In, Tag, Value};
    const CSS_DPI: f64 = 72.0;

    let Ok(exif) = exif::Reader::new().read_from_container(&mut Cursor::new(&source.bytes)) else { return false };
    let number = |tag| match &exif.get_field(tag, In::PRIMARY)?.value {
        Value::Rational(fractions) => Some(fractions.first()?.to_f64()),
        other => other.get_uint(0).map(f64::from),
    };
    // The file's size is the upright one, so either side may be the one that a tag speaks of.
    let sides = [source.info.size.width, source.info.size.height].map(f64::from);
    let scales = |resolution, dimension| {
        let (resolution, dimension) = (number(resolution)?, number(dimension)?);
        let fits = sides.iter().any(|side| (side * CSS_DPI / resolution - dimension).abs() < 1.0);
        fits.then_some(resolution != CSS_DPI)
    };
    let axes = scales(Tag::XResolution, Tag::PixelXDimension).zip(scales(Tag::YResolution, Tag::PixelYDimension));
    axes.is_some_and(|(across, down)| across || down)
}

/// A candidate that failed only for its size still shows that there is nothing to save.
fn recompressed(verdict: &Verdict) -> Option<Recompressed> {
    let after = verdict.after.as_ref()?;
    let bytes = verdict.accepted().unwrap_or(&verdict.before).bytes;
    Some(Recompressed { width: after.width, bytes, format: after.format.extension().to_owned() })
}

/// Formats that pages use and trimsail does not encode.
fn format_left_alone(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0, 0, 1, 0, ..] => Some("ico"),
        [0xff, 0x0a, ..] | [0, 0, 0, 12, b'J', b'X', b'L', b' ', ..] => Some("jxl"),
        _ => is_svg(bytes).then_some("svg"),
    }
}

/// A licence or an editor's entities, of any length, may come before the root element.
fn is_svg(bytes: &[u8]) -> bool {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    let openings = text.iter().enumerate().filter(|&(_, &byte)| byte == b'<');
    let mut roots = openings.filter_map(|(at, _)| {
        let opens =
            |name: &&str| text[at..].get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name.as_bytes()));
        ["<svg", "<html", "<!doctype html"].into_iter().find(opens)
    });
    text.starts_with(b"<") && roots.next() == Some("<svg")
}

/// A server that turns robots away, and trimsail's own limits, say nothing about what a visitor gets.
fn fails_for_visitors(cause: &Error) -> bool {
    let turns_robots_away =
        cause.context.get("status").is_some_and(|status| [401, 403, 429].iter().any(|code| status == code));
    matches!(cause.code, Code::FetchFailed | Code::UnsupportedFormat | Code::DecodeFailed) && !turns_robots_away
}
