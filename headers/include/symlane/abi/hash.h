/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#define SYMLANE_ABI_HASH 0xff33a13d9c3b5a89ull
