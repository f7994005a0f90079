//! Choosing the transport, together with the other ranks.

use super::{Config, Transport, staging, tcp};
use crate::bootstrap::Mesh;
use crate::driver::Device;
use crate::error::Result;
use crate::settings::Settings;

/// Opens the best transport that all ranks have, and introduces them to each other. All ranks call it, within a
/// [`Mesh::collective`].
pub(crate) fn connect(mesh: &Mesh, settings: &Settings, device: &Device) -> Result<Box<dyn Transport>> {
    let config = Config {
        rank: mesh.rank(),
        ranks: mesh.size(),
        settings: settings.clone(),
        secret: mesh.secret().clone(),
        routes: (0..mesh.size()).map(|peer| mesh.route(peer)).collect(),
        gpu: staging::gpu(device),
    };
    let mut transport = tcp::open(&config, tcp::stream_count()?)?;
    let addresses = mesh.all_gather("network addresses", &transport.address())?;
    transport.introduce(&addresses)?;
    Ok(transport)
}
