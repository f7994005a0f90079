//! Thousands of nodes on a simulated network with a simulated clock. Each link keeps its order, and nothing else does.

mod scenes;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::{LinkId, Message, Node, Notice, Output, Shape};
use crate::base::random::Random;
use crate::bootstrap::Departure;

type Action = dyn FnOnce(&mut Rank, Instant);

enum Event {
    Message(LinkId, Rc<Message>),
    Opened(LinkId, usize),
    Closed(LinkId),
    /// A call from this rank arrives.
    Call(usize),
    Refused(usize),
    Tick,
    Act(Box<Action>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Life {
    Running,
    /// It has said goodbye, and closes as soon as it may.
    Leaving,
    Stopped,
    Killed,
    Closed,
}

struct Rank {
    node: Node,
    life: Life,
    alarm: Option<Instant>,
    notices: Vec<Notice>,
    messages: usize,
    most_links: usize,
}

impl Rank {
    fn leave(&mut self, now: Instant) {
        self.node.say_goodbye(Departure::Destroyed, now);
        self.life = Life::Leaving;
    }
}

struct Job {
    ranks: Vec<Rank>,
    /// For each end of each link: its rank, and when the last message to it arrives.
    links: Vec<[(usize, Duration); 2]>,
    /// By the microsecond at which they happen.
    events: BTreeMap<u64, Vec<(usize, Event)>>,
    start: Instant,
    elapsed: Duration,
    /// A message takes up to this long.
    latency: Duration,
    random: Random,
}

impl Job {
    fn new(size: usize, seed: u64) -> Self {
        let start = Instant::now();
        let rank = |rank| {
            let node = Node::new(Shape { rank, size }, start);
            Rank { node, life: Life::Running, alarm: None, notices: Vec::new(), messages: 0, most_links: 0 }
        };
        let (links, events, elapsed) = Default::default();
        let (ranks, latency, random) = ((0..size).map(rank).collect(), Duration::from_millis(2), Random::new(seed));
        let mut job = Self { ranks, links, events, start, elapsed, latency, random };
        for rank in 0..size {
            for &peer in (Shape { rank, size }).neighbours().range(..rank) {
                job.handle(peer, Event::Call(rank));
            }
        }
        job.settle();
        job
    }

    fn within(&mut self, span: Duration) -> Duration {
        Duration::from_micros(self.random.below(span.as_micros() as u64 + 1))
    }

    fn schedule(&mut self, at: Duration, rank: usize, event: Event) {
        self.events.entry(at.as_micros() as u64).or_default().push((rank, event));
    }

    /// Has a rank do something at a random moment within `span`.
    fn act(&mut self, rank: usize, span: Duration, action: impl FnOnce(&mut Rank, Instant) + 'static) {
        let at = self.elapsed + self.within(span);
        self.schedule(at, rank, Event::Act(Box::new(action)));
    }

    fn send(&mut self, from: usize, link: LinkId, event: Event) {
        let earliest = self.elapsed + self.within(self.latency);
        let ends = &mut self.links[link as usize];
        let (to, at) = &mut ends[usize::from(ends[0].0 == from)];
        *at = earliest.max(*at);
        let (to, at) = (*to, *at);
        self.schedule(at, to, event);
    }

    fn run_for(&mut self, span: Duration) {
        let end = self.elapsed + span;
        while let Some(next) = self.events.first_entry().filter(|next| u128::from(*next.key()) <= end.as_micros()) {
            self.elapsed = Duration::from_micros(*next.key());
            next.remove().into_iter().for_each(|(rank, event)| self.handle(rank, event));
        }
        self.elapsed = end;
    }

    fn settle(&mut self) {
        self.run_for(Duration::from_secs(600));
        assert!(self.events.is_empty(), "the ranks never fall quiet");
    }

    fn handle(&mut self, rank: usize, event: Event) {
        let now = self.start + self.elapsed;
        let this = &mut self.ranks[rank];
        match (this.life, event) {
            (Life::Closed, Event::Call(caller)) => {
                let at = self.elapsed + self.within(self.latency);
                return self.schedule(at, caller, Event::Refused(rank));
            }
            (Life::Closed, Event::Opened(link, _)) => return self.send(rank, link, Event::Closed(link)),
            (Life::Closed | Life::Stopped, _) => return,
            (_, Event::Call(caller)) => {
                let link = self.links.len() as LinkId;
                this.node.link_opened(link, caller);
                self.links.push([(rank, self.elapsed), (caller, self.elapsed)]);
                self.send(rank, link, Event::Opened(link, rank));
            }
            (_, Event::Message(link, message)) => this.node.receive(link, &message, now),
            (_, Event::Opened(link, peer)) => this.node.link_opened(link, peer),
            (_, Event::Closed(link)) => this.node.link_closed(link, now),
            (_, Event::Refused(peer)) => this.node.dial_refused(peer, now),
            (_, Event::Tick) => {
                this.alarm.take_if(|alarm| *alarm <= now);
                this.node.tick(now);
            }
            (_, Event::Act(action)) => action(this, now),
        }
        self.carry_out(rank);
    }

    fn carry_out(&mut self, rank: usize) {
        let this = &mut self.ranks[rank];
        this.most_links = this.most_links.max(this.node.links.len());
        if this.life == Life::Leaving && this.node.may_close() {
            this.node.send_batch();
            this.life = Life::Killed;
        }
        for output in this.node.take_outputs() {
            match output {
                Output::Send(links, message) => {
                    self.ranks[rank].messages += links.len();
                    let message = Rc::new(message);
                    links.into_iter().for_each(|link| self.send(rank, link, Event::Message(link, message.clone())));
                }
                Output::Dial(peer) => {
                    let at = self.elapsed + self.within(self.latency);
                    self.schedule(at, peer, Event::Call(rank));
                }
                Output::Notice(notice) => self.ranks[rank].notices.push(notice),
            }
        }
        let this = &mut self.ranks[rank];
        if this.life == Life::Killed {
            this.life = Life::Closed;
            for link in Vec::from_iter(this.node.links.keys().copied()) {
                self.send(rank, link, Event::Closed(link));
            }
        } else if let Some(at) = this.node.next_tick().filter(|at| this.alarm.is_none_or(|alarm| *at < alarm)) {
            this.alarm = Some(at);
            self.schedule((at - self.start).max(self.elapsed), rank, Event::Tick);
        }
    }

    fn running(&self) -> impl Iterator<Item = (usize, &Node)> {
        self.ranks.iter().enumerate().filter(|(_, it)| it.life == Life::Running).map(|(rank, it)| (rank, &it.node))
    }

    /// The most messages that a rank has sent since this was last asked.
    fn take_count(&mut self) -> usize {
        self.ranks.iter_mut().map(|rank| std::mem::take(&mut rank.messages)).max().unwrap()
    }

    fn most_links(&self) -> usize {
        self.ranks.iter().map(|rank| rank.most_links).max().unwrap()
    }
}
