//! The library's half of the code that `symlane cc` links into GPU programs for `--devices`.

use std::sync::LazyLock;

use symlane_device_api::shown_devices::calls;

use crate::driver::shown;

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

const _: [calls::symlane_shown_devices; 2] = [symlane_shown_devices, symlane_chosen_shown_device];
const _: calls::symlane_choose_shown_device = symlane_choose_shown_device;
