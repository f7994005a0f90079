/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#define SYMLANE_ABI_HASH 0xd02a5708c2d34343ull
