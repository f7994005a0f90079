//! The public Rust API.

pub use crate::error::{Error, ErrorKind, Result};
