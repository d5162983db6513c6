//! rav1d, as the oracle.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use rav1d::include::dav1d::data::Dav1dData;
use rav1d::include::dav1d::dav1d::Dav1dSettings;
use rav1d::include::dav1d::headers::{DAV1D_PIXEL_LAYOUT_I400, DAV1D_PIXEL_LAYOUT_I420};
use rav1d::include::dav1d::picture::Dav1dPicture;
use rav1d::src::lib as dav1d;
use trimsail_av1::Plane;

/// The planes of an eight-bit frame, with or without the decoder's filters.
pub fn decode(frame: &[u8], is_filtered: bool) -> Vec<Plane> {
    let (mut context, mut data, mut picture) = (None, Dav1dData::default(), Dav1dPicture::default());
    // SAFETY: each pointer comes from a live reference, the room that is created holds `frame`, and the picture's
    // rows are read only after the decoder has filled it in and before it is released.
    unsafe {
        let mut settings = MaybeUninit::<Dav1dSettings>::uninit();
        dav1d::dav1d_default_settings(NonNull::from(&mut settings).cast());
        let mut settings = settings.assume_init();
        (settings.n_threads, settings.max_frame_delay, settings.strict_std_compliance) = (1, 1, 1);
        if !is_filtered {
            settings.inloop_filters = 0;
        }
        dav1d::dav1d_open(Some(NonNull::from(&mut context)), Some(NonNull::from(&mut settings)));
        dav1d::dav1d_data_create(Some(NonNull::from(&mut data)), frame.len()).copy_from(frame.as_ptr(), frame.len());
        assert_eq!(dav1d::dav1d_send_data(context, Some(NonNull::from(&mut data))).0, 0, "rav1d refused the frame");
        assert_eq!(dav1d::dav1d_get_picture(context, Some(NonNull::from(&mut picture))).0, 0, "rav1d gave no picture");
        let plane = |index: usize| {
            let shrink = if index > 0 && picture.p.layout == DAV1D_PIXEL_LAYOUT_I420 { 2 } else { 1 };
            let [width, height] = [picture.p.w, picture.p.h].map(|side| (side as usize).div_ceil(shrink));
            let (start, stride) =
                (picture.data[index].expect("the plane exists").cast::<u8>(), picture.stride[index.min(1)]);
            let rows =
                (0..height).flat_map(|y| std::slice::from_raw_parts(start.as_ptr().offset(y as isize * stride), width));
            Plane { width, height, samples: rows.copied().collect() }
        };
        let planes = (0..if picture.p.layout == DAV1D_PIXEL_LAYOUT_I400 { 1 } else { 3 }).map(plane).collect();
        dav1d::dav1d_picture_unref(Some(NonNull::from(&mut picture)));
        dav1d::dav1d_close(Some(NonNull::from(&mut context)));
        planes
    }
}
