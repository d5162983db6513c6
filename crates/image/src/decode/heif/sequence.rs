//! An animated AVIF: a colour track and perhaps an alpha track (ISO/IEC 14496-12, 8.3 to 8.7).

use heifer_isobmff::BoxIter;
use heifer_isobmff::boxes::{Property, parse_property_container};
use trimsail_base::Result;

use super::{View, av1, is_alpha_urn, max_coded_pixels};
use crate::decode::Visit;
use crate::decode::{RawFrame, damaged, truncated};
use crate::samples::Sample;
use crate::{Format, Size, Threads};

pub(super) struct Sequence<'a> {
    file: &'a [u8],
    colour: Track<'a>,
    alpha: Option<Track<'a>>,
    pub view: View,
    pub plays: u16,
}

struct Track<'a> {
    whole: &'a [u8],
    /// The `stbl` box, which says where the samples are.
    table: &'a [u8],
    size: Size,
    properties: Vec<Property>,
    ticks_per_second: u64,
    frames: u32,
}

impl<'a> Sequence<'a> {
    /// `None` for a still. The tracks of a HEIC are a burst or a clip beside the photo, and are left alone.
    pub fn parse(file: &'a [u8], format: Format) -> Result<Option<Self>> {
        let Some(movie) = child(file, &[b"moov"]).filter(|_| format == Format::Avif) else { return Ok(None) };
        let tracks = children(movie).filter(|(name, _)| name == b"trak").filter_map(|(_, track)| Track::parse(track));
        let (mut auxiliary, main): (Vec<_>, Vec<_>) =
            tracks.partition(|track| child(track.whole, &[b"tref", b"auxl"]).is_some());
        auxiliary.retain(Track::is_alpha);
        let colour = main.into_iter().next().ok_or_else(|| damaged(format, "its animation has no AV1 track"))?;
        let view = View::new(colour.size, format, colour.properties.iter())?;
        Ok(Some(Self { file, plays: colour.plays().unwrap_or(0), view, colour, alpha: auxiliary.pop() }))
    }

    pub fn frames(&self) -> u32 {
        self.colour.frames
    }

    pub fn has_alpha(&self) -> bool {
        self.alpha.is_some()
    }

    pub fn each_frame(&self, threads: Threads, visit: Visit<RawFrame>) -> Result<()> {
        if self.view.is_deep {
            self.each_frame_of::<u16>(threads, visit)
        } else {
            self.each_frame_of::<u8>(threads, visit)
        }
    }

