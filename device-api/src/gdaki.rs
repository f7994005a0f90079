//! gdaki

use crate::declare::Header;

/// `symlane/abi/gdaki.h`.
pub const HEADER: Header = Header { file: "gdaki.h", includes: &[], items: &[] };
