//! What a GPU program needs from the library to see `SYMLANE_DEVICES` devices.

use crate::declare::Header;

shared_functions! { CALLS in calls {
    /// The value of SYMLANE_DEVICES: 0 if it is not set, and -1, after a message, if it makes no sense.
    Plain fn symlane_shown_devices() -> i32;
    /// Records the device that the calling thread has made current.
    Plain fn symlane_choose_shown_device(device: i32) -> ();
    Plain fn symlane_chosen_shown_device() -> i32;
} }

/// `symlane/abi/shown_devices.h`.
pub const HEADER: Header = Header { file: "shown_devices.h", includes: &[], items: &[CALLS] };
