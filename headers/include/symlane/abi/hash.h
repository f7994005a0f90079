/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#define SYMLANE_ABI_HASH 0xffa3d1e695ebe6b5ull
