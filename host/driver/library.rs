//! Opening a vendor's library, and calling through its generated table.

use std::ffi::{CStr, c_char};

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

use crate::base::error::{Error, Result};

/// Opens the first of `names` that the process has loaded already, or else the first that loads. A program's streams
/// and pointers mean something only to the runtime that it is linked with, whichever version that is.
pub(super) fn open(names: &[String]) -> Result<libloading::Library> {
    let mut causes = Vec::new();
    for flags in [libc::RTLD_NOLOAD, 0] {
        causes.clear();
        for name in names {
            // SAFETY: the vendors' libraries are made to be loaded this way. Ours is never unloaded.
            match unsafe { Library::open(Some(name), flags | RTLD_NOW | RTLD_LOCAL) } {
                Ok(library) => return Ok(library.into()),
                Err(cause) => causes.push(cause.to_string()),
            }
        }
    }
    Err(Error::driver(causes.join("; ")))
}

/// Calls an entry of `$driver.table` and gives its status, or an error if the library has no such entry.
macro_rules! status {
    ($driver:ident, $name:ident($($argument:expr),* $(,)?)) => {
        match $driver.table.$name {
            // SAFETY: the table has the header's prototype. Outputs are the caller's locals, and handles and
            // addresses are good by the contract of `Driver`.
            Ok(entry) => Ok(unsafe { entry($($argument),*) }),
            Err(_) => Err($crate::base::error::Error::driver(concat!(
                "the GPU driver is too old: it has no ",
                stringify!($name)
            ))),
        }
    };
}

/// Like `status!`, with any status but success turned into an error by `$driver.check`.
macro_rules! call {
    ($driver:ident, $name:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::library::status!($driver, $name($($argument),*))
            .and_then(|status| $driver.check(stringify!($name), status))
    };
}

/// `call!` with the device entered.
macro_rules! on {
    ($driver:ident, $name:ident($($argument:expr),* $(,)?), $device:ident) => {
        $driver.enter($device).and_then(|_entered| $crate::driver::library::call!($driver, $name($($argument),*)))
    };
}

pub(super) use {call, on, status};

/// The text in a C array, which need not end in a zero.
pub(super) fn text(array: &[c_char]) -> String {
    let bytes: Vec<u8> = array.iter().map(|&c| c.to_ne_bytes()[0]).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// # Safety
/// `name` must be null or a C string.
pub(super) unsafe fn refusal(call: &str, status: u32, name: *const c_char) -> Error {
    // SAFETY: the caller's promise.
    let name = if name.is_null() { c"an unknown error" } else { unsafe { CStr::from_ptr(name) } };
    Error::driver(format!("{call} gave {} ({status})", name.to_string_lossy()))
}
