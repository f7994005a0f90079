/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#include <symlane/detail/abi_support.h>

/* The value of SYMLANE_DEVICES: 0 if it is not set, and -1, after a message, if it makes no sense. */
SYMLANE_EXTERN_C int symlane_shown_devices(void);
/* Records the device that the calling thread has made current. */
SYMLANE_EXTERN_C void symlane_choose_shown_device(int device);
SYMLANE_EXTERN_C int symlane_chosen_shown_device(void);
/* Takes the current CUDA device's launch lock. The result, which may be null, goes to `symlane_unlock_launches`. */
SYMLANE_EXTERN_C void* symlane_lock_launches(void);
SYMLANE_EXTERN_C void symlane_unlock_launches(void* guard);
