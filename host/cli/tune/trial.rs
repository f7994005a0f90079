//! Runs a collective on one rank, in step with the others: times it on the device, and checks its result.

use std::time::Duration;

use symlane::tune::{self, COLLECTIVE_NAMES, Collective, Form, ROOT};
use symlane::{Buffer, Communicator, Event, Graph, Stream};

use super::ranks::together;
use super::search::{Call, Way};
use crate::bench::size_name;
use crate::failure::Result;

/// Enough to hide the launch of a graph, and few enough that making it takes no longer than running it.
const MOST_CALLS_IN_A_SAMPLE: f64 = 200.0;
/// Values stay below twice this, so that sums over all ranks are exact in any order.
const VALUES: usize = 251;

/// What all of a rank's trials share.
pub struct Rig<'a> {
    comm: &'a Communicator,
    stream: Stream,
    /// The input and the output.
    buffers: [Buffer<f32>; 2],
    sample: Duration,
}

impl<'a> Rig<'a> {
    pub fn new(comm: &'a Communicator, bytes: u64, in_windows: bool, sample: Duration) -> Result<Self> {
        let (device, len) = (comm.device(), bytes as usize / size_of::<f32>());
        let buffer =
            || if in_windows { comm.window(len).map(|it| (*it).clone()) } else { Buffer::zeroed(&device, len) };
        Ok(Self { comm, stream: Stream::new(&device)?, buffers: [buffer()?, buffer()?], sample })
    }

    /// `bytes` is count times element size.
    pub fn trial(&self, kind: Collective, bytes: u64) -> Result<Trial<'_>> {
        let (count, rank, ranks) = (bytes as usize / size_of::<f32>(), self.comm.rank(), self.comm.size());
        let (inputs, outputs) = tune::pieces(kind, rank, ranks);
        let values: Vec<_> = (0..inputs * count).map(|index| value(rank, index)).collect();
        self.buffers[0].slice(..values.len())?.write(&values)?;

        let of_all_ranks: usize = (0..ranks).map(|rank| rank % VALUES).sum();
        let sum = |index| value(0, index) * ranks as f32 + of_all_ranks as f32;
        let result = |(piece, index)| match kind {
            Collective::ALL_REDUCE | Collective::REDUCE => sum(index),
            Collective::REDUCE_SCATTER => sum(rank * count + index),
            Collective::ALL_GATHER | Collective::GATHER => value(piece, index),
            Collective::ALL_TO_ALL => value(piece, rank * count + index),
            Collective::SCATTER => value(ROOT, rank * count + index),
            _ => value(ROOT, index),
        };
        let places = (0..outputs).flat_map(|piece| (0..count).map(move |index| (piece, index)));
        let (expected, output) = (places.map(result).collect(), self.buffers[1].slice(..outputs * count)?);
        Ok(Trial { rig: self, kind, count, output, expected, graphs: Vec::new() })
    }

    /// The microseconds of each graph on the slowest rank.
    ///
    /// Ranks meet before and after. A driver's call may wait for a kernel of another rank on the same GPU, so none may
    /// be making or freeing anything while kernels wait for it.
    fn run(&self, graphs: &[&Graph]) -> Result<Vec<f64>> {
        let events = (0..=graphs.len()).map(|_| Event::new(&self.comm.device()));
        let events = events.collect::<symlane::Result<Vec<_>>>()?;
        tune::all_gather(self.comm, &())?;
        self.stream.record(&events[0])?;
        for (graph, end) in graphs.iter().zip(&events[1..]) {
            graph.launch(&self.stream)?;
            self.stream.record(end)?;
        }
        self.stream.synchronize()?;
        let mine = events.windows(2).map(|pair| Ok(pair[1].duration_since(&pair[0])?.as_secs_f64() * 1e6));
        let all = tune::all_gather(self.comm, &mine.collect::<Result<Vec<_>>>()?)?;
        // A clock may be too coarse for one short call.
        Ok((0..graphs.len()).map(|index| all.iter().map(|times| times[index]).fold(0.1, f64::max)).collect())
    }
}

/// Element `index` of a rank's input. It is never zero, and has no period that a misplaced piece could hide in.
fn value(rank: usize, index: usize) -> f32 {
    (1 + (index.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) % VALUES + rank % VALUES) as f32
}

