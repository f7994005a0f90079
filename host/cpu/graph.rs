//! Stream capture and replay. A graph keeps one branch for each captured stream, and replays each on a stream of
//! its own, because kernels on parallel branches may wait for each other.

use std::sync::{Arc, Mutex, MutexGuard};

use symlane_device_api::cpu_runtime::{CaptureStatus, Code};

use super::device::Device;
use super::stream::{Stream, Work};
use super::{Event, Failure, Result, handles, lock};

#[derive(Clone)]
enum Action {
    Run(Work),
    /// Records the next event; they are numbered in the order of their steps.
    Record,
    Wait(usize),
    /// These two act at each launch on an event outside the graph. A record that has moved on leaves `None`.
    WaitOutside(Event),
    RecordOutside(Option<Event>),
}

#[derive(Clone)]
struct Step {
    branch: usize,
    action: Action,
}

/// For each branch, how many of its pieces of work come before some place.
type Clock = Vec<usize>;

#[derive(Default)]
struct Capture {
    id: u64,
    /// The stream that began the capture comes first. Empty once the capture has ended.
    streams: Vec<Stream>,
    steps: Vec<Step>,
    branch_clocks: Vec<Clock>,
    event_clocks: Vec<Clock>,
    spoiled: Option<String>,
}

/// One stream's part in a capture.
#[derive(Clone)]
pub(super) struct Branch {
    capture: Arc<Mutex<Capture>>,
    index: usize,
}

/// An event recorded during a capture.
#[derive(Clone)]
pub(super) struct Mark {
    capture: Arc<Mutex<Capture>>,
    event: usize,
}

fn invalidated(cause: &str) -> Failure {
    Failure::new(Code::CAPTURE_INVALIDATED, format!("the capture is void, because {cause}"))
}

impl Branch {
    fn join(capture: &Arc<Mutex<Capture>>, stream: &Stream) -> Result<Self> {
        if stream.is_default() {
            return Err(Failure::new(Code::CAPTURE_UNSUPPORTED, "the default stream cannot be captured"));
        }
        let mut state = lock(capture);
        let branch = Self { capture: capture.clone(), index: state.streams.len() };
        state.streams.push(stream.clone());
        state.branch_clocks.push(vec![0; branch.index + 1]);
        stream.set_branch(Some(branch.clone()));
        Ok(branch)
    }

    fn push(&self, action: Action) -> Result<MutexGuard<'_, Capture>> {
        let mut capture = lock(&self.capture);
        if let Some(cause) = &capture.spoiled {
            return Err(invalidated(cause));
        }
        capture.steps.push(Step { branch: self.index, action });
        Ok(capture)
    }

    pub(super) fn add(&self, work: Work) -> Result<()> {
        self.push(Action::Run(work))?.branch_clocks[self.index][self.index] += 1;
        Ok(())
    }

    pub(super) fn mark(&self) -> Result<Mark> {
        let mut capture = self.push(Action::Record)?;
        let clock = capture.branch_clocks[self.index].clone();
        capture.event_clocks.push(clock);
        Ok(Mark { capture: self.capture.clone(), event: capture.event_clocks.len() - 1 })
    }

    /// Voids the capture, and gives the failure of the call that did so.
    pub(super) fn spoil(&self, code: Code, cause: &str) -> Failure {
        lock(&self.capture).spoiled.get_or_insert_with(|| cause.to_owned());
        Failure::new(code, cause)
    }
}

impl Mark {
    /// Makes `stream` wait for this event, inside the event's capture.
    pub(super) fn hold_back(&self, stream: &Stream) -> Result<()> {
        if lock(&self.capture).streams.is_empty() {
            return Err(Failure::new(Code::CAPTURED_EVENT, "the event belongs to a capture that has ended"));
        }
        let branch = stream.branch().map_or_else(|| Branch::join(&self.capture, stream), Ok)?;
        if !Arc::ptr_eq(&branch.capture, &self.capture) {
            return Err(branch.spoil(Code::CAPTURE_MERGE, "a stream waited for an event of another capture"));
        }
        let mut capture = branch.push(Action::Wait(self.event))?;
        let Capture { branch_clocks, event_clocks, .. } = &mut *capture;
        let (mine, theirs) = (&mut branch_clocks[branch.index], &event_clocks[self.event]);
        mine.resize(mine.len().max(theirs.len()), 0);
        mine.iter_mut().zip(theirs).for_each(|(mine, &theirs)| *mine = theirs.max(*mine));
        Ok(())
    }
}