    fn each_frame_of<T: Sample>(&self, threads: Threads, visit: Visit<RawFrame>) -> Result<()> {
        let max_pixels = max_coded_pixels(self.colour.size);
        let pictures = |track: &Track<'a>| -> Result<_> {
            let mut samples = track.samples(self.file).ok_or_else(|| truncated(Format::Avif))?.into_iter();
            let mut decoder = av1::Decoder::new(threads.count(), max_pixels)?;
            Ok(move || decoder.decode::<T>(samples.next().unwrap_or_default()))
        };
        let (mut colour, mut alpha) = (pictures(&self.colour)?, self.alpha.as_ref().map(pictures).transpose()?);
        let is_premultiplied = child(self.colour.whole, &[b"tref", b"prem"]).is_some();
        let milliseconds = |ticks: u64| (ticks as f64 * 1000.0 / self.colour.ticks_per_second as f64).round() as u64;
        let mut elapsed = 0;
        for ticks in self.colour.durations().chain(std::iter::repeat(0)).take(self.frames() as usize) {
            let frame = self.view.frame(
                colour()?,
                alpha.as_mut().map(|next| next()).transpose()?,
                is_premultiplied,
                Format::Avif,
            )?;
            let delay_ms = (milliseconds(elapsed + ticks) - milliseconds(elapsed)) as u32;
            elapsed += ticks;
            if visit(RawFrame { delay_ms, ..frame })?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl<'a> Track<'a> {
    fn parse(whole: &'a [u8]) -> Option<Self> {
        let table = child(whole, &[b"mdia", b"minf", b"stbl"])?;
        let entry = child(child(table, &[b"stsd"])?.get(8..)?, &[b"av01"])?;
        let media = child(whole, &[b"mdia", b"mdhd"])?;
        Some(Self {
            whole,
            table,
            size: Size::new(number(entry, 24, 2)? as u32, number(entry, 26, 2)? as u32),
            properties: parse_property_container(entry.get(78..)?).ok()?,
            ticks_per_second: number(media, 4 + 2 * time_width(media), 4).filter(|&ticks| ticks > 0)?,
            frames: number(child(table, &[b"stsz"])?, 8, 4).filter(|&frames| frames > 0)? as u32,
        })
    }

    /// Early encoders wrote no `auxi` box, and had no other use for an auxiliary track.
    fn is_alpha(&self) -> bool {
        self.properties.iter().all(|property| match property {
            Property::Unknown(name, data) if name.0 == *b"auxi" => is_alpha_urn(data.get(4..).unwrap_or_default()),
            _ => true,
        })
    }

    /// An edit list that repeats plays for the track's duration. `None` is for ever, as is having no list.
    fn plays(&self) -> Option<u16> {
        let edits = child(self.whole, &[b"edts", b"elst"])?;
        if number(edits, 3, 1)? & 1 == 0 {
            return Some(1);
        }
        let header = child(self.whole, &[b"tkhd"])?;
        let duration = number(header, 12 + 2 * time_width(header), time_width(header))?;
        let once = number(edits, 8, time_width(edits)).filter(|&once| once > 0)?;
        duration.div_ceil(once).try_into().ok()
    }

    fn durations(&self) -> impl Iterator<Item = u64> {
        let runs = child(self.table, &[b"stts"]).and_then(|runs| runs.get(8..)).unwrap_or_default();
        let runs = runs.chunks_exact(8).filter_map(|run| number(run, 4, 4).zip(number(run, 0, 4)));
        runs.flat_map(|(ticks, count)| std::iter::repeat_n(ticks, count as usize))
    }

    fn samples(&self, file: &'a [u8]) -> Option<Vec<&'a [u8]>> {
        let (sizes, runs) = (child(self.table, &[b"stsz"])?, child(self.table, &[b"stsc"])?.get(8..)?);
        let wide = || Some((child(self.table, &[b"co64"])?, 8));
        let (offsets, width) = child(self.table, &[b"stco"]).map(|offsets| (offsets, 4)).or_else(wide)?;
        let mut runs = runs.chunks_exact(12).peekable();
        let (mut samples, mut per_chunk) = (Vec::new(), 0);
        for (chunk, offset) in (1..).zip(offsets.get(8..)?.chunks_exact(width)) {
            if let Some(run) = runs.next_if(|run| number(run, 0, 4) == Some(chunk)) {
                per_chunk = number(run, 4, 4)?;
            }
            let mut rest = file.get(number(offset, 0, width)? as usize..)?;
            for _ in 0..per_chunk.min(u64::from(self.frames) - samples.len() as u64) {
                let size =
                    number(sizes, 4, 4).filter(|&fixed| fixed > 0).or(number(sizes, 12 + 4 * samples.len(), 4))?;
                samples.push(rest.split_off(..size as usize)?);
            }
        }
        Some(samples)
    }
}

fn children(parent: &[u8]) -> impl Iterator<Item = ([u8; 4], &[u8])> {
    BoxIter::new(parent).map_while(Result::ok).map(|found| (found.header.box_type.0, found.content))
}

fn child<'a>(parent: &'a [u8], path: &[&[u8; 4]]) -> Option<&'a [u8]> {
    path.iter().try_fold(parent, |parent, wanted| {
        children(parent).find(|(name, _)| name == *wanted).map(|(_, content)| content)
    })
}

fn number(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    Some(bytes.get(at..)?.get(..width)?.iter().fold(0, |number, &digit| number << 8 | u64::from(digit)))
}

/// Version 1 of a box has 64-bit times.
fn time_width(full_box: &[u8]) -> usize {
    if full_box.first() == Some(&1) { 8 } else { 4 }
}
