//! Windows over memory that the user has mapped, with real kernels. On the CPU only the driver's own types can make it.

use crate::api::{Buffer, Communicator, Device, Op, Platform, Stream};
use crate::driver::{Memory, Reservation};

/// Enough pages for the form of all-reduce that goes straight between windows.
const PAGES: usize = 300;

fn page() -> usize {
    rustix::param::page_size()
}

fn on_three_ranks(work: impl Fn(Communicator) + Sync) {
    let comms = Communicator::all(&[Device::new(Platform::Cpu, 0).unwrap(); 3]).unwrap();
    let work = &work;
    std::thread::scope(|scope| comms.into_iter().for_each(|comm| drop(scope.spawn(move || work(comm)))));
}

/// Covers all but the last page of the range with new pieces, whatever was there.
fn cover(comm: &Communicator, range: &mut Reservation, pages_each: usize) {
    for first in (0..PAGES).step_by(pages_each) {
        let piece = Memory::new(&comm.device().inner, pages_each * page()).unwrap();
        range.map(first * page(), &piece).unwrap();
    }
}

fn in_pieces(comm: &Communicator, pages_each: usize) -> (Reservation, Buffer<u32>) {
    let mut range = Reservation::new(&comm.device().inner, (PAGES + 1) * page()).unwrap();
    cover(comm, &mut range, pages_each);
    // SAFETY: callers keep the range for as long as they use the buffer.
    let buffer = unsafe { Buffer::from_raw(&comm.device(), range.address() as *mut u32, PAGES * page() / 4) };
    (range, buffer)
}

fn counting(len: usize, factor: usize) -> Vec<u32> {
    (0..len).map(|index| (index * factor) as u32).collect()
}

fn all_reduce_is_right(comm: &Communicator, buffer: &Buffer<u32>) {
    let stream = Stream::new(&comm.device()).unwrap();
    buffer.write(&counting(buffer.len(), comm.rank() + 1)).unwrap();
    comm.all_reduce(buffer, buffer, Op::Sum, &stream).and_then(|()| stream.synchronize()).unwrap();
    assert!(buffer.read().unwrap() == counting(buffer.len(), 6));
}

#[test]
fn pieces_may_be_many_and_differ_between_ranks() {
    on_three_ranks(|comm| {
        let (_range, buffer) = in_pieces(&comm, [6, PAGES, 20][comm.rank()]);
        let (start, len) = ((7 * comm.rank() * page() + 48) / 4, (PAGES - 15) * page() / 4);
        let window = comm.register(&buffer.slice(start..start + len).unwrap()).unwrap();
        assert!(comm.inner.windows.find(window.address(), window.bytes()).is_some());
        all_reduce_is_right(&comm, &window);
        assert!(window.peer((comm.rank() + 1) % 3).unwrap().read().unwrap() == counting(len, 6));
    });
}

#[test]
fn a_window_cannot_pass_its_last_piece() {
    on_three_ranks(|comm| {
        let (_range, buffer) = in_pieces(&comm, 100);
        // SAFETY: the range is refused before anything touches it.
        let longer = unsafe { Buffer::from_raw(&comm.device(), buffer.as_ptr(), buffer.len() + 1) };
        let error = comm.register(&longer).unwrap_err();
        assert!(error.message().ends_with(&format!("which has {}", PAGES * page())), "{error}");
    });
}

#[test]
fn a_collective_does_not_mistake_new_memory_for_the_window_that_was_at_its_address() {
    on_three_ranks(|comm| {
        let (mut range, buffer) = in_pieces(&comm, 100);
        let _window = comm.register(&buffer).unwrap();
        if comm.rank() == 1 {
            cover(&comm, &mut range, 100);
        }
        all_reduce_is_right(&comm, &buffer);
    });
}
