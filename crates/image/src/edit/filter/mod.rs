//! The operations that change a frame's pixels and keep its size.

mod channels;
mod convolve;
mod lab;
mod rank;
mod tone;

pub(super) use self::channels::{
    ensure_alpha, extract_channel, flatten, join_channels, premultiplied, remove_alpha, unflatten, unpremultiplied,
};
pub(super) use self::convolve::{Blur, Kernel, Sharpen};
pub(super) use self::lab::luminance;
pub(super) use self::rank::{Clahe, dilate, erode, median};
pub(super) use self::tone::{
    Linear, Modulate, Percentiles, Stretch, Threshold, greyscale, negate, raise, recombine, tint,
};
