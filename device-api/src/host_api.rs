//! host_api

use crate::declare::Header;

/// `symlane/abi/host_api.h`.
pub const HEADER: Header = Header { file: "host_api.h", includes: &[], items: &[] };
