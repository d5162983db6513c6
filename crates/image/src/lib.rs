//! Turns images into small files for the web, quickly and without spoiling them.
//!
//! It reads JPEG, PNG, WebP, AVIF, HEIC, GIF, BMP, TIFF, JPEG XL and SVG, and writes WebP, AVIF, JPEG and PNG. It turns
//! photos upright, keeps their colours right, and drops private metadata. Unless you fix a quality, it measures each image
//! and picks the lowest quality that still looks good. It works on bytes in memory, and needs no system library.
//!
//! # Convert a file
//!
//! [`convert`](convert()) does everything in one call. [`Settings`] say what to make.
//!
//! ```
//! use trimsail_image::{Bounds, Context, Format, Settings, Target, convert};
//!
//! # let path = "tests/fixtures/shots/first.jpg";
//! let photo = std::fs::read(path)?;
//! let settings = Settings { format: Target::Avif, bounds: Bounds::width(100), ..Settings::default() };
//! let avif = convert(&photo, &settings, &Context::default())?;
//!
//! assert_eq!((avif.format, avif.size.width), (Format::Avif, 100));
//! assert!(avif.bytes.len() < photo.len());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Shape`] crops or pads to an exact size. [`Set`] makes several widths and formats, and [placeholders](Placeholder),
//! from one decode.
//!
//! # Resize, encode and score
//!
//! [`decode`](decode()) and [`encode`](encode()) are the halves of [`convert`](convert()), with an [`Image`] between them.
//! [`score`] says how close two images look, by SSIMULACRA2: 100 is identical, and 70 is high quality.
//!
//! ```
//! use trimsail_image::{Bounds, Context, Quality, Settings, decode, encode, score};
//!
//! # let photo = std::fs::read("tests/fixtures/shots/first.jpg")?;
//! let context = Context::default();
//! let image = decode(&photo, Bounds::NONE, &context)?;
//! let small = image.resized(Bounds::width(96).fit(image.size()), &context)?;
//!
//! let settings = Settings { quality: Quality::Fixed(90), ..Settings::default() };
//! let webp = encode(&small, &settings, &context)?;
//!
//! let shown = decode(&webp.bytes, Bounds::NONE, &context)?;
//! assert!(score(&small, &shown, &context)? > 70.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Raw pixels in and out
//!
//! ```
//! use trimsail_image::{Bounds, Channels, Context, Image, Quality, Settings, Size, decode, encode};
//!
//! let context = Context::default();
//! let orange = [255, 128, 0, 255].repeat(16 * 16);
//! let image = Image::from_pixels(Size::new(16, 16), Channels::Rgba, orange.clone())?;
//!
//! let webp = encode(&image, &Settings { quality: Quality::Lossless, ..Settings::default() }, &context)?;
//! assert_eq!(decode(&webp.bytes, Bounds::NONE, &context)?.to_rgba()?.bytes(), orange);
//! # Ok::<(), trimsail_image::Error>(())
//! ```
//!
//! # In a server
//!
//! A [`Context`] says how many threads a call may use, which memory budget it shares, how to cancel it, and whether
//! the young decoders run in a [child process](isolation). [`probe`] reads a header without decoding, and every call
//! refuses a file that is over the [`limits`] before it allocates pixels.
//!
//! ```
//! use trimsail_image::{Budget, Code, Context, Settings, Threads, convert};
//!
//! # let upload = std::fs::read("tests/fixtures/shots/first.jpg")?;
//! let budget = Budget::new(512 << 20);
//! let context = Context { threads: Threads::ONE, memory: Some(budget), ..Context::default() };
//! assert!(convert(&upload, &Settings::default(), &context).is_ok());
//!
//! // Another thread would do this, with a clone of `context.cancel`, when the client hangs up.
//! context.cancel.cancel();
//! assert_eq!(convert(&upload, &Settings::default(), &context).unwrap_err().code, Code::Cancelled);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Errors
//!
//! An [`Error`] has a stable [`Code`] to match on, a message that a user can act on, and the values behind it. A message
//! names a field of [`Settings`] in backticks, so that a program can put its own word for it there.
//!
//! ```
//! use trimsail_image::{Code, Context, Settings, convert};
//!
//! let error = convert(b"<html>Not found</html>", &Settings::default(), &Context::default()).unwrap_err();
//! assert_eq!(error.code, Code::UnsupportedFormat);
//!
//! let error = Settings { effort: 12, ..Settings::default() }.validate().unwrap_err();
//! assert_eq!(error.message, "`effort` must be from 0 to 9, not 12");
//! assert_eq!(error.context["argument"], "effort");
//! ```
//!
//! # Viewers and browsers
//!
//! Photo viewers follow two things that browsers ignore: Adobe RGB named in EXIF alone, and pixels that are not
//! square. [`convert`](convert()) reads a file as a viewer does. [`probe`] and [`decode`](decode()) read it as a browser does, so
//! that a page keeps its look. For the same reason they refuse an SVG, which only [`convert`](convert()) and [`Set`] draw.
//!
//! # Cargo features
//!
//! `heic`, which is on by default, adds the HEVC decoder that HEIC files need. `edit` adds the module of that name, with
//! filters, compositing, and GIF and TIFF output.

#![warn(missing_docs)]

mod attachment;
mod colour;
mod context;
mod convert;
mod decode;
#[cfg(feature = "edit")]
pub mod edit;
mod encode;
mod format;
mod geometry;
mod hash;
mod image;
pub mod isolation;
mod layout;
mod likeness;
pub mod limits;
mod location;
mod memory;
mod metadata;
mod orient;
mod picture;
mod pipeline;
mod placeholder;
mod quality;
mod raster;
mod repack;
mod resize;
mod riff;
mod samples;
mod set;
mod settings;
mod shape;
mod source;
pub mod stamp;
mod strips;
mod subject;

pub use trimsail_base::memory::Budget;
pub use trimsail_base::{Cancel, Code, Error, Result};

pub use self::attachment::has_attachment;
pub use self::context::{Context, Isolation, Threads};
pub use self::convert::{Encoded, convert, decode, encode, score};
pub use self::decode::{Info, needs_colour_conversion, probe, probe_as_viewed};
pub use self::format::Format;
pub use self::geometry::{Bounds, Size};
pub use self::image::Image;
pub use self::likeness::Likeness;
pub use self::location::{without_inline_locations, without_location};
pub use self::memory::{repacking_memory, scoring_memory, trial_memory, working_memory};
pub use self::picture::{Picture, YCbCr};
pub use self::placeholder::Placeholder;
pub use self::raster::Raster;
pub use self::repack::repack;
pub use self::samples::Channels;
pub use self::set::Set;
pub use self::settings::{DEFAULT_EFFORT, DEFAULT_SCORE, Quality, Settings, Target};
pub use self::shape::{Background, Fit, Position, Shape};
pub use self::source::{Source, SourceFile};
