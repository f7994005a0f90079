//! The collectives through the Rust API, with one thread driving three ranks.

use std::fmt::Debug;

use symlane::{
    Bf16, Buffer, Communicator, Device, Element, ErrorKind, F8E4m3, Op, PeerSignal, Platform, Result, Stream,
};

const RANKS: usize = 3;

fn cpu() -> Device {
    Device::new(Platform::Cpu, 0).unwrap()
}

/// Each rank's output after `call`, given its input and an output of `len` zeros.
fn outputs<T: Element + Debug>(
    input: impl Fn(usize) -> Vec<T>,
    len: usize,
    call: impl Fn(&Communicator, &Buffer<T>, &Buffer<T>, &Stream) -> Result<()>,
) -> Vec<Vec<T>> {
    // Only the stream keeps the communicator and the input alive.
    let queue = |comm: Communicator| {
        let (output, stream) = (Buffer::zeroed(&cpu(), len).unwrap(), Stream::new(&cpu()).unwrap());
        call(&comm, &Buffer::from_slice(&cpu(), &input(comm.rank())).unwrap(), &output, &stream).unwrap();
        (output, stream)
    };
    let queued: Vec<_> = Communicator::all(&[cpu(); RANKS]).unwrap().into_iter().map(queue).collect();
    queued.iter().map(|(output, stream)| stream.synchronize().and_then(|()| output.read()).unwrap()).collect()
}

/// Rank r has 10 r + 1, 10 r + 2 and so on.
fn numbered(len: i32) -> impl Fn(usize) -> Vec<i32> {
    move |rank| (1..=len).map(|index| 10 * rank as i32 + index).collect()
}

#[test]
fn each_collective() {
    let got = outputs(numbered(2), 2, |comm, input, output, stream| comm.reduce(input, output, Op::Sum, 1, stream));
    assert_eq!(got, [[0, 0], [33, 36], [0, 0]]);
    let got =
        outputs(numbered(3), 1, |comm, input, output, stream| comm.reduce_scatter(input, output, Op::Max, stream));
    assert_eq!(got, [[21], [22], [23]]);
    assert_eq!(outputs(numbered(1), 3, Communicator::all_gather), [[1, 11, 21]; RANKS]);
    assert_eq!(outputs(numbered(3), 3, Communicator::all_to_all), [[1, 11, 21], [2, 12, 22], [3, 13, 23]]);
    let got = outputs(numbered(2), 2, |comm, input, output, stream| comm.broadcast(input, output, 2, stream));
    assert_eq!(got, [[21, 22]; RANKS]);
    let got = outputs(numbered(1), 3, |comm, input, output, stream| comm.gather(input, output, 1, stream));
    assert_eq!(got, [[0; 3], [1, 11, 21], [0; 3]]);
    let got = outputs(numbered(3), 1, |comm, input, output, stream| comm.scatter(input, output, 1, stream));
    assert_eq!(got, [[11], [12], [13]]);
    let got = outputs(numbered(1), 1, |comm, input, output, stream| {
        comm.all_reduce_with_bias(input, output, Op::Sum, input, stream)
    });
    assert_eq!(got, [[34], [44], [54]]);
}

/// Rank r gets r elements from each rank.
#[test]
fn uneven_pieces() {
    let got = outputs(numbered(2), 6, |comm, input, output, stream| {
        let inputs: Vec<_> = (0..RANKS).map(|peer| input.slice(..peer)).collect::<Result<_>>()?;
        let outputs: Vec<_> =
            (0..RANKS).map(|peer| output.slice(2 * peer..2 * peer + comm.rank())).collect::<Result<_>>()?;
        comm.all_to_all_v(&inputs, &outputs, stream)
    });
    assert_eq!(got, [[0; 6], [1, 0, 11, 0, 21, 0], [1, 2, 11, 12, 21, 22]]);
}

#[test]
fn a_communicator_pauses_and_is_revoked() {
    let (comm, stream) = (Communicator::all(&[cpu()]).unwrap().remove(0), Stream::new(&cpu()).unwrap());
    comm.suspend().unwrap();
    assert!(comm.memory().is_suspended && comm.signal(PeerSignal::of(0), &stream).is_err());
    comm.resume().unwrap();
    assert!(!comm.memory().is_suspended && comm.memory().suspendable > 0);
    comm.wait_signals(&[(PeerSignal::of(0), 1)], &stream).unwrap();
    comm.revoke();
    assert!(stream.synchronize().unwrap_err().message().contains("revoked"));
    assert_eq!(comm.shrink(&[]).unwrap().size(), 1);
}

#[test]
fn each_operator() {
    for (op, wanted) in [(Op::Product, 231), (Op::Min, 1), (Op::Average, 11), (Op::PreMulSum(-2), -66)] {
        let got = outputs(numbered(1), 1, |comm, input, output, stream| comm.all_reduce(input, output, op, stream));
        assert_eq!(got, [[wanted]; RANKS], "{op:?}");
    }
    let squares = outputs(numbered(1), 1, |comm, input, output, stream| {
        comm.all_reduce(input, output, Op::PreMulSumBy(input), stream)
    });
    assert_eq!(squares, [[1 + 121 + 441]; RANKS]);
}

