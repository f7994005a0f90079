//! Copies, events and graphs in the Rust API. They run on the CPU, or on the platform in `SYMLANE_TEST_PLATFORM`.

use symlane::{Buffer, Communicator, Device, Event, Graph, Op, Platform, Result, Stream};

fn device() -> Device {
    let platform = std::env::var("SYMLANE_TEST_PLATFORM").map_or(Platform::Cpu, |name| name.parse().unwrap());
    Device::new(platform, 0).unwrap()
}

fn holding(values: &[u32]) -> Buffer<u32> {
    Buffer::from_slice(&device(), values).unwrap()
}

fn stream() -> Stream {
    Stream::new(&device()).unwrap()
}

fn event() -> Event {
    Event::new(&device()).unwrap()
}

#[track_caller]
fn refused<T: std::fmt::Debug>(outcome: Result<T>, why: &str) {
    let error = outcome.unwrap_err();
    assert!(error.message().contains(why), "{error}");
}

/// The mock drivers can run these too.
mod without_kernels {
    use super::*;

    #[test]
    fn a_copy_between_overlapping_buffers_writes_nothing() -> Result<()> {
        let (stream, values) = (stream(), holding(&[1, 2, 3, 4]));
        refused(stream.copy(&values.slice(0..3)?, &values.slice(1..4)?), "overlap");
        refused(stream.copy(&values.slice(1..4)?, &values.slice(0..3)?), "overlap");
        stream.copy(&values, &values)?;
        stream.synchronize()?;
        assert_eq!(values.read()?, [1, 2, 3, 4]);
        stream.copy(&values.slice(..2)?, &values.slice(2..)?)?;
        stream.synchronize()?;
        assert_eq!(values.read()?, [1, 2, 1, 2]);
        Ok(())
    }

    #[test]
    fn an_overlap_is_found_through_a_peers_mapping_too() -> Result<()> {
        let (comms, theirs) = (Communicator::all(&[device(); 2])?, holding(&[0, 0, 0, 0, 1, 2, 3]));
        let window = std::thread::scope(|scope| {
            scope.spawn(|| comms[1].register(&theirs.slice(4..).unwrap()).unwrap());
            comms[0].register(&holding(&[0; 7]).slice(4..)?)
        })?;
        let (stream, mapped) = (stream(), window.peer(1).unwrap());
        refused(stream.copy(&mapped.slice(..2)?, &theirs.slice(5..)?), "overlap");
        refused(stream.copy(&window.peer(0).unwrap().slice(..2)?, &window.slice(1..)?), "overlap");
        stream.copy(&mapped, &theirs.slice(1..4)?)?;
        stream.synchronize()?;
        assert_eq!(theirs.read()?, [0, 1, 2, 3, 1, 2, 3]);
        Ok(())
    }

    #[test]
    fn reads_and_writes_of_several_threads_are_whole() -> Result<()> {
        // More than one transfer's worth, so that a call has a middle.
        let len = 5 << 18;
        let buffer = &Buffer::<u32>::zeroed(&device(), len)?;
        std::thread::scope(|scope| {
            for value in 1..=3 {
                scope.spawn(move || {
                    let mine = vec![value; len];
                    for _ in 0..8 {
                        buffer.write(&mine).unwrap();
                        let seen = buffer.read().unwrap();
                        assert!(seen[1..] == seen[..len - 1], "a read saw parts of two writes");
                    }
                });
            }
        });
        Ok(())
    }

    #[test]
    fn an_event_orders_two_streams_and_is_timed() -> Result<()> {
        let (first, second, [start, copied]) = (stream(), stream(), [event(), event()]);
        let [a, b, c] = [[7], [0], [0]].map(|values| holding(&values));
        assert!(copied.is_done()?);
        second.wait(&copied)?;
        refused(copied.duration_since(&start), "never been recorded");
        first.record(&start)?;
        first.copy(&a, &b)?;
        first.record(&copied)?;
        second.wait(&copied)?;
        second.copy(&b, &c)?;
        second.synchronize()?;
        assert_eq!(c.read()?, [7]);
        assert!(copied.is_done()? && !copied.duration_since(&start)?.is_zero());
        assert!(copied.duration_since(&copied)?.is_zero());
        Ok(())
    }

    #[test]
    fn a_graph_runs_only_when_launched_and_keeps_what_it_uses() -> Result<()> {
        let (input, output) = (holding(&[1]), holding(&[0]));
        let graph = Graph::capture_streams(&device(), 2, |streams| {
            let (between, copied) = (holding(&[0]), event());
            streams[0].copy(&input, &between)?;
            streams[0].record(&copied)?;
            streams[1].wait(&copied)?;
            streams[1].copy(&between, &output)
        })?;
        assert_eq!(output.read()?, [0]);
        let stream = stream();
        graph.launch(&stream).and_then(|()| stream.synchronize())?;
        assert_eq!(output.read()?, [1]);
        input.write(&[2])?;
        graph.launch(&stream)?;
        drop((graph, input));
        stream.synchronize()?;
        assert_eq!(output.read()?, [2]);
        Ok(())
    }

