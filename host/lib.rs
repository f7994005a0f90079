//! GPU kernels that communicate by themselves: the host side.

mod api;
mod bootstrap;
mod capi;
mod collectives;
mod comm;
mod cpu;
mod dev_comm;
mod driver;
mod error;
mod faults;
mod gin;
mod group;
mod launcher;
mod memory;
mod net;
mod settings;
mod sync;
mod watch;
mod window;

pub use api::*;
