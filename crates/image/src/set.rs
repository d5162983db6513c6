//! Several widths and formats of one image, from one decode.

use trimsail_base::Result;
use trimsail_base::memory::Reservation;

use crate::convert::{open, write};
use crate::source::Source;
use crate::{Context, Encoded, Format, Image, Info, Placeholder, Settings, Target, memory, probe_as_viewed};

/// A file that is decoded once, to be encoded at several widths and in several formats.
///
/// ```
/// use trimsail_image::{Context, Set, Settings, Target};
///
/// # let photo = std::fs::read("tests/fixtures/shots/first.jpg")?;
/// let context = Context::default();
/// let mut set = Set::decode(&photo, &Settings::default(), Some(100), &context)?;
/// for width in [50, 100] {
///     for format in [Target::Avif, Target::Webp] {
///         assert_eq!(set.encode(format, Some(width))?.size.width, width);
///     }
/// }
/// assert!(set.placeholder()?.blur_data_url.starts_with("data:image/webp;base64,"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Set<'a> {
    file: Source<'a>,
    settings: Settings,
    context: &'a Context,
    widest: Image,
    /// The last narrower image, which the next format is likely to need too.
    narrower: Option<Image>,
    _room: Option<Reservation>,
}

impl<'a> Set<'a> {
    /// Decodes `file` as [`convert`](crate::convert()) would, for outputs that are at most `widest` pixels wide.
    pub fn decode(
        file: impl Into<Source<'a>>,
        settings: &Settings,
        widest: Option<u32>,
        context: &'a Context,
    ) -> Result<Self> {
        let file = file.into();
        let source = probe_as_viewed(file)?;
        let at_widest = settings.at_width(&source, widest);
        at_widest.validate()?;
        let room = context.reserve(Self::memory(&source, settings, widest))?;
        let widest = open(file, &at_widest, context)?;
        Ok(Self { file, settings: *settings, context, widest, narrower: None, _room: room })
    }

    /// A generous estimate of the bytes that a set holds at once, in any formats, apart from the file itself.
    pub fn memory(source: &Info, settings: &Settings, widest: Option<u32>) -> u64 {
        memory::set_memory(source, &settings.at_width(source, widest))
    }

    /// One output, at most `width` pixels wide, or as wide as was decoded. Its bytes do not depend on which other outputs
    /// are made. Ask for every format of one width in a row, and the image is resized once for them all.
    pub fn encode(&mut self, format: Target, width: Option<u32>) -> Result<Encoded> {
        let settings = Settings { format, ..self.settings.at_width(&self.widest.source, width) };
        settings.validate()?;
        // The source's size gives the height that a single conversion would have, unless a border was cut off.
        let size = if settings.shape.trim {
            settings.bounds.fit(self.widest.size())
        } else {
            settings.output_size(&self.widest.source)
        };
        if size.width >= self.widest.size().width {
            return write(&self.widest, &settings, self.context);
        }
        let image = match self.narrower.take() {
            Some(image) if image.size() == size => image,
            // Drawing again is sharper than shrinking.
            _ if self.widest.source.format == Format::Svg => open(self.file, &settings, self.context)?,
            _ => self.widest.resized(size, self.context)?,
        };
        write(self.narrower.insert(image), &settings, self.context)
    }

    /// What to show while the outputs load.
    pub fn placeholder(&self) -> Result<Placeholder> {
        Placeholder::of(&self.widest, self.context)
    }
}