pub struct Trial<'a> {
    rig: &'a Rig<'a>,
    kind: Collective,
    count: usize,
    output: Buffer<f32>,
    expected: Vec<f32>,
    /// For each way so far, a graph of so many calls.
    graphs: Vec<(Way, Graph, u32)>,
}

impl Trial<'_> {
    fn bytes(&self) -> u64 {
        (self.count * size_of::<f32>()) as u64
    }

    fn capture(&self, way: Way, calls: u32) -> Result<Graph> {
        let Rig { comm, buffers, .. } = self.rig;
        let call = |stream: &Stream| {
            tune::queue(comm, (self.kind, self.count), (way.form, way.max_blocks), buffers.each_ref(), stream)
        };
        Ok(Graph::capture(&comm.device(), |stream| (0..calls).try_for_each(|_| call(stream)))?)
    }

    /// A graph that lasts about one sample, and its number of calls. A way is checked when it is first asked for.
    fn graph(&mut self, way: Way) -> Result<(Graph, u32)> {
        if let Some((_, graph, calls)) = self.graphs.iter().find(|(known, ..)| *known == way) {
            return Ok((graph.clone(), *calls));
        }
        let once = self.capture(way, 1)?;
        self.rig.stream.zero(&self.output)?;
        self.rig.stream.synchronize()?;
        let microseconds = self.rig.run(&[&once, &once])?[1];
        together(self.rig.comm, self.check(way))?;
        let calls = (self.rig.sample.as_secs_f64() * 1e6 / microseconds).clamp(1.0, MOST_CALLS_IN_A_SAMPLE) as u32;
        let graph = if calls == 1 { once } else { self.capture(way, calls)? };
        self.graphs.push((way, graph.clone(), calls));
        Ok((graph, calls))
    }

    fn check(&self, way: Way) -> Result {
        let found = self.output.read()?;
        let Some((index, (found, wanted))) = found.iter().zip(&self.expected).enumerate().find(|(_, it)| it.0 != it.1)
        else {
            return Ok(());
        };
        let (name, size, rule) = (COLLECTIVE_NAMES[self.kind.0 as usize], size_name(self.bytes()), way.rule());
        let (rank, fault) = (self.rig.comm.rank(), format!("element {index} is {found}, and should be {wanted}"));
        Err(format!("{name} of {size} ({rule}) is wrong on rank {rank}: {fault}; run `symlane selftest`").into())
    }
}

impl Call for Trial<'_> {
    fn plan(&self, asked: Option<Form>) -> Result<(Form, u32)> {
        Ok(tune::plan(self.rig.comm, self.kind, self.bytes(), asked)?)
    }

    fn time<const N: usize>(&mut self, ways: [Way; N], rounds: usize) -> Result<Vec<[f64; N]>> {
        let graphs = ways.into_iter().map(|way| self.graph(way)).collect::<Result<Vec<_>>>()?;
        // The first round does not count: it loads the graphs, and waits for the last rank to start.
        let launches: Vec<_> = graphs.iter().map(|(graph, _)| graph).cycle().take(N * (1 + rounds)).collect();
        let per_call = |round: &[f64]| std::array::from_fn(|way| round[way] / f64::from(graphs[way].1));
        Ok(self.rig.run(&launches)?.chunks(N).skip(1).map(per_call).collect())
    }
}

#[cfg(test)]
mod tests {
    use symlane::{Device, Platform};

    use super::*;

    #[test]
    fn one_wrong_element_on_one_rank_stops_every_rank() {
        let gather = |comm: Communicator| {
            let rig = Rig::new(&comm, 2048, false, Duration::ZERO).unwrap();
            let mut trial = rig.trial(Collective::GATHER, 1024).unwrap();
            assert_eq!(trial.time([Way::unlimited(Form::ONE_SHOT)], 2).unwrap().len(), 2);
            if comm.rank() == 1 {
                rig.buffers[0].slice(7..8).unwrap().write(&[0.5]).unwrap();
            }
            let error = trial.time([Way::unlimited(Form::TWO_SHOT)], 2).unwrap_err().to_string();
            assert!(error.starts_with("gather of 1 KiB (two-shot) is wrong on rank 0: element 263 is 0.5,"), "{error}");
        };
        let comms = Communicator::all(&[Device::new(Platform::Cpu, 0).unwrap(); 2]).unwrap();
        std::thread::scope(|scope| comms.into_iter().for_each(|comm| drop(scope.spawn(move || gather(comm)))));
    }
}
