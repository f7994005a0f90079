//! The choice of provider and domain.

use std::ffi::CString;
use std::net::IpAddr;
use std::ptr::{NonNull, null, null_mut};

use symlane_sys::libfabric::{self as sys, Table, fi_info};

use super::atomics;
use super::library::library;
use crate::base::error::{Error, Result};
use crate::net::Config;
use crate::net::library::text;
use crate::net::nearness::{Distance, Locality, best_for_rank};

/// The newest version of the interface whose meaning we follow, and the oldest that has all we need. For a program
/// that asks for less than 1.18, the first two generations of EFA emulate RDMA with messages.
const NEWEST: u32 = 1 << 16 | 18;
const OLDEST: u32 = 1 << 16 | 9;

/// These have no NIC to reach a GPU. They would copy by blocking driver calls, which can wait for the very kernel
/// that waits for them, so we stage device memory ourselves.
const SOFTWARE: [&str; 6] = ["tcp", "net", "sockets", "udp", "shm", "sm2"];

/// One provider on one domain, as `fi_getinfo` describes it.
pub(super) struct Offer(NonNull<fi_info>, &'static Table);

// SAFETY: it is plain data that nothing else refers to.
unsafe impl Send for Offer {}

impl Offer {
    /// A copy of `info` alone, or an empty description.
    fn copy(info: Option<&fi_info>, library: &'static Table) -> Result<Self> {
        // SAFETY: it is null or an entry of a live list.
        let copy = NonNull::new(unsafe { library.fi_dupinfo(info.map_or(null(), std::ptr::from_ref)) });
        Ok(Self(copy.ok_or_else(|| Error::system("fi_dupinfo: out of memory"))?, library))
    }

    pub(super) fn raw(&self) -> *mut fi_info {
        self.0.as_ptr()
    }

    pub(super) fn info(&self) -> &fi_info {
        // SAFETY: we own it.
        unsafe { self.0.as_ref() }
    }

    pub(super) fn domain(&self) -> &sys::fi_domain_attr {
        // SAFETY: every description has its attributes.
        unsafe { &*self.info().domain_attr }
    }

    /// Such as `efa` or `tcp;ofi_rxm`.
    pub(super) fn provider(&self) -> String {
        // SAFETY: as in `domain`.
        unsafe { text((*self.info().fabric_attr).prov_name) }
    }

    pub(super) fn domain_name(&self) -> String {
        // SAFETY: it is null or a string that the description owns.
        unsafe { text(self.domain().name) }
    }

    pub(super) fn is_software(&self) -> bool {
        self.provider().split(';').next().is_some_and(|core| SOFTWARE.contains(&core))
    }

    pub(super) fn is_shared_memory(&self) -> bool {
        self.provider() == "shm"
    }

    fn ip(&self) -> Option<IpAddr> {
        let info = self.info();
        let is_socket = (sys::FI_SOCKADDR..=sys::FI_SOCKADDR_IN6).contains(&info.addr_format);
        // SAFETY: these formats mean a socket address, whose family says which struct it is.
        unsafe {
            match i32::from(info.src_addr.cast::<libc::sockaddr>().as_ref().filter(|_| is_socket)?.sa_family) {
                libc::AF_INET => {
                    Some((*info.src_addr.cast::<libc::sockaddr_in>()).sin_addr.s_addr.to_ne_bytes().into())
                }
                libc::AF_INET6 => Some((*info.src_addr.cast::<libc::sockaddr_in6>()).sin6_addr.s6_addr.into()),
                _ => None,
            }
        }
    }

    pub(super) fn locality(&self) -> Locality {
        // SAFETY: the pointers are null or owned by the description.
        let bus = unsafe { self.info().nic.as_ref().and_then(|nic| nic.bus_attr.as_ref()) };
        let address = bus.filter(|bus| bus.bus_type == sys::FI_BUS_PCI).map(|bus| {
            // SAFETY: the bus's type names the member.
            let sys::fi_pci_attr { domain_id, bus_id, device_id, function_id } = unsafe { bus.attr.pci };
            format!("{domain_id:04x}:{bus_id:02x}:{device_id:02x}.{function_id:x}")
        });
        Locality::of_pci(address.as_deref())
    }
}

impl Drop for Offer {
    fn drop(&mut self) {
        // SAFETY: we own it.
        unsafe { self.1.fi_freeinfo(self.raw()) };
    }
}

pub(super) fn interface_version(installed: u32) -> u32 {
    installed.min(NEWEST)
}

/// All that can do what we need and `more`, best first. libfabric itself applies `FI_PROVIDER`.
pub(super) fn offers(provider: Option<&str>, more: u64) -> Result<Vec<Offer>> {
    let library = library()?;
    // SAFETY: the call takes nothing.
    let version = unsafe { library.fi_version() };
    if version < OLDEST {
        return Err(Error::system(format!("libfabric {}.{} is older than 1.9", version >> 16, version & 0xffff)));
    }
    let (hints, mut list) = (Offer::copy(None, library)?, null_mut());
    let provider = provider.and_then(|name| CString::new(name).ok());
    // SAFETY: an empty description has all its attributes, and frees the provider's name with `free`.
    let code = unsafe {
        let wanted = &mut *hints.raw();
        wanted.caps = sys::FI_MSG | sys::FI_RMA | more;
        wanted.mode = sys::FI_CONTEXT | sys::FI_CONTEXT2;
        (*wanted.ep_attr).type_ = sys::FI_EP_RDM;
        // Messages must take receive buffers in order. Only signals rely on an order among writes.
        let order = sys::FI_ORDER_SAS | if more & sys::FI_ATOMIC != 0 { atomics::ORDER } else { 0 };
        ((*wanted.tx_attr).msg_order, (*wanted.rx_attr).msg_order) = (order, order);
        (*wanted.tx_attr).op_flags = sys::FI_DELIVERY_COMPLETE;
        let domain = &mut *wanted.domain_attr;
        (domain.threading, domain.resource_mgmt) = (sys::FI_THREAD_DOMAIN, sys::FI_RM_ENABLED);
        domain.mr_mode = sys::FI_MR_LOCAL | sys::FI_MR_VIRT_ADDR | sys::FI_MR_ALLOCATED | sys::FI_MR_PROV_KEY;
        domain.mr_mode |= sys::FI_MR_ENDPOINT | sys::FI_MR_HMEM;
        (*wanted.fabric_attr).prov_name = provider.map_or(null_mut(), |name| libc::strdup(name.as_ptr()));
        library.fi_getinfo(interface_version(version), null(), null(), 0, hints.raw(), &mut list)
    };
    let Some(list) = NonNull::new(list).filter(|_| code == 0).map(|list| Offer(list, library)) else {
        let chosen = crate::base::settings::text("FI_PROVIDER")?
            .map_or(String::new(), |name| format!(" (FI_PROVIDER is {name:?})"));
        return Err(Error::system(format!(
            "no libfabric provider{chosen} offers reliable messages and RMA{}; `fi_info -t FI_EP_RDM` lists what there is",
            if more & sys::FI_REMOTE_COMM != 0 { " between hosts" } else { "" }
        )));
    };
    // SAFETY: `list` owns all the entries.
    let entries = std::iter::successors(Some(list.info()), |info| unsafe { info.next.as_ref() });
    entries.map(|info| Offer::copy(Some(info), library)).collect()
}

/// libfabric's first provider, on the domain nearest the GPU or, if it runs over IP, on the job's interface.
pub(super) fn choose(config: &Config, provider: Option<&str>) -> Result<Offer> {
    let reach = if config.is_on_one_host() { 0 } else { sys::FI_REMOTE_COMM };
    let mut found = offers(provider, reach)?;
    let (name, is_software) = (found[0].provider(), found[0].is_software());
    let wants_gpu = config.gpu.is_some() && !is_software && config.settings.gdr_level != Some(Distance::Local);
    let mut granted = reach;
    for (is_wanted, more) in [(wants_gpu, sys::FI_HMEM), (atomics::are_wanted(&name), sys::FI_ATOMIC)] {
        if is_wanted && let Ok(better) = offers(Some(&name), granted | more) {
            (found, granted) = (better, granted | more);
        }
    }
    let (ip, mut domains) = (config.ip(), Vec::new());
    found.retain(|offer| offer.provider() == name && (!is_software || offer.ip().is_none_or(|own| own == ip)));
    // Each domain comes in several variants, the best first.
    found.sort_by_key(|offer| offer.ip() != Some(ip));
    found.retain(|offer| {
        !domains.contains(&offer.domain_name()) && {
            domains.push(offer.domain_name());
            true
        }
    });
    let gpu = Locality::of_gpu(config.gpu.as_deref());
    let best = best_for_rank(found, config.rank, |offer| (offer.locality().nearness(&gpu), offer.ip() == Some(ip)));
    best.into_iter().next().ok_or_else(|| {
        Error::system(format!("libfabric's provider {name} does not run on {ip}; see NCCL_SOCKET_IFNAME"))
    })
}
