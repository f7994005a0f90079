//! Probes the proxy's path from each rank to the next on its rail. All ranks do so together.

use super::layout::{Layout, PROBE_BYTES};
use super::proxy::Proxy;
use super::regions::window_region;
use super::{Gin, ResourceWindow};
use crate::base::error::Result;
use crate::base::faults::knob;
use crate::bootstrap::Probe;
use crate::net::{Op, Place};
use crate::topology::Topology;

const REMEDY: &str = "Check SYMLANE_NET, NCCL_SOCKET_IFNAME, the firewall, and the IOMMU and PCIe access control (ACS) \
    settings; NCCL_NET_GDR_LEVEL=0 keeps an RDMA NIC from GPU memory, and stages through the host";

impl Gin {
    /// Puts tokens from this rank's window and one as a value, and looks for the previous rank's.
    pub(super) fn probe_puts(&self, proxy: &Proxy, window: &ResourceWindow, layout: &Layout) -> Result<()> {
        let Topology { rank, size, lsa_size, device, mesh, .. } = &*self.topology;
        let mut bytes = Probe::TOKEN.repeat(PROBE_BYTES / Probe::TOKEN.len());
        // SAFETY: the layout lies in the resource window, and nothing else uses this part.
        unsafe { device.upload(window.address + layout.probe_source as u64, &bytes) }?;
        let place = |offset: usize| Place { region: window_region(window.view.id), offset: offset as u64 };
        let (from, to) = (place(layout.probe_source), place(layout.probe_target));
        let len = (PROBE_BYTES - Probe::TOKEN.len()) as u64;
        let value = Op::PutInline { to: to.advanced(len), bytes: Probe::TOKEN, len: Probe::TOKEN.len() as u8 };
        let probe = self.probe(proxy, &[Op::Put { to, from, len }, value])?;
        mesh.all_gather("the probe of the network path", &())?;

        // SAFETY: the layout lies in the resource window.
        unsafe { device.download(&mut bytes, window.address + layout.probe_target as u64) }?;
        // The benchmark of the queues sends everything nowhere.
        let sender = (knob("gin_discard") != Some(true)).then_some((rank + size - lsa_size) % size);
        probe.check_tokens(sender.map(|sender| (sender, &bytes[..])))
    }

    /// Has the next rank confirm `transfers`, of which there may be none.
    pub(super) fn probe(&self, proxy: &Proxy, transfers: &[Op]) -> Result<Probe<'static>> {
        let (Topology { rank, mesh, failure, settings, .. }, peer) = (&*self.topology, self.topology.next_on_rail());
        let path = proxy.visit(|work| {
            work.probe(peer, transfers);
            work.status().transport
        });
        let probe = Probe { rank: *rank, path, remedy: REMEDY };
        let has_answered = || failure.check().map(|()| proxy.visit(|work| work.is_probe_over(mesh)));
        probe.await_answer(peer, settings.timeout, has_answered).map(|()| probe)
    }
}
