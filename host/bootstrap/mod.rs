//! How ranks find each other, and the links over which they set things up and learn of each other's failure.
//!
//! Ranks first swap [`PeerInfo`] at a [`RendezvousPoint`]: the root that a unique id names, an all-gather of the
//! caller's, or a parent communicator. Then each links to a few others, which gives the [`Mesh`]. What passes over the
//! links is decided in [`overlay`], which does no I/O.

mod agree;
mod collective;
mod connect;
mod deadline;
mod departure;
mod dialer;
mod encryption;
mod fork;
#[cfg(test)]
mod fuzz;
mod handshake;
mod hub;
mod id;
mod interfaces;
mod invitation;
mod limit;
mod link;
mod listener;
mod mesh;
mod overlay;
mod peer_info;
mod probe;
mod rendezvous;
mod root;
mod routes;
mod secret;
mod service;
mod shares;
#[cfg(test)]
mod tests;
mod wire;

pub(crate) use agree::{Fields, agree, name_ranks};
pub(crate) use connect::connect;
pub(crate) use deadline::{Deadline, Quiet};
pub(crate) use departure::Departure;
pub(crate) use dialer::connect_tcp;
pub(crate) use encryption::{Opener, Sealer, set_process_key};
pub(crate) use fork::fork_count;
pub(crate) use handshake::{GREETING_BYTES, Greeter, Greeting, Nonce};
pub(crate) use hub::Attachment;
pub use id::UniqueId;
pub(crate) use limit::Limit;
pub(crate) use mesh::Mesh;
pub(crate) use overlay::{Inquiry, Notice};
pub(crate) use peer_info::{HostId, PeerInfo, host_id};
pub(crate) use probe::Probe;
pub(crate) use rendezvous::{CallerRendezvous, RendezvousPoint, RootRendezvous, SplitRendezvous};
pub use root::Rendezvous;
pub(crate) use root::{Reach, open_once};
pub(crate) use secret::{Secret, random};
pub(crate) use shares::SharedRendezvous;
