/* @generated from symlane-device-api by `cargo run -p symlane-headers --example generate`. */
/* clang-format off */
#pragma once

#define SYMLANE_VERSION_MAJOR 0
#define SYMLANE_VERSION_MINOR 1
#define SYMLANE_VERSION_PATCH 0
