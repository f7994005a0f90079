//! Tries the network between each rank and the next on its rail, so that a dead path fails at set-up and not at the
//! first put. A NIC can accept GPU memory and still read or write nothing there.

use super::State;
use super::layout::{Layout, TRIAL_BYTES};
use super::proxy::Proxy;
use super::regions::window_region;
use crate::error::{Error, Result};
use crate::faults::knob;
use crate::net::{Op, Place};
use crate::window::Window;

const TOKEN: [u8; 8] = *b"symlane!";

const STAGING_HINT: &str = "NCCL_NET_GDR_LEVEL=0 keeps an RDMA NIC from GPU memory, and stages through the host";

pub(super) struct Trial<'a> {
    pub state: &'a State,
    pub proxy: &'a Proxy,
    /// The resource window, which no kernel knows of yet.
    pub window: &'a Window,
    pub layout: &'a Layout,
}

impl Trial<'_> {
    /// Puts tokens from this rank's window and one as a value, and looks for the previous rank's. Within a collective
    /// call.
    pub(super) fn transfer(&self) -> Result<()> {
        let Self { state: State { mesh, device, lsa_size, .. }, window, layout, .. } = self;
        let tokens = TOKEN.repeat(TRIAL_BYTES / TOKEN.len());
        // SAFETY: the layout lies in the resource window, and nothing else uses this part.
        unsafe { device.upload(window.address + layout.trial_source as u64, &tokens) }?;
        let place = |offset: usize| Place { region: window_region(window.id), offset: offset as u64 };
        let (from, to, len) =
            (place(layout.trial_source), place(layout.trial_target), (TRIAL_BYTES - TOKEN.len()) as u64);
        let value = Op::PutInline { to: to.advanced(len), bytes: TOKEN, len: TOKEN.len() as u8 };
        self.ask(&[Op::Put { to, from, len }, value])?;
        mesh.all_gather("the trial of the network path", &())?;

        let mut landed = vec![0; TRIAL_BYTES];
        // SAFETY: the layout lies in the resource window.
        unsafe { device.download(&mut landed, window.address + layout.trial_target as u64) }?;
        // The benchmark of the queues sends everything nowhere.
        if landed == tokens || knob("gin_discard") == Some(true) {
            return Ok(());
        }
        let (rank, sender) = (mesh.rank(), (mesh.rank() + mesh.size() - lsa_size) % mesh.size());
        Err(Error::system(format!(
            "the data path is dead: a trial put by rank {sender} over {} did not reach the memory of rank {rank}. \
             Check the IOMMU and PCIe access control (ACS) settings; {STAGING_HINT}",
            self.network()
        )))
    }

    /// Has the next rank confirm `transfers`, of which there may be none.
    pub(super) fn ask(&self, transfers: &[Op]) -> Result<()> {
        let State { mesh, failure, settings, lsa_size, .. } = self.state;
        let (rank, peer) = (mesh.rank(), (mesh.rank() + lsa_size) % mesh.size());
        self.proxy.visit(|work| work.probe(peer, transfers));
        let answered =
            self.proxy.wait_until(settings.timeout, |work| work.is_probe_over(mesh) || failure.error().is_some());
        failure.check()?;
        if answered {
            return Ok(());
        }
        Err(Error::timeout(format!(
            "the data path is dead: rank {peer} did not answer rank {rank} over {}. Check SYMLANE_NET, \
             NCCL_SOCKET_IFNAME and the firewall; {STAGING_HINT}",
            self.network()
        )))
    }

    fn network(&self) -> String {
        self.proxy.visit(|work| work.status().transport)
    }
}