#[test]
fn narrow_floats() {
    let ones = outputs(
        |_| vec![Bf16(0x3f80)],
        1,
        |comm, input, output, stream| comm.all_reduce(input, output, Op::Sum, stream),
    );
    assert_eq!(ones, [[Bf16(0x4040)]; RANKS]);
    // Three times -448 saturates, a NaN stays one, and three times the smallest number is exact.
    let extremes = outputs(
        |_| [0xfe, 0x7f, 0x01].map(F8E4m3).into(),
        3,
        |comm, input, output, stream| comm.all_reduce(input, output, Op::Sum, stream),
    );
    assert_eq!(extremes, [[0xfe, 0x7f, 0x03].map(F8E4m3); RANKS]);
}

#[test]
fn a_chain_of_sends() {
    let got = outputs(numbered(2), 2, |comm, input, output, stream| match comm.rank() {
        0 => comm.send(input, 1, stream),
        1 => comm.send_recv(&[(input, 2)], &[(output, 0)], stream),
        _ => comm.recv(output, 1, stream),
    });
    assert_eq!(got, [[0, 0], [1, 2], [11, 12]]);
}

#[test]
fn buffers_that_do_not_fit_are_refused() {
    let comm = &Communicator::all(&[cpu(); 2]).unwrap()[0];
    let (buffer, stream) = (Buffer::<u8>::zeroed(&cpu(), 8).unwrap(), Stream::new(&cpu()).unwrap());
    let part = |range| buffer.slice(range).unwrap();
    for (refusal, words) in [
        (comm.all_reduce(&part(0..2), &part(4..7), Op::Sum, &stream), "2 elements and the output 3"),
        (comm.all_to_all(&part(0..3), &part(4..7), &stream), "2 and 2 pieces"),
        (comm.all_gather(&part(2..4), &part(0..4), &stream), "overlap"),
        (comm.all_reduce(&buffer, &buffer, Op::PreMulSumBy(&buffer), &stream), "8 elements, not 1"),
        (comm.send_recv(&[(&part(0..4), 1)], &[(&part(3..7), 1)], &stream), "overlaps another"),
        (comm.send(&buffer, 2, &stream), "peer is 2"),
    ] {
        let error = refusal.unwrap_err();
        assert!(error.kind() == ErrorKind::InvalidArgument && error.message().contains(words), "{error}");
    }
}

/// Rank 0's kernel is still waiting for the others when its window is dropped.
#[test]
fn a_window_may_be_dropped_under_a_collective_on_its_buffer() {
    const LEN: usize = 1 << 19;
    let comms = Communicator::all(&[cpu(); RANKS]).unwrap();
    let register = |comm: &Communicator| {
        let buffer = Buffer::from_slice(&cpu(), &vec![1_i32; LEN]).unwrap();
        (comm.register(&buffer).unwrap(), buffer)
    };
    let registered: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = comms.iter().map(|comm| scope.spawn(|| register(comm))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let queue = |(comm, (window, buffer)): (&Communicator, (_, Buffer<i32>))| {
        let stream = Stream::new(&cpu()).unwrap();
        comm.all_reduce(&buffer, &buffer, Op::Sum, &stream).unwrap();
        drop(window);
        (buffer, stream)
    };
    for (buffer, stream) in comms.iter().zip(registered).map(queue).collect::<Vec<_>>() {
        stream.synchronize().unwrap();
        assert!(buffer.read().unwrap() == vec![3; LEN]);
    }
}

/// Rank 1 would write its piece of an all-gather behind the half of the window that rank 0 lends to a broadcast.
#[test]
fn ranks_that_disagree_get_an_error_and_nothing_is_written() {
    const LEN: usize = 4 << 20;
    let run = |comm: &Communicator, window_len| {
        let (output, stream) = (comm.window::<u8>(window_len).unwrap(), Stream::new(&cpu()).unwrap());
        let input = Buffer::from_slice(&cpu(), &vec![7; LEN]).unwrap();
        match comm.rank() {
            0 => comm.broadcast(&input, &output.slice(..LEN).unwrap(), 0, &stream).unwrap(),
            _ => comm.all_gather(&input, &output, &stream).unwrap(),
        }
        let error = stream.synchronize().unwrap_err();
        assert!(error.message().contains("ncclBroadcast on rank 0"), "{error}");
        assert!(output.read().unwrap() == vec![0; window_len]);
    };
    for lens in [[LEN, 2 * LEN], [2 * LEN; 2]] {
        let comms = Communicator::all(&[cpu(); 2]).unwrap();
        std::thread::scope(|scope| {
            comms.iter().zip(lens).for_each(|(comm, len)| _ = scope.spawn(move || run(comm, len)))
        });
    }
}
