//! How ranks find each other, and the links over which they set things up and learn of each other's failure.
//!
//! Ranks first swap [`Card`]s at a [`Meeting`]: the root that a unique id names, an all-gather of the caller's, or a
//! parent communicator. Then each links to every other, which gives the [`Mesh`]. No rank relays for another, so any
//! rank can leave or die without hiding the rest from each other.

mod agree;
mod card;
mod connect;
mod departure;
mod dialer;
mod fork;
#[cfg(test)]
mod fuzz;
mod handshake;
mod id;
mod inbox;
mod interfaces;
mod limit;
mod link;
mod listener;
mod meeting;
mod mesh;
mod patience;
mod probe;
mod root;
mod secret;
mod service;
#[cfg(test)]
mod tests;
mod wire;

pub(crate) use agree::{Fields, agree, name_ranks};
pub(crate) use card::{Card, HostId, host_id};
pub(crate) use connect::connect;
pub(crate) use departure::Departure;
pub(crate) use dialer::connect_tcp;
pub(crate) use fork::fork_count;
pub(crate) use handshake::{GREETING_BYTES, Greeter, Greeting, Nonce};
pub use id::UniqueId;
pub(crate) use inbox::Parcel;
pub(crate) use limit::Limit;
pub(crate) use meeting::{CallerMeeting, Meeting, RootMeeting, SplitMeeting};
pub(crate) use mesh::Mesh;
pub(crate) use patience::{Deadline, Quiet};
pub(crate) use probe::Probe;
pub use root::Rendezvous;
pub(crate) use root::{Reach, open_once};
pub(crate) use secret::{Secret, random};
