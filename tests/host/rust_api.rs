//! The Rust API, with ranks as threads on the CPU.

use std::ffi::c_void;
use std::sync::{Barrier, Mutex};
use std::time::Duration;

use symlane::{
    Buffer, Communicator, Connection, Device, ErrorKind, Kernel, Launch, Network, Options, Platform, Requirements,
    Stream,
};
use symlane_device_api::ABI_HASH;
use symlane_device_api::comm::LsaBarrierHandle;
use symlane_device_api::declare::Char;
use symlane_device_api::kernel::{self, KernelPlatform};

fn cpu() -> Device {
    Device::new(Platform::Cpu, 0).unwrap()
}

fn on_ranks<T: Send>(count: usize, work: impl Fn(Communicator) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let comms = Communicator::all(&vec![cpu(); count]).unwrap();
        let threads: Vec<_> = comms.into_iter().map(|comm| scope.spawn(|| work(comm))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Stands for `store(uint32_t* out, ncclLsaBarrierHandle barriers)`, which writes the pool's two counts.
const STORE_COUNTS: kernel::Kernel = {
    unsafe extern "C" fn launch(
        _: *const u32,
        _: *const u32,
        _: usize,
        _: *mut c_void,
        arguments: *mut *mut c_void,
    ) -> *const Char {
        // SAFETY: the launch has checked the arguments against the sizes below, and CPU memory is the host's.
        unsafe {
            let (out, barriers) =
                (*(*arguments).cast::<*mut [i32; 2]>(), *(*arguments.add(1)).cast::<LsaBarrierHandle>());
            out.write([barriers.n_barriers, barriers.n_ranks]);
        }
        std::ptr::null()
    }
    kernel::Kernel {
        abi_hash: ABI_HASH,
        platform: KernelPlatform::CPU,
        parameter_count: 2,
        parameter_sizes: [8, 12].as_ptr(),
        name: c"store".as_ptr().cast(),
        launch: Some(launch),
    }
};

fn store_counts() -> Kernel {
    static EXPORTED: kernel::Kernel = STORE_COUNTS;
    // SAFETY: this is what the export macro defines.
    unsafe { Kernel::from_raw((&raw const EXPORTED).cast()) }
}

#[test]
fn a_window_outlives_its_buffer_its_communicator_and_its_peers() {
    let mut windows = on_ranks(3, |comm| {
        let rank = comm.rank();
        let buffer = Buffer::zeroed(&comm.device(), 4096).unwrap();
        let part = buffer.slice(1024 * rank..1024 * rank + 2 + rank).unwrap();
        part.write(&vec![rank as u32 + 10; 2 + rank]).unwrap();
        comm.register(&part).unwrap()
    });
    let window = windows.swap_remove(0);
    drop(windows);
    assert_eq!(window.read().unwrap(), [10, 10]);
    assert!(window.peer(3).is_none());
    let theirs = window.peer(2).unwrap();
    drop(window);
    assert_eq!(theirs.read().unwrap(), [12; 4]);
}

#[test]
fn one_ranks_mistake_fails_the_call_on_all_and_the_next_works() {
    let errors = on_ranks(3, |comm| {
        let buffer = Buffer::<u8>::zeroed(&comm.device(), 8192).unwrap();
        let error = comm.register(&buffer.slice(usize::from(comm.rank() == 1)..).unwrap()).unwrap_err();
        assert_eq!(comm.register(&buffer).unwrap().len_on(2), Some(8192));
        error
    });
    assert_eq!(
        errors.iter().map(symlane::Error::kind).collect::<Vec<_>>(),
        [ErrorKind::Remote, ErrorKind::InvalidArgument, ErrorKind::Remote]
    );
    assert!(
        errors[0].to_string().starts_with("Communicator::register: rank 1 failed: the window starts 1 bytes"),
        "{}",
        errors[0]
    );
}

#[test]
fn requirements_are_checked_and_compared() {
    on_ranks(2, |comm| {
        let refusal = |requirements: Requirements| comm.dev_comm(&requirements).unwrap_err().message().to_owned();
        assert!(
            refusal(Requirements::new().lsa_barriers(4 + comm.rank()))
                .contains("lsaBarrierCount: 4 on rank 0; 5 on rank 1")
        );
        assert!(refusal(Requirements::new().signals(1)).contains("needs GIN"));
        assert!(
            refusal(Requirements::new().gin(Connection::Rail).world_gin_barriers(1)).contains("every rank connected")
        );
        assert!(refusal(Requirements::new().lsa_barriers(usize::MAX)).contains("limited to"));
        assert_eq!(comm.dev_comm(&Requirements::new()).unwrap().contexts(), 0);
    });
}

#[test]
fn a_split_orders_by_key_and_leaves_the_colourless_out() {
    let children = on_ranks(5, |comm| {
        let color = (comm.rank() < 4).then_some(comm.rank() as u32 % 2);
        let child = comm.split(color, -(comm.rank() as i32)).unwrap()?;
        let mine = Buffer::from_slice(&comm.device(), &[comm.rank()]).unwrap();
        drop(comm);
        Some((child.rank(), child.register(&mine).unwrap().peer(1 - child.rank()).unwrap().read().unwrap()[0]))
    });
    assert_eq!(children, [Some((1, 2)), Some((1, 3)), Some((0, 0)), Some((0, 1)), None]);
}

#[test]
fn options_reach_the_communicator_and_its_splits() {
    let options = Options::new().name("world").max_ctas(2).network(Network::Tcp).traffic_class(8);
    let comms = Communicator::all_with(&[cpu(); 2], &options).unwrap();
    let split = |comm: Communicator| {
        assert_eq!(comm.split(Some(0), 0).unwrap().unwrap().name(), Some("world"));
        assert_eq!(comm.split_with(Some(0), 0, &Options::new()).unwrap().unwrap().name(), None);
        let refusal = |options| comm.split_with(Some(0), 0, &options).unwrap_err().message().to_owned();
        assert!(refusal(comm.options().max_ctas(comm.rank() as u32)).contains("max_ctas is 0"));
        assert!(refusal(comm.options().max_ctas(1 + comm.rank() as u32)).contains("1 on rank 0; 2 on rank 1"));
        assert!(refusal(comm.options().network([Network::Tcp, Network::Verbs][comm.rank()])).contains("tcp on rank 0"));
    };
    std::thread::scope(|scope| comms.into_iter().for_each(|comm| drop(scope.spawn(move || split(comm)))));

    let alone = |mine: &[u8], all: &mut [u8]| {
        all.copy_from_slice(mine);
        Ok::<_, String>(())
    };
    assert_eq!(Communicator::from_all_gather_with(&cpu(), 0, 1, &options, alone).unwrap().name(), Some("world"));
}

#[test]
fn a_communicators_own_time_limit_fails_a_wait_for_a_live_peer() {
    let (stream, data) = (Stream::new(&cpu()).unwrap(), Buffer::<u8>::zeroed(&cpu(), 1).unwrap());
    // On a loaded machine the set-up may be what outlasts it.
    let comms = Communicator::all_with(&[cpu(); 2], &Options::new().timeout(Duration::from_millis(500)));
    let outcome = comms.and_then(|comms| comms[0].recv(&data, 1, &stream).and_then(|()| stream.synchronize()));
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Timeout);
}

#[test]
fn ranks_meet_through_the_callers_all_gather() {
    let (parts, all_in) = (Mutex::new(vec![Vec::new(); 3]), Barrier::new(3));
    let join = |rank: usize| {
        let all_gather = |mine: &[u8], all: &mut [u8]| {
            parts.lock().unwrap()[rank] = mine.to_vec();
            all_in.wait();
            all.copy_from_slice(&parts.lock().unwrap().concat());
            Ok::<_, String>(())
        };
        Communicator::from_all_gather(&cpu(), rank, 3, all_gather).unwrap().window::<u8>(rank + 1).unwrap().len_on(2)
    };
    std::thread::scope(|scope| {
        let ranks = [0, 1, 2].map(|rank| scope.spawn(move || join(rank)));
        assert_eq!(ranks.map(|rank| rank.join().unwrap()), [Some(3); 3]);
    });
    let error = Communicator::from_all_gather(&cpu(), 0, 2, |_, _| Err("the line is down")).unwrap_err();
    assert!(error.message().ends_with("the line is down"), "{error}");
}

#[test]
fn the_program_can_still_choose_its_logger() {
    Communicator::all(&[cpu()]).unwrap();
    assert!(!tracing::dispatcher::has_been_set());
}

#[test]
fn a_ticket_claims_only_from_its_own_requirements() {
    let comm = Communicator::all(&[cpu()]).unwrap().remove(0);
    let [mut small, mut large] = [(); 2].map(|()| Requirements::new());
    let (own, foreign) = (small.add_buffer(8, 8), large.add_buffer(1 << 20, 8));
    let dev_comm = comm.dev_comm(&small.clone()).unwrap();
    dev_comm.handle(own).unwrap();
    assert!(dev_comm.handle(foreign).unwrap_err().message().contains("other requirements"));
}

#[test]
fn a_kernel_from_other_headers_is_refused() {
    static OTHER: kernel::Kernel = kernel::Kernel { abi_hash: ABI_HASH ^ 2, ..STORE_COUNTS };
    // SAFETY: a refused kernel never runs.
    let refusal = unsafe {
        Stream::new(&cpu()).unwrap().launch(&Kernel::from_raw((&raw const OTHER).cast()), Launch::new(1, 1), &[])
    };
    assert!(refusal.unwrap_err().message().contains("another version of symlane-headers"));
}

#[test]
fn a_launch_checks_its_arguments_and_its_stream_reports_a_failure() {
    let comms = Communicator::all(&[cpu()]).unwrap();
    let mut requirements = Requirements::new();
    let ticket = requirements.add_lsa_barriers(comms[0].lsa_team(), 7);
    let barriers = comms[0].dev_comm(&requirements).unwrap().handle(ticket).unwrap();
    let (stream, out) = (Stream::new(&cpu()).unwrap(), Buffer::<i32>::zeroed(&cpu(), 2).unwrap());
    // SAFETY: arguments of the right sizes are of the right types here.
    let launch =
        |arguments: &[&dyn symlane::KernelArg]| unsafe { stream.launch(&store_counts(), Launch::new(1, 1), arguments) };
    assert_eq!(launch(&[&out]).unwrap_err().to_string(), "Stream::launch: kernel store takes 2 arguments, not 1");
    assert!(launch(&[&out, &1u32]).unwrap_err().message().ends_with("takes 12 bytes as argument 2, not 4"));
    launch(&[&out, &barriers]).unwrap();
    stream.synchronize().unwrap();
    assert_eq!(out.read().unwrap(), [7, 1]);

    launch(&[&out, &barriers]).unwrap();
    comms[0].abort();
    assert_eq!(stream.synchronize().unwrap_err().to_string(), "Stream::synchronize: the communicator was aborted");
}

#[test]
fn buffers_refuse_what_does_not_fit() {
    let buffer = Buffer::from_slice(&cpu(), &[1u16, 2, 3]).unwrap();
    assert!(buffer.slice(2..=3).is_err() && buffer.slice(..=usize::MAX).is_err() && buffer.write(&[1]).is_err());
    assert!(Buffer::<u64>::zeroed(&cpu(), usize::MAX / 4).is_err());
    assert_eq!(buffer.slice(3..).unwrap().read().unwrap(), [0u16; 0]);
    assert!(Communicator::all(&[]).unwrap_err().message().contains("1 to 4096 ranks"));
}

#[test]
fn the_limit_on_windows_is_refused_at_once_and_is_not_for_ever() {
    let comm = Communicator::all(&[cpu()]).unwrap().remove(0);
    let buffer = Buffer::<u8>::zeroed(&cpu(), 1).unwrap();
    let mut windows: Vec<_> = (0..4096).map(|_| comm.register(&buffer).unwrap()).collect();
    assert!(comm.register(&buffer).unwrap_err().message().contains("the limit is 4096 windows"));
    windows.pop();
    comm.register(&buffer).unwrap();
}

#[test]
fn sixty_four_ranks_share_a_window() {
    let last = on_ranks(64, |comm| {
        let mine = Buffer::from_slice(&comm.device(), &[comm.rank()]).unwrap();
        comm.register(&mine).unwrap().peer(63 - comm.rank()).unwrap().read().unwrap()[0]
    });
    assert_eq!(last, (0..64).rev().collect::<Vec<_>>());
}
