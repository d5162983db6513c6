//! AV1 pictures, through rav1d's C interface, which is the only one it has.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use rav1d::include::dav1d::data::Dav1dData;
use rav1d::include::dav1d::dav1d::{Dav1dContext, Dav1dSettings};
use rav1d::include::dav1d::headers::{DAV1D_PIXEL_LAYOUT_I400, DAV1D_PIXEL_LAYOUT_I420, DAV1D_PIXEL_LAYOUT_I444};
use rav1d::include::dav1d::picture::Dav1dPicture;
use rav1d::src::lib as dav1d;
use trimsail_base::{Error, Result};

use super::planar::{Planar, Signal, chroma_size, plane, stored_depth};
use crate::decode::damaged;
use crate::samples::Sample;
use crate::{Format, Raster, Size};

pub(super) struct Decoder(Option<Dav1dContext>);

impl Decoder {
    pub fn new(threads: usize, max_pixels: u64) -> Result<Self> {
        let mut settings = MaybeUninit::<Dav1dSettings>::uninit();
        // SAFETY: the call writes the whole struct.
        let mut settings = unsafe {
            dav1d::dav1d_default_settings(NonNull::from(&mut settings).cast());
            settings.assume_init()
        };
        settings.n_threads = threads.min(16) as i32;
        // One picture out for each one in, and only its top layer.
        settings.max_frame_delay = 1;
        settings.all_layers = 0;
        settings.frame_size_limit = max_pixels.try_into().unwrap_or(u32::MAX);
        let mut decoder = Self(None);
        // SAFETY: both pointers come from live references.
        unsafe { dav1d::dav1d_open(Some(NonNull::from(&mut decoder.0)), Some(NonNull::from(&mut settings))) };
        if decoder.0.is_some() { Ok(decoder) } else { Err(broken()) }
    }

    /// Decodes the next temporal unit of the stream.
    pub fn decode<T: Sample>(&mut self, unit: &[u8]) -> Result<Planar<T>> {
        if unit.is_empty() {
            return Err(broken());
        }
        let (mut data, mut picture) = (Dav1dData::default(), Dav1dPicture::default());
        // SAFETY: the context is open. `dav1d_data_create` returns room for `unit`, or null. The picture is read
        // only if the decoder filled it in, and before it is released.
        unsafe {
            let room = NonNull::new(dav1d::dav1d_data_create(Some(NonNull::from(&mut data)), unit.len()))
                .ok_or_else(broken)?;
            room.as_ptr().copy_from_nonoverlapping(unit.as_ptr(), unit.len());
            let is_sent = dav1d::dav1d_send_data(self.0, Some(NonNull::from(&mut data))).0 == 0;
            dav1d::dav1d_data_unref(Some(NonNull::from(&mut data)));
            if !is_sent || dav1d::dav1d_get_picture(self.0, Some(NonNull::from(&mut picture))).0 != 0 {
                return Err(broken());
            }
            let planar = copy(&picture);
            dav1d::dav1d_picture_unref(Some(NonNull::from(&mut picture)));
            planar.ok_or_else(broken)
        }
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // SAFETY: the context is `None` or open, and is not used again.
        unsafe { dav1d::dav1d_close(Some(NonNull::from(&mut self.0))) }
    }
}

/// # Safety
/// `picture` must come from `dav1d_get_picture` and not have been released.
unsafe fn copy<T: Sample>(picture: &Dav1dPicture) -> Option<Planar<T>> {
    let (size, depth, layout) =
        (Size::new(picture.p.w as u32, picture.p.h as u32), picture.p.bpc as u32, picture.p.layout);
    let shift = ((layout != DAV1D_PIXEL_LAYOUT_I444).into(), (layout == DAV1D_PIXEL_LAYOUT_I420).into());
    let read = |index: usize, size: Size| -> Option<Raster<T>> {
        let (start, stride, width) = (picture.data[index]?.as_ptr(), picture.stride[index.min(1)], size.width as usize);
        let row = |y: usize| start.wrapping_byte_offset(y as isize * stride);
        Some(match depth {
            // SAFETY: each row of a plane holds `width` samples of one byte at this depth.
            8 => plane(size, depth, |y| unsafe { std::slice::from_raw_parts(row(y).cast::<u8>(), width) }),
            // SAFETY: at greater depths they are aligned pairs of bytes.
            _ => plane(size, depth, |y| unsafe { std::slice::from_raw_parts(row(y).cast::<u16>(), width) }),
        })
    };
    let chroma = match layout {
        DAV1D_PIXEL_LAYOUT_I400 => None,
        _ => Some([read(1, chroma_size(size, shift))?, read(2, chroma_size(size, shift))?]),
    };
    // SAFETY: the picture keeps its sequence header alive.
    let sequence = unsafe { picture.seq_hdr?.as_ref() };
    Some(Planar {
        luma: read(0, size)?,
        chroma,
        shift,
        depth: stored_depth::<T>(depth),
        signal: Signal { matrix: sequence.mtrx as u16, is_full_range: sequence.color_range != 0 },
        primaries: sequence.pri as u16,
        transfer: sequence.trc as u16,
    })
}

fn broken() -> Error {
    damaged(Format::Avif, "its AV1 stream cannot be decoded")
}
