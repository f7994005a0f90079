//! Chaos mode: holds commands back at random, and lets them go in any order that GIN's rules allow.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use symlane_device_api::gin::{CommandFlags, Operation};

use super::command::Command;
use crate::base::random::Random;

pub(super) struct Held {
    pub number: u64,
    pub command: Command,
    /// A put's data, if it was read at once. Such a put counts as complete long before it lands.
    pub snapshot: Option<Vec<u8>>,
    pub since: Instant,
    due: Instant,
}

pub(super) struct Chaos {
    random: Random,
    /// In the order of the queue.
    held: Vec<Held>,
    next_due: Option<Instant>,
    has_warned: bool,
}

impl Chaos {
    /// Long enough for a kernel on a busy CPU to get ahead of its own puts.
    const LONG_MICROS: u64 = 3000;
    const SHORT_MICROS: u64 = 50;
    /// Snapshots give their slots back, so the queue does not bound them.
    const MAX_HELD_WITH_SNAPSHOTS: usize = 256;

    pub(super) fn new(seed: u64) -> Self {
        Self { random: Random::new(seed), held: Vec::new(), next_due: None, has_warned: false }
    }

    /// Whether the next put should read its source at once.
    pub(super) fn wants_snapshot(&mut self) -> bool {
        self.held.len() < Self::MAX_HELD_WITH_SNAPSHOTS && self.random.below(4) == 0
    }

    pub(super) fn hold(&mut self, number: u64, command: Command, snapshot: Option<Vec<u8>>, now: Instant) {
        // Mistakes show when data is slow and news is quick.
        let is_news = matches!(command.operation(), Operation::ADD | Operation::STORE | Operation::DELIVER);
        let is_slow = self.random.below(8) < if is_news { 1 } else { 5 };
        let delay = self.random.below(if is_slow { Self::LONG_MICROS } else { Self::SHORT_MICROS });
        let due = now + Duration::from_micros(delay);
        self.next_due = Some(self.next_due.map_or(due, |next| next.min(due)));
        self.held.push(Held { number, command, snapshot, since: now, due });
    }

    pub(super) fn next_due(&self) -> Option<Instant> {
        self.next_due
    }

    /// The number of the oldest command that is held.
    pub(super) fn oldest(&self) -> Option<u64> {
        self.held.first().map(|held| held.number)
    }

    /// The same, among those that a flush waits for.
    pub(super) fn oldest_incomplete(&self) -> Option<u64> {
        self.held.iter().find(|held| held.snapshot.is_none()).map(|held| held.number)
    }

    /// The commands that are due and follow none that stays.
    pub(super) fn release(&mut self, now: Instant) -> Vec<Held> {
        if self.next_due.is_none_or(|due| now < due) {
            return Vec::new();
        }
        let mut staying = Staying::default();
        let leaves = |held: &mut Held| {
            let leaves = held.due <= now && !staying.blocks(held);
            if !leaves {
                staying.add(held);
            } else if staying.is_overtaken_by_signal(held.command) && !std::mem::replace(&mut self.has_warned, true) {
                log!(
                    WARN,
                    "chaos: a weak signal to rank {} arrives before an earlier put. A weak signal proves only its own \
                     put; use a strong one to cover earlier puts",
                    held.command.peer()
                );
            }
            leaves
        };
        let released = self.held.extract_if(.., leaves).collect();
        self.next_due = self.held.iter().map(|held| held.due).filter(|&due| due > now).min();
        released
    }
}

/// The earlier commands that stay behind.
#[derive(Default)]
struct Staying {
    /// Peer and context.
    lanes: BTreeSet<(usize, usize)>,
    /// The same, for puts that no signal of their own announces.
    bare_puts: BTreeSet<(usize, usize)>,
    contexts: BTreeSet<usize>,
    arrivals: BTreeSet<usize>,
    delivery: bool,
    last: Option<u64>,
}