impl Stream {
    pub(crate) fn begin_capture(&self) -> Result<()> {
        if self.is_capturing() {
            return Err(Failure::new(Code::ILLEGAL_STATE, "the stream is already being captured"));
        }
        let capture = Capture { id: handles::fresh() as u64, ..Capture::default() };
        Branch::join(&Arc::new(Mutex::new(capture)), self).map(drop)
    }

    /// Makes each launch of the graph wait here for what `event` has recorded by then.
    pub(crate) fn wait_in_graph(&self, event: &Event) -> Result<()> {
        self.captured_branch()?.push(Action::WaitOutside(event.clone())).map(drop)
    }

    /// Makes each launch of the graph record `event` here, instead of at the step `earlier`. Returns the new step.
    pub(crate) fn record_in_graph(&self, event: &Event, earlier: Option<usize>) -> Result<usize> {
        let branch = self.captured_branch()?;
        let mut capture = branch.push(Action::RecordOutside(Some(event.clone())))?;
        if let Some(earlier) = earlier {
            capture.steps[earlier].action = Action::RecordOutside(None);
        }
        Ok(capture.steps.len() - 1)
    }

    fn captured_branch(&self) -> Result<Branch> {
        self.branch().ok_or_else(|| Failure::new(Code::ILLEGAL_STATE, "the stream is not being captured"))
    }

    /// A number that no other capture has, while this stream is being captured.
    pub(crate) fn capture_id(&self) -> Option<u64> {
        self.branch().map(|branch| lock(&branch.capture).id)
    }

    pub(super) fn capture_status(&self) -> CaptureStatus {
        match self.branch() {
            None => CaptureStatus::NONE,
            Some(branch) if lock(&branch.capture).spoiled.is_some() => CaptureStatus::INVALIDATED,
            Some(_) => CaptureStatus::ACTIVE,
        }
    }

    pub(crate) fn end_capture(&self) -> Result<Graph> {
        let branch = self.captured_branch()?;
        if branch.index != 0 {
            return Err(Failure::new(Code::CAPTURE_UNMATCHED, "a capture must end on the stream that began it"));
        }
        let ended = Capture { spoiled: Some("it has ended".into()), ..Capture::default() };
        let capture = std::mem::replace(&mut *lock(&branch.capture), ended);
        capture.streams.iter().for_each(|stream| stream.set_branch(None));
        if let Some(cause) = &capture.spoiled {
            return Err(invalidated(cause));
        }
        let joined = |branch: usize| capture.branch_clocks[0].get(branch).copied().unwrap_or(0);
        if capture.branch_clocks.iter().enumerate().any(|(branch, clock)| joined(branch) < clock[branch]) {
            let cause = "the stream that began the capture has not waited for all work on the streams that joined it";
            return Err(Failure::new(Code::CAPTURE_UNJOINED, cause));
        }
        Ok(Graph { steps: capture.steps.into(), devices: capture.streams.iter().map(Stream::device).collect() })
    }
}

#[derive(Clone)]
pub(crate) struct Graph {
    steps: Arc<[Step]>,
    /// Of each branch.
    devices: Vec<&'static Device>,
}

/// A graph that is ready to launch.
pub(crate) struct Replay {
    graph: Graph,
    /// For the branches after the first.
    side_streams: Vec<Stream>,
    /// The end of the latest launch: launches of one graph never overlap.
    latest: Event,
}

impl Replay {
    pub(crate) fn new(graph: Graph) -> Self {
        let side_streams = graph.devices[1..].iter().map(|device| Stream::new_private(device)).collect();
        Self { graph, side_streams, latest: Event::new() }
    }

    pub(crate) fn launch(&self, stream: &Stream) -> Result<()> {
        if let Some(branch) = stream.branch() {
            return Err(branch.spoil(Code::CAPTURE_UNSUPPORTED, "a graph was launched on a stream being captured"));
        }
        // One launch at a time, so that no other graph comes between this one's wait for an event and its record.
        static LAUNCHING: Mutex<()> = Mutex::new(());
        let _launching = lock(&LAUNCHING);
        stream.wait(&self.latest)?;
        let mut events = Vec::new();
        for step in self.graph.steps.iter() {
            let stream = step.branch.checked_sub(1).map_or(stream, |side| &self.side_streams[side]);
            match &step.action {
                Action::Run(work) => stream.enqueue_work(work.clone())?,
                Action::Wait(event) => stream.wait(&events[*event])?,
                Action::WaitOutside(event) => stream.wait(event)?,
                Action::RecordOutside(event) => event.iter().try_for_each(|event| event.record(stream))?,
                Action::Record => {
                    let event = Event::new();
                    event.record(stream)?;
                    events.push(event);
                }
            }
        }
        self.latest.record(stream)
    }
}