    #[test]
    fn nothing_crosses_the_edge_of_a_capture_and_a_refusal_does_not_spoil_it() -> Result<()> {
        let (outside, [before, within], values) = (stream(), [event(), event()], holding(&[1]));
        let empty = Graph::capture(&device(), |_| Ok(()))?;
        outside.record(&before)?;
        let graph = Graph::capture(&device(), |captured| {
            refused(captured.synchronize(), "being captured");
            refused(empty.launch(captured), "being captured");
            refused(captured.wait(&before), "outside its capture");
            captured.record(&within)?;
            refused(outside.wait(&within), "only that capture's streams");
            captured.zero(&values)
        })?;
        refused(within.synchronize(), "only that capture's streams");
        refused(Graph::capture(&device(), |other| other.wait(&within)), "only that capture's streams");
        refused(Graph::capture_streams(&device(), 0, |_| Ok(())), "at least one stream");
        empty.launch(&outside).and_then(|()| graph.launch(&outside)).and_then(|()| outside.synchronize())?;
        assert_eq!(values.read()?, [0]);
        Ok(())
    }

    #[test]
    fn a_failure_reaches_whoever_waits_for_the_work() -> Result<()> {
        let comm = Communicator::all(&[device()])?.remove(0);
        let (window, output) = (comm.window::<u32>(1)?, holding(&[0]));
        let graph = Graph::capture(&device(), |captured| captured.copy(&window, &output))?;
        let ([launched, waiting, dropped], done) = ([stream(), stream(), stream()], event());
        graph.launch(&launched)?;
        launched.record(&done)?;
        waiting.wait(&done)?;
        graph.launch(&dropped)?;
        comm.abort();
        drop(dropped);
        for outcome in [launched.synchronize(), waiting.synchronize(), done.synchronize(), graph.launch(&launched)] {
            refused(outcome, "aborted");
        }
        refused(output.read(), "aborted");
        output.read().map(drop)
    }

    #[test]
    #[ignore = "the drivers' tests run it, since it needs two devices"]
    fn events_and_graphs_keep_to_their_device() -> Result<()> {
        let (other, recorded) = (Stream::new(&Device::new(device().platform(), 1)?)?, event());
        refused(other.record(&recorded), "the stream is on");
        refused(Graph::capture(&device(), |_| Ok(()))?.launch(&other), "the graph is on");
        stream().record(&recorded)?;
        other.wait(&recorded)
    }

    #[test]
    #[ignore = "the drivers' tests run it, since it needs a mock"]
    fn a_transfer_may_cross_pieces() -> Result<()> {
        const PIECE: usize = 2 << 20;
        type Allocate = unsafe extern "C" fn(i32, *const std::ffi::c_char, usize) -> *mut u8;

        let comms = Communicator::all(&[device(); 2])?;
        let name = if device().platform() == Platform::Hip { "libamdhip64.so.7" } else { "libcuda.so.1" };
        // SAFETY: the library is loaded already, and the call is the one in its `controls.h`. Nothing frees the memory.
        let in_pieces = || unsafe {
            let library = libloading::Library::new(name).unwrap();
            let allocate = library.get::<Allocate>(b"standInAllocatePieces").unwrap();
            Buffer::from_raw(&device(), allocate(0, c"dhd".as_ptr(), PIECE), 3 * PIECE)
        };
        let window = std::thread::scope(|scope| {
            scope.spawn(|| comms[1].register(&in_pieces()).unwrap());
            comms[0].register(&in_pieces())
        })?;
        let theirs = window.peer(1).unwrap().slice(16..)?;
        let pattern: Vec<u8> = (0..theirs.len()).map(|index| (index % 251) as u8).collect();
        theirs.write(&pattern)?;
        assert!(theirs.read()? == pattern);
        Ok(())
    }
}

#[test]
fn an_event_is_not_done_before_its_collective() -> Result<()> {
    let comms = Communicator::all(&[device(); 2])?;
    let (values, streams, reduced) = ([holding(&[1]), holding(&[2])], [stream(), stream()], event());
    comms[0].all_reduce(&values[0], &values[0], Op::Sum, &streams[0])?;
    streams[0].record(&reduced)?;
    assert!(!reduced.is_done()?);
    comms[1].all_reduce(&values[1], &values[1], Op::Sum, &streams[1])?;
    reduced.synchronize()?;
    assert_eq!(values[0].read()?, [3]);
    Ok(())
}

#[test]
fn graphs_of_collectives_outlive_their_communicators() -> Result<()> {
    use symlane::half::f16;

    let mut ranks = Vec::new();
    for comm in Communicator::all(&[device(); 2])? {
        let values = Buffer::from_slice(&device(), &[f16::from_f32(0.25 + comm.rank() as f32)])?;
        let graph = Graph::capture(&device(), |captured| comm.all_reduce(&values, &values, Op::Sum, captured))?;
        ranks.push((graph, values, stream()));
    }
    for _ in 0..3 {
        ranks.iter().try_for_each(|(graph, _, stream)| graph.launch(stream))?;
    }
    for (_, values, stream) in &ranks {
        stream.synchronize()?;
        assert_eq!(values.read()?, [f16::from_f32(6.0)]);
    }
    Ok(())
}
