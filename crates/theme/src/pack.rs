//! A site as a zip, for converting it on another machine.

use std::io::{self, Seek, Write};

use trimsail_base::{Cancel, Code, Error, Result};
use zip::ZipWriter;

use crate::Site;
use crate::archive::file_options;

impl Site {
    /// Packs only what the theme could hold, so secrets never leave. The same site always gives the same bytes.
    pub fn pack(&self, output: impl Write + Seek, cancel: &Cancel) -> Result<()> {
        let failed = |cause: io::Error| Error::new(Code::IoError, format!("cannot zip the site: {cause}"));
        let mut zip = ZipWriter::new(output);
        for path in self.pages.keys().chain(self.files.keys()) {
            cancel.check()?;
            zip.start_file(path, file_options(path)).map_err(|cause| failed(cause.into()))?;
            zip.write_all(&self.folder.read(path)?).map_err(failed)?;
        }
        zip.finish().map_err(|cause| failed(cause.into()))?.flush().map_err(failed)
    }
}
