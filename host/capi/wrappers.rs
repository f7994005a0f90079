//! The calls of the wrappers that `symlane cc` links into a GPU program.

use std::ffi::c_void;
use std::sync::LazyLock;

use symlane_device_api::wrappers::calls;

use crate::driver::{LaunchGuard, Platform, shown};

#[unsafe(no_mangle)]
extern "C" fn symlane_shown_devices() -> i32 {
    static COUNT: LazyLock<i32> = LazyLock::new(|| match crate::base::settings::shown_devices() {
        Ok(count) => count.unwrap_or(0) as i32,
        Err(error) => {
            eprintln!("symlane: {error}");
            -1
        }
    });
    *COUNT
}

#[unsafe(no_mangle)]
extern "C" fn symlane_choose_shown_device(device: i32) {
    shown::choose(device as usize);
}

#[unsafe(no_mangle)]
extern "C" fn symlane_chosen_shown_device() -> i32 {
    shown::chosen() as i32
}

#[unsafe(no_mangle)]
extern "C" fn symlane_lock_launches() -> *mut c_void {
    let guard = Platform::Cuda.current_device().ok().and_then(|device| device.lock_for_new_stream());
    guard.map_or(std::ptr::null_mut(), |guard| Box::into_raw(Box::new(guard)).cast())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn symlane_unlock_launches(guard: *mut c_void) {
    if !guard.is_null() {
        // SAFETY: the wrapper gives each guard back once.
        drop(unsafe { Box::from_raw(guard.cast::<LaunchGuard>()) });
    }
}

const _: calls::symlane_lock_launches = symlane_lock_launches;
const _: calls::symlane_unlock_launches = symlane_unlock_launches;
const _: [calls::symlane_shown_devices; 2] = [symlane_shown_devices, symlane_chosen_shown_device];
const _: calls::symlane_choose_shown_device = symlane_choose_shown_device;
