//! Tells other processes that a folder or a draft is in use. A lock ends with its file, or with its process.

use std::fs::{File, TryLockError};
use std::path::Path;

/// Takes the lock on `folder`, which must exist.
#[cfg(unix)]
pub fn try_folder(folder: &Path) -> Result<File, TryLockError> {
    let handle = File::open(folder).map_err(TryLockError::Error)?;
    handle.try_lock()?;
    Ok(handle)
}

/// Takes the lock on `folder`, which must exist. Windows cannot lock a folder, so a temporary file stands for it.
#[cfg(windows)]
pub fn try_folder(folder: &Path) -> Result<File, TryLockError> {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
    use windows_sys::Win32::Storage::FileSystem::FILE_FLAG_DELETE_ON_CLOSE;

    let real = crate::paths::real(folder).map_err(TryLockError::Error)?;
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(real);
    let path = std::env::temp_dir().join(format!("trimsail-{hash:x}.lock"));
    let mut options = File::options();
    options.write(true).create(true).share_mode(0).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    // Access is denied for the moment in which the last holder's file is being deleted.
    let opened = crate::volume::once_free(|| match options.open(&path) {
        Err(cause) if cause.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32) => Ok(None),
        opened => opened.map(Some),
    });
    opened.map_err(TryLockError::Error)?.ok_or(TryLockError::WouldBlock)
}

/// Marks `file` as in use. On Windows a lock would shut out its readers, and being open is mark enough.
pub(crate) fn mark(file: &File) {
    if cfg!(unix) {
        // Where a file system has no locks, nobody can take one to sweep either.
        let _ = file.lock();
    }
}

/// Opens the file at `path` unless it has a [`mark`]. It cannot get one while the result is held.
pub(crate) fn open_unmarked(path: &Path) -> Option<File> {
    let mut options = File::options();
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(
        &mut options,
        windows_sys::Win32::Storage::FileSystem::FILE_SHARE_DELETE,
    );
    options.read(true).open(path).ok().filter(|file| file.try_lock().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_has_one_holder_at_a_time() {
        let folder = tempfile::tempdir().unwrap();
        let held = try_folder(folder.path()).unwrap();
        assert!(matches!(try_folder(&folder.path().join(".")), Err(TryLockError::WouldBlock)));
        drop(held);
        assert!(try_folder(folder.path()).is_ok());
        assert!(matches!(try_folder(&folder.path().join("absent")), Err(TryLockError::Error(_))));
    }
}
