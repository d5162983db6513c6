//! libwebp, as the peer and as the oracle.
#![allow(unsafe_code)]

use std::ptr::null_mut;
use std::slice;

use libwebp_sys::{
    WebPConfig, WebPDecodeRGB, WebPDecodeYUV, WebPEncode, WebPFree, WebPMemoryWrite, WebPMemoryWriter,
    WebPMemoryWriterClear, WebPPicture, WebPPictureFree, WebPPictureImportRGB,
};
use trimsail_vp8::Plane;

/// The bytes that a WebP file has before a lone VP8 frame.
pub const CONTAINER: usize = 20;

/// A VP8 frame at libwebp's defaults, which are sharp's. Its default `method` is 4.
pub fn encode(width: usize, height: usize, rgb: &[u8], quality: f32, method: u8) -> Vec<u8> {
    assert_eq!(rgb.len(), width * height * 3);
    let config = WebPConfig { quality, method: method.into(), ..WebPConfig::new().expect("the versions match") };
    let mut picture = WebPPicture::new().expect("the versions match");
    (picture.width, picture.height) = (width as i32, height as i32);
    picture.writer = Some(WebPMemoryWrite);
    // SAFETY: `rgb` has the size given, a writer of all zeros is an empty one, and each is freed once, after its last use.
    unsafe {
        let mut file: WebPMemoryWriter = std::mem::zeroed();
        picture.custom_ptr = (&raw mut file).cast();
        let is_done = WebPPictureImportRGB(&mut picture, rgb.as_ptr(), width as i32 * 3) != 0
            && WebPEncode(&config, &mut picture) != 0;
        assert!(is_done, "libwebp could not encode the picture");
        let frame = slice::from_raw_parts(file.mem, file.size)[CONTAINER..].to_vec();
        WebPPictureFree(&mut picture);
        WebPMemoryWriterClear(&mut file);
        frame
    }
}

pub fn file(frame: &[u8]) -> Vec<u8> {
    let (length, padding) = (frame.len() as u32, &[0][..frame.len() % 2]);
    [b"RIFF", &(length + length % 2 + 12).to_le_bytes()[..], b"WEBPVP8 ", &length.to_le_bytes(), frame, padding]
        .concat()
}

pub fn decode_rgb(frame: &[u8]) -> Vec<u8> {
    let (mut width, mut height) = (0, 0);
    // SAFETY: libwebp returns null, or three bytes for each pixel of the size that it reports.
    unsafe {
        let pixels = WebPDecodeRGB(frame.as_ptr(), frame.len(), &mut width, &mut height);
        assert!(!pixels.is_null(), "libwebp refused the frame");
        let rgb = slice::from_raw_parts(pixels, width as usize * height as usize * 3).to_vec();
        WebPFree(pixels.cast());
        rgb
    }
}

#[allow(dead_code, reason = "the tests use it")]
pub fn decode_planes(frame: &[u8]) -> [Plane; 3] {
    let (mut width, mut height, mut stride, mut chroma_stride, mut u, mut v) = (0, 0, 0, 0, null_mut(), null_mut());
    // SAFETY: libwebp returns null, or one allocation with three planes of the sizes and strides that it reports.
    unsafe {
        let y = WebPDecodeYUV(
            frame.as_ptr(),
            frame.len(),
            &mut width,
            &mut height,
            &mut u,
            &mut v,
            &mut stride,
            &mut chroma_stride,
        );
        assert!(!y.is_null(), "libwebp refused the frame");
        let planes = [(y, stride, 1), (u, chroma_stride, 2), (v, chroma_stride, 2)].map(|(start, stride, shrink)| {
            let (width, height) = ((width as usize).div_ceil(shrink), (height as usize).div_ceil(shrink));
            let rows = (0..height).flat_map(|row| slice::from_raw_parts(start.add(row * stride as usize), width));
            Plane { width, height, samples: rows.copied().collect() }
        });
        WebPFree(y.cast());
        planes
    }
}
