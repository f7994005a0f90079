//! The part of libfabric that we use, opened at run time. Most calls go through tables in the objects themselves.

use std::ffi::{c_char, c_int, c_void};
use std::sync::LazyLock;

use crate::error::{Error, Result};
use crate::net::c_types::{c_functions, c_types, open_library};

pub(super) type Opaque = *mut c_void;

c_types! {
    const FI_MSG: u64 = 1 << 1;
    const FI_RMA: u64 = 1 << 2;
    const FI_READ: u64 = 1 << 8;
    const FI_WRITE: u64 = 1 << 9;
    const FI_RECV: u64 = 1 << 10;
    const FI_SEND: u64 = 1 << 11;
    const FI_REMOTE_READ: u64 = 1 << 12;
    const FI_REMOTE_WRITE: u64 = 1 << 13;
    const FI_COMPLETION: u64 = 1 << 24;
    const FI_DELIVERY_COMPLETE: u64 = 1 << 28;
    const FI_HMEM: u64 = 1 << 47;
    const FI_REMOTE_COMM: u64 = 1 << 52;
    const FI_CONTEXT: u64 = 1 << 59;
    const FI_CONTEXT2: u64 = 1 << 52;
    const FI_ORDER_SAS: u64 = 1 << 8;
    const FI_ADDR_UNSPEC: u64 = u64::MAX;
    const FI_KEY_NOTAVAIL: u64 = u64::MAX;
    const FI_MR_LOCAL: c_int = 1 << 2;
    const FI_MR_VIRT_ADDR: c_int = 1 << 4;
    const FI_MR_ALLOCATED: c_int = 1 << 5;
    const FI_MR_PROV_KEY: c_int = 1 << 6;
    const FI_MR_ENDPOINT: c_int = 1 << 9;
    const FI_MR_HMEM: c_int = 1 << 10;
    const FI_EP_RDM: c_int = 3;
    const FI_THREAD_DOMAIN: c_int = 3;
    const FI_RM_ENABLED: c_int = 2;
    const FI_SOCKADDR: u32 = 1;
    const FI_SOCKADDR_IN6: u32 = 3;
    const FI_BUS_PCI: c_int = 1;
    const FI_CQ_FORMAT_MSG: c_int = 2;
    const FI_WAIT_NONE: c_int = 0;
    const FI_WAIT_FD: c_int = 3;
    const FI_GETWAIT: c_int = 5;
    const FI_ENABLE: c_int = 6;
    const FI_OPT_ENDPOINT: c_int = 0;
    const FI_OPT_FI_HMEM_P2P: c_int = 8;
    const FI_HMEM_P2P_REQUIRED: c_int = 1;
    const FI_HMEM_CUDA: c_int = 1;
    const FI_HMEM_ROCR: c_int = 2;
    const FI_EAGAIN: isize = 11;
    const FI_EAVAIL: isize = 259;

    struct Info == "struct fi_info" {
        next: *mut Info,
        caps: u64,
        mode: u64,
        addr_format: u32,
        src_addrlen: usize,
        dest_addrlen: usize,
        src_addr: Opaque,
        dest_addr: Opaque,
        handle: Opaque,
        tx_attr: *mut TxAttr,
        rx_attr: *mut RxAttr,
        ep_attr: *mut EpAttr,
        domain_attr: *mut DomainAttr,
        fabric_attr: *mut FabricAttr,
        nic: *mut FidNic,
    }
    struct TxAttr <= "struct fi_tx_attr" {
        caps: u64,
        mode: u64,
        op_flags: u64,
        msg_order: u64,
        comp_order: u64,
        inject_size: usize,
        size: usize,
    }
    struct RxAttr <= "struct fi_rx_attr" { caps: u64, mode: u64, op_flags: u64, msg_order: u64 }
    struct EpAttr <= "struct fi_ep_attr" { r#type: c_int, protocol: u32, protocol_version: u32, max_msg_size: usize }
    struct DomainAttr <= "struct fi_domain_attr" {
        domain: Opaque,
        name: *mut c_char,
        threading: c_int,
        control_progress: c_int,
        data_progress: c_int,
        resource_mgmt: c_int,
        av_type: c_int,
        mr_mode: c_int,
        mr_key_size: usize,
    }
    struct FabricAttr <= "struct fi_fabric_attr" { fabric: Opaque, name: *mut c_char, prov_name: *mut c_char }
    struct FidNic <= "struct fid_nic" { fid: Fid, device_attr: Opaque, bus_attr: *mut BusAttr }
    struct PciAttr == "struct fi_pci_attr" { domain_id: u16, bus_id: u8, device_id: u8, function_id: u8 }
    struct BusAttr == "struct fi_bus_attr" { bus_type: c_int, attr: PciAttr }

    struct Fid == "struct fid" { fclass: usize, context: Opaque, ops: *const Ops }
    struct Ops <= "struct fi_ops" {
        size: usize,
        close: Option<unsafe extern "C" fn(*mut Fid) -> c_int>,
        bind: Option<unsafe extern "C" fn(*mut Fid, *mut Fid, u64) -> c_int>,
        control: Option<unsafe extern "C" fn(*mut Fid, c_int, Opaque) -> c_int>,
    }
    struct Fabric <= "struct fid_fabric" { fid: Fid, ops: *const FabricOps }
    struct FabricOps <= "struct fi_ops_fabric" {
        size: usize,
        domain: Option<unsafe extern "C" fn(*mut Fabric, *mut Info, *mut *mut Domain, Opaque) -> c_int>,
        _others: [usize; 3],
        trywait: Option<unsafe extern "C" fn(*mut Fabric, *mut *mut Fid, c_int) -> c_int>,
    }
    struct Domain == "struct fid_domain" { fid: Fid, ops: *const DomainOps, mr: *const MrOps }
    struct DomainOps <= "struct fi_ops_domain" {
        size: usize,
        av_open: Option<unsafe extern "C" fn(*mut Domain, *mut AvAttr, *mut *mut Av, Opaque) -> c_int>,
        cq_open: Option<unsafe extern "C" fn(*mut Domain, *mut CqAttr, *mut *mut Cq, Opaque) -> c_int>,
        endpoint: Option<unsafe extern "C" fn(*mut Domain, *mut Info, *mut *mut Ep, Opaque) -> c_int>,
    }
    struct MrOps == "struct fi_ops_mr" {
        _others: [usize; 3],
        regattr: Option<unsafe extern "C" fn(*mut Fid, *const MrAttr, u64, *mut *mut Mr) -> c_int>,
    }
    struct MrAttr >= "struct fi_mr_attr" {
        mr_iov: *const libc::iovec,
        iov_count: usize,
        access: u64,
        offset: u64,
        requested_key: u64,
        _others: [usize; 3],
        iface: c_int,
        device: u64,
        _later: [u64; 8],
    }
    struct Mr == "struct fid_mr" { fid: Fid, mem_desc: Opaque, key: u64 }
    struct AvAttr == "struct fi_av_attr" { r#type: c_int, rx_ctx_bits: c_int, count: usize, _others: [usize; 4] }
    struct Av == "struct fid_av" { fid: Fid, ops: *const AvOps }
    struct AvOps <= "struct fi_ops_av" {
        size: usize,
        insert: Option<unsafe extern "C" fn(*mut Av, *const u8, usize, *mut u64, u64, Opaque) -> c_int>,
    }
    struct CqAttr == "struct fi_cq_attr" { size: usize, flags: u64, format: c_int, wait_obj: c_int, _others: [u64; 2] }
    struct Cq == "struct fid_cq" { fid: Fid, ops: *const CqOps }
    struct CqOps <= "struct fi_ops_cq" {
        size: usize,
        read: Option<unsafe extern "C" fn(*mut Cq, *mut CqEntry, usize) -> isize>,
        _readfrom: usize,
        readerr: Option<unsafe extern "C" fn(*mut Cq, *mut CqError, u64) -> isize>,
    }
    struct CqEntry == "struct fi_cq_msg_entry" { op_context: Opaque, flags: u64, len: usize }
    struct CqError >= "struct fi_cq_err_entry" {
        op_context: Opaque,
        _others: [u64; 6],
        err: c_int,
        prov_errno: c_int,
        _later: [u64; 6],
    }
    struct Ep <= "struct fid_ep" { fid: Fid, ops: *const EpOps, cm: *const CmOps, msg: *const MsgOps, rma: *const RmaOps }
    struct EpOps <= "struct fi_ops_ep" {
        _others: [usize; 3],
        setopt: Option<unsafe extern "C" fn(*mut Fid, c_int, c_int, *const c_void, usize) -> c_int>,
    }
    struct CmOps <= "struct fi_ops_cm" {
        _others: [usize; 2],
        getname: Option<unsafe extern "C" fn(*mut Fid, *mut u8, *mut usize) -> c_int>,
    }
    struct MsgOps <= "struct fi_ops_msg" {
        size: usize,
        recv: Option<unsafe extern "C" fn(*mut Ep, Opaque, usize, Opaque, u64, Opaque) -> isize>,
        _others: [usize; 4],
        sendmsg: Option<unsafe extern "C" fn(*mut Ep, *const Msg, u64) -> isize>,
    }
    struct RmaOps <= "struct fi_ops_rma" {
        _reads: [usize; 3],
        readmsg: Option<unsafe extern "C" fn(*mut Ep, *const MsgRma, u64) -> isize>,
        _writes: [usize; 2],
        writemsg: Option<unsafe extern "C" fn(*mut Ep, *const MsgRma, u64) -> isize>,
    }
    struct Msg == "struct fi_msg" {
        msg_iov: *const libc::iovec,
        desc: *mut Opaque,
        iov_count: usize,
        addr: u64,
        context: Opaque,
        data: u64,
    }
    struct RmaIov == "struct fi_rma_iov" { addr: u64, len: usize, key: u64 }
    struct MsgRma == "struct fi_msg_rma" {
        msg_iov: *const libc::iovec,
        desc: *mut Opaque,
        iov_count: usize,
        addr: u64,
        rma_iov: *const RmaIov,
        rma_iov_count: usize,
        context: Opaque,
        data: u64,
    }
    struct Scratch == "struct fi_context2" { internal: [usize; 8] }
}

c_functions!(Functions {
    fn fi_version() -> u32;
    fn fi_getinfo(u32, *const c_char, *const c_char, u64, *const Info, *mut *mut Info) -> c_int;
    fn fi_dupinfo(*const Info) -> *mut Info;
    fn fi_freeinfo(*mut Info);
    fn fi_fabric(*mut FabricAttr, *mut *mut Fabric, Opaque) -> c_int;
    fn fi_strerror(c_int) -> *const c_char;
});

pub(super) fn library() -> Result<&'static Functions> {
    static LIBRARY: LazyLock<Result<Functions>> = LazyLock::new(|| {
        // SAFETY: this is the library that the declarations above describe.
        let functions = unsafe { open_library("libfabric.so.1").and_then(|library| Functions::find(library)) };
        functions
            .map_err(|error| Error::system(format!("{error}; install libfabric, or add its folder to LD_LIBRARY_PATH")))
    });
    LIBRARY.as_ref().map_err(Error::clone)
}

/// The words for one of libfabric's error numbers, whatever its sign.
pub(super) fn meaning(code: isize) -> String {
    // SAFETY: the function returns a constant string.
    library().map_or_else(
        |_| code.to_string(),
        |library| unsafe { crate::net::c_types::text((library.fi_strerror)(code.abs() as c_int)) },
    )
}

/// Turns a negative result into an error.
pub(super) fn checked(code: c_int, call: &str) -> Result<()> {
    if code >= 0 { Ok(()) } else { Err(Error::system(format!("{call}: {}", meaning(code as isize)))) }
}

/// An entry of an object's table. Providers fill every entry, if only with a refusal.
pub(super) fn entry<F>(function: Option<F>) -> F {
    function.expect("a provider's table is complete")
}

/// A libfabric object, which starts with a [`Fid`], and is closed when dropped.
pub(super) struct Owned<T>(*mut T);

// SAFETY: the domain asks only that one thread uses its objects at a time.
unsafe impl<T> Send for Owned<T> {}
// SAFETY: a shared one gives out only its pointer.
unsafe impl<T> Sync for Owned<T> {}

impl<T> Owned<T> {
    /// Runs a call that stores a new object.
    pub(super) fn open(call: &str, make: impl FnOnce(*mut *mut T) -> c_int) -> Result<Self> {
        let mut raw = std::ptr::null_mut();
        checked(make(&mut raw), call).map(|()| Self(raw))
    }

    pub(super) fn raw(&self) -> *mut T {
        self.0
    }

    pub(super) fn fid(&self) -> *mut Fid {
        self.0.cast()
    }

    /// # Safety
    /// `other` must outlive this object.
    pub(super) unsafe fn bind<U>(&self, other: &Owned<U>, flags: u64) -> Result<()> {
        // SAFETY: both objects are open.
        checked(unsafe { entry((*(*self.fid()).ops).bind)(self.fid(), other.fid(), flags) }, "fi_bind")
    }

    /// # Safety
    /// `argument` must be what the command takes.
    pub(super) unsafe fn control(&self, command: c_int, argument: Opaque) -> Result<()> {
        // SAFETY: the object is open.
        checked(unsafe { entry((*(*self.fid()).ops).control)(self.fid(), command, argument) }, "fi_control")
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: this is its only owner.
        if let Err(error) = checked(unsafe { entry((*(*self.fid()).ops).close)(self.fid()) }, "fi_close") {
            log!(DEBUG, "{error}");
        }
    }
}

#[cfg(all(test, feature = "toolchain-tests"))]
#[test]
fn declarations_match_the_system_headers() {
    let headers =
        ["rdma/fabric.h", "rdma/fi_cm.h", "rdma/fi_domain.h", "rdma/fi_endpoint.h", "rdma/fi_errno.h", "rdma/fi_rma.h"];
    crate::net::c_types::check_against_headers(&headers, &assertions());
}
