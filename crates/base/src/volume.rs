//! Flushing and renaming, on volumes that refuse the usual calls. Network shares and memory cards refuse several.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

/// Puts the content of `file` on the disk, as far as its volume can.
pub fn flush_file(file: &File) -> io::Result<()> {
    // On macOS this is `F_FULLFSYNC`, which SMB refuses.
    match file.sync_data() {
        Err(cause) if is_refusal(&cause) => flush_to_device(file),
        flushed => flushed,
    }
}

/// Puts the names in `folder` on the disk, where folders can be flushed at all.
pub fn flush_folder(folder: &Path) -> io::Result<()> {
    File::open(folder).map_or(Ok(()), |folder| flush_file(&folder))
}

/// Puts everything written to the volume of `file` on the disk in one call. Only Linux can, so this says if it did.
pub fn flush_volume(file: &File) -> bool {
    #[cfg(target_os = "linux")]
    return rustix::fs::syncfs(file).is_ok();
    #[cfg(not(target_os = "linux"))]
    {
        let _ = file;
        false
    }
}

/// A plain `fsync`. On macOS it is cheap, since the data may stay in the drive's cache until a [`flush_file`].
pub fn flush_to_device(file: &File) -> io::Result<()> {
    #[cfg(unix)]
    let flushed = rustix::fs::fsync(file).map_err(io::Error::from);
    #[cfg(not(unix))]
    let flushed = file.sync_all();
    flushed.or_else(|cause| if is_refusal(&cause) { Ok(()) } else { Err(cause) })
}

/// A number that files on one volume share.
pub(crate) fn identity(file: &File) -> io::Result<u64> {
    #[cfg(unix)]
    return file.metadata().map(|found| std::os::unix::fs::MetadataExt::dev(&found));
    #[cfg(not(unix))]
    file.metadata().map(|_| 0)
}

/// Whether the file at `path`, which has `metadata`, has hard links. Replacing it would part it from them.
pub fn has_other_names(path: &Path, metadata: &Metadata) -> bool {
    let _ = (path, metadata);
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::nlink(metadata) > 1;
    #[cfg(windows)]
    File::open(path).and_then(winapi_util::file::information).is_ok_and(|found| found.number_of_links() > 1)
}

/// When the file at `path` last changed, as a time since 1970. Unlike the time of its last write, no copy sets it.
#[cfg(windows)]
#[allow(unsafe_code)]
pub fn change_time(path: &Path) -> Option<Duration> {
    use std::os::windows::fs::OpenOptionsExt;
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Storage::FileSystem::{FILE_BASIC_INFO, FileBasicInfo, GetFileInformationByHandleEx};

    /// Windows counts in ticks of 100 ns since 1601.
    const TICKS_AT_1970: i64 = 116_444_736_000_000_000;
    // Asking for no access works on a file that another program holds.
    let file = File::options().access_mode(0).open(path).ok()?;
    let mut facts = FILE_BASIC_INFO::default();
    let (start, size) = (std::ptr::from_mut(&mut facts).cast(), size_of::<FILE_BASIC_INFO>() as u32);
    // SAFETY: the file is open, the structure is the one that this class names, and its size is given.
    let succeeded = unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, start, size) } != 0;
    let ticks = u64::try_from(facts.ChangeTime - TICKS_AT_1970).ok().filter(|_| succeeded)?;
    Some(Duration::from_nanos(ticks.saturating_mul(100)))
}

/// Tries `change` for up to two seconds while another program has its file open. That stops a change only on
/// Windows, where virus scanners and indexers open every new file for a moment.
pub fn once_free<T>(mut change: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    for attempt in 0..10 {
        match change() {
            Err(cause) if cfg!(windows) && matches!(cause.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION)) => {
                std::thread::sleep(Duration::from_millis(2 << attempt));
            }
            outcome => return outcome,
        }
    }
    change()
}

/// Renames a file, in place of any that is at `to`.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    once_free(|| fs::rename(from, to))
}

pub fn remove_file(path: &Path) -> io::Result<()> {
    once_free(|| fs::remove_file(path))
}

/// Renames a file, or fails with [`ErrorKind::AlreadyExists`] if `to` is taken, even since a moment ago.
pub fn rename_unless_taken(from: &Path, to: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE).map_err(io::Error::from) {
            Err(cause) if is_refusal(&cause) => {}
            renamed => return renamed,
        }
    }
    match fs::hard_link(from, to) {
        Ok(()) => remove_file(from),
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Err(cause),
        // Without links, an empty file claims the name first.
        Err(_) => {
            File::create_new(to)?;
            rename(from, to).inspect_err(|_| _ = fs::remove_file(to))
        }
    }
}

/// Whether the volume does not have the call, as opposed to having failed at it.
fn is_refusal(cause: &io::Error) -> bool {
    #[cfg(unix)]
    {
        use rustix::io::Errno;
        // The first two differ on macOS.
        let refusals = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOSYS, Errno::INVAL, Errno::NOTTY];
        Errno::from_io_error(cause).is_some_and(|number| refusals.contains(&number))
    }
    #[cfg(not(unix))]
    matches!(cause.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput)
}
