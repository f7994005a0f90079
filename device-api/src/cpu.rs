//! cpu

use crate::declare::Header;

/// `symlane/abi/cpu.h`.
pub const HEADER: Header = Header { file: "cpu.h", includes: &[], items: &[] };
