//! What the wrappers that `symlane cc` links into a GPU program need from the library.

use core::ffi::c_void;

use crate::declare::Header;

shared_functions! { CALLS in calls {
    /// The value of SYMLANE_DEVICES: 0 if it is not set, and -1, after a message, if it makes no sense.
    Plain fn symlane_shown_devices() -> i32;
    /// Records the device that the calling thread has made current.
    Plain fn symlane_choose_shown_device(device: i32) -> ();
    Plain fn symlane_chosen_shown_device() -> i32;
    /// Takes the current CUDA device's launch lock. The result, which may be null, goes to `symlane_unlock_launches`.
    Plain fn symlane_lock_launches() -> *mut c_void;
    Plain fn symlane_unlock_launches(guard: *mut c_void) -> ();
} }

/// `symlane/abi/wrappers.h`.
pub const HEADER: Header = Header { file: "wrappers.h", includes: &[], items: &[CALLS] };
