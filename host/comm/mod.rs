//! The communicator.

mod failure;

pub(crate) use failure::Failure;
