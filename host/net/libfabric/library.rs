//! libfabric, opened at run time, and its objects. Most calls go through tables in the objects themselves. An older
//! library's tables are shorter than ours, so they are read an entry at a time, never through a reference.

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;

use symlane_sys::libfabric as sys;

use crate::base::error::{Error, Result};
use crate::net::library::{keeping_signal_handlers, text};

/// A struct with zeroed room after it, for the fields that a newer library may read or write.
#[repr(C)]
#[derive(Default)]
pub(super) struct Padded<T>(pub T, [u64; 8]);

impl<T> Padded<T> {
    pub(super) fn as_mut_ptr(&mut self) -> *mut T {
        std::ptr::from_mut(self).cast()
    }
}

pub(super) fn library() -> Result<&'static sys::Table> {
    static LIBRARY: LazyLock<Result<sys::Table>> = LazyLock::new(|| {
        // SAFETY: the table was generated from this library's headers.
        keeping_signal_handlers(|| unsafe { sys::Table::new("libfabric.so.1") })
            .map_err(|error| Error::system(format!("{error}; install libfabric, or add its folder to LD_LIBRARY_PATH")))
    });
    LIBRARY.as_ref().map_err(Error::clone)
}

/// The words for one of libfabric's error numbers, whatever its sign.
pub(super) fn meaning(code: c_int) -> String {
    // SAFETY: the function returns a constant string.
    library().map_or_else(|_| code.to_string(), |library| unsafe { text(library.fi_strerror(code.abs())) })
}

/// Turns a negative result into an error.
pub(super) fn checked(code: c_int, call: &str) -> Result<()> {
    if code >= 0 { Ok(()) } else { Err(Error::system(format!("{call}: {}", meaning(code)))) }
}

/// An entry of an object's table. Providers fill every entry, if only with a refusal.
pub(super) fn entry<F>(function: Option<F>) -> F {
    function.expect("a provider's table is complete")
}

/// A libfabric object, which starts with a `fid`, and is closed when dropped.
pub(super) struct Owned<T>(*mut T);

// SAFETY: the domain asks only that one thread uses its objects at a time.
unsafe impl<T> Send for Owned<T> {}
// SAFETY: a shared one gives out only its pointer.
unsafe impl<T> Sync for Owned<T> {}

impl<T> Owned<T> {
    /// Runs a call that stores a new object.
    pub(super) fn open(call: &str, make: impl FnOnce(*mut *mut T) -> c_int) -> Result<Self> {
        let mut raw = std::ptr::null_mut();
        checked(make(&mut raw), call).map(|()| Self(raw))
    }

    pub(super) fn raw(&self) -> *mut T {
        self.0
    }

    pub(super) fn fid(&self) -> *mut sys::fid {
        self.0.cast()
    }

    /// # Safety
    /// `other` must outlive this object.
    pub(super) unsafe fn bind<U>(&self, other: &Owned<U>, flags: u64) -> Result<()> {
        // SAFETY: both objects are open.
        checked(unsafe { entry((*(*self.fid()).ops).bind)(self.fid(), other.fid(), flags) }, "fi_bind")
    }

    /// # Safety
    /// `argument` must be what the command takes.
    pub(super) unsafe fn control(&self, command: u32, argument: *mut c_void) -> Result<()> {
        // SAFETY: the object is open.
        checked(unsafe { entry((*(*self.fid()).ops).control)(self.fid(), command as c_int, argument) }, "fi_control")
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: this is its only owner.
        if let Err(error) = checked(unsafe { entry((*(*self.fid()).ops).close)(self.fid()) }, "fi_close") {
            log!(DEBUG, "{error}");
        }
    }
}
