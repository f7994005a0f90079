/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#define SYMLANE_ABI_HASH 0x1e0f4cb69c1006dbull
