//! collectives

use crate::declare::Header;

/// `symlane/abi/collectives.h`.
pub const HEADER: Header = Header { file: "collectives.h", includes: &[], items: &[] };
