//! The public Rust API.

pub use symlane_headers::Platform;

pub use crate::bootstrap::{Rendezvous, UniqueId};
pub use crate::error::{Error, ErrorKind, Result};