impl Staying {
    fn add(&mut self, Held { number, command, .. }: &Held) {
        self.last = Some(*number);
        if command.operation() == Operation::DELIVER {
            self.delivery = true;
            return;
        }
        self.lanes.insert((command.peer(), command.context()));
        self.contexts.insert(command.context());
        if command.operation() == Operation::STORE {
            self.arrivals.insert(command.peer());
        }
        if matches!(command.operation(), Operation::PUT | Operation::PUT_VALUE) && !command.has(CommandFlags::SIGNALLED)
        {
            self.bare_puts.insert((command.peer(), command.context()));
        }
    }

    /// A kernel that follows plain puts with a weak signal most likely takes that signal for strong.
    fn is_overtaken_by_signal(&self, command: Command) -> bool {
        command.operation() == Operation::ADD && self.bare_puts.contains(&(command.peer(), command.context()))
    }

    fn blocks(&self, Held { number, command, .. }: &Held) -> bool {
        let (peer, context) = (command.peer(), command.context());
        match command.operation() {
            // One wait for delivery relies on those before it.
            Operation::DELIVER => self.delivery || self.contexts.contains(&context),
            // An arrival repeated after a timeout must not overwrite a later one.
            Operation::STORE if self.arrivals.contains(&peer) => true,
            _ if command.has(CommandFlags::ALL_CONTEXTS) => self.lanes.range((peer, 0)..(peer + 1, 0)).next().is_some(),
            _ if command.has(CommandFlags::WEAK) => {
                command.has(CommandFlags::AFTER_PUT) && self.last.is_some_and(|last| last + 1 == *number)
            }
            _ => self.lanes.contains(&(peer, context)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For each command, its place in the order of release.
    fn release_order(seed: u64, commands: &[Command]) -> Vec<usize> {
        let mut chaos = Chaos::new(seed);
        let start = Instant::now();
        (0..).zip(commands).for_each(|(number, command)| chaos.hold(number, *command, None, start));
        let mut order = Vec::new();
        while let Some(due) = chaos.next_due() {
            order.extend(chaos.release(due).iter().map(|held| held.number as usize));
        }
        assert_eq!(order.len(), commands.len());
        (0..commands.len()).map(|number| order.iter().position(|&released| released == number).unwrap()).collect()
    }

    fn can_overtake(earlier: Command, later: Command) -> bool {
        (0..100).any(|seed| release_order(seed, &[earlier, later]) == [1, 0])
    }

    #[test]
    fn reorders_exactly_what_the_rules_allow() {
        let command = Command::with_head;
        let (strong, weak) = (CommandFlags::empty(), CommandFlags::WEAK);
        let put = command(Operation::PUT, weak, 1, 0);
        for (later, allowed) in [
            (put, true),
            (command(Operation::ADD, weak, 1, 0), true),
            (command(Operation::ADD, weak | CommandFlags::AFTER_PUT, 1, 0), false),
            (command(Operation::ADD, strong, 1, 0), false),
            (command(Operation::ADD, strong, 1, 1), true),
            (command(Operation::ADD, strong, 2, 0), true),
            (command(Operation::STORE, CommandFlags::ALL_CONTEXTS, 1, 1), false),
            (command(Operation::STORE, CommandFlags::ALL_CONTEXTS, 2, 1), true),
            (command(Operation::DELIVER, strong, 0, 0), false),
            (command(Operation::DELIVER, strong, 0, 1), true),
        ] {
            assert_eq!(can_overtake(put, later), allowed, "{later:x?}");
        }
        assert!(!can_overtake(command(Operation::ADD, weak, 1, 0), command(Operation::ADD, strong, 1, 0)));
        assert!(!can_overtake(command(Operation::STORE, weak, 1, 0), command(Operation::STORE, weak, 1, 1)));
    }

    #[test]
    fn a_seed_gives_one_order() {
        let puts = [Command::with_head(Operation::PUT, CommandFlags::WEAK, 0, 0); 20];
        assert_eq!(release_order(5, &puts), release_order(5, &puts));
        assert_ne!(release_order(5, &puts), release_order(6, &puts));
    }
}
