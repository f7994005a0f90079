/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#define SYMLANE_ABI_HASH 0xf2aa14612cf4496dull
