//! One peer's operations on their way to the routes.
//!
//! Each route's operations are numbered. A put goes out at once. An add, a get or a completion is held until the other
//! routes have confirmed the numbers that it must follow; its own route keeps the order by itself.

use std::collections::VecDeque;

use super::{Choice, MAX_ROUTES, Routes, SIDE_WINDOW};
use crate::base::error::{Error, Result};
use crate::net::{Completion, Op};

const INTAKE_LIMIT: usize = 4096;
const HOLD_LIMIT: usize = 1024;

/// An operation's number on each route.
type Numbers = [u64; MAX_ROUTES];

/// The routes' tokens hold the number that they confirm, and in this bit whether the peer has confirmed it.
const REMOTE: u64 = 1 << 63;

/// How far one kind of confirmation has been asked for and given.
#[derive(Default)]
struct Level {
    asked: Numbers,
    given: Numbers,
}

struct Held {
    op: Op,
    /// The latest puts before it.
    puts: Numbers,
}

struct Awaited {
    token: u64,
    numbers: Numbers,
    remote: bool,
}

#[derive(Default)]
pub(super) struct Sequence {
    intake: VecDeque<Op>,
    held: VecDeque<Held>,
    awaited: VecDeque<Awaited>,
    posted: Numbers,
    /// The latest operation of each kind.
    puts: Numbers,
    adds: Numbers,
    gets: Numbers,
    remote: Level,
    local: Level,
    failure: Option<Error>,
    pub listed: bool,
}

impl Sequence {
    pub(super) fn room(&self) -> Result<usize> {
        self.failure.clone().map_or(Ok(INTAKE_LIMIT.saturating_sub(self.intake.len())), Err)
    }

    pub(super) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    pub(super) fn take(&mut self, ops: impl Iterator<Item = Op>) {
        self.intake.extend(ops);
    }

    pub(super) fn confirm(&mut self, route: usize, token: u64) {
        let number = token & !REMOTE;
        if token & REMOTE != 0 {
            self.remote.given[route] = number;
        }
        self.local.given[route] = number;
    }

    /// Drops all work, and returns the error if it is the peer's first.
    pub(super) fn fail(&mut self, why: Error) -> Option<Error> {
        if self.failure.is_some() {
            return None;
        }
        *self = Self { failure: Some(why.clone()), listed: self.listed, ..Self::default() };
        Some(why)
    }

    pub(super) fn backlog(&self) -> usize {
        let unconfirmed: u64 = (1..MAX_ROUTES).map(|route| self.unconfirmed(route)).sum();
        self.intake.len() + self.held.len() + unconfirmed as usize
    }

    pub(super) fn is_idle(&self) -> bool {
        self.backlog() == 0 && self.awaited.is_empty()
    }

    fn unconfirmed(&self, route: usize) -> u64 {
        self.posted[route].saturating_sub(self.remote.given[route])
    }

    /// Gives the routes all that may go now, and reports completions. Returns whether anything moved.
    pub(super) fn advance(&mut self, peer: usize, routes: &mut impl Routes, done: &mut Vec<Completion>) -> bool {
        let mut moved = false;
        loop {
            while self.release_held(peer, routes) {
                moved = true;
            }
            // Puts are taken in a run, so that a held operation that has to wait is not tried again for each.
            let before = (self.intake.len(), self.puts);
            while self.take_put(peer, routes) {}
            if self.held.len() < HOLD_LIMIT
                && let Some(&op) = self.intake.front().filter(|op| !is_put(op))
            {
                self.held.push_back(Held { op, puts: self.puts });
                self.intake.pop_front();
            }
            if before == (self.intake.len(), self.puts) {
                break;
            }
            moved = true;
        }
        // Side routes confirm all the time, which frees their window and readies the next signal.
        for route in 1..MAX_ROUTES {
            self.ask(route, self.posted[route], true, peer, routes);
        }
        while let Some(Awaited { token, numbers, remote }) = self.awaited.front() {
            let given = if *remote { &self.remote.given } else { &self.local.given };
            if numbers.iter().zip(given).any(|(number, given)| number > given) {
                break;
            }
            done.push(Completion { peer, token: *token });
            self.awaited.pop_front();
            moved = true;
        }
        moved
    }

    fn take_put(&mut self, peer: usize, routes: &mut impl Routes) -> bool {
        let Some(&op) = self.intake.front().filter(|op| is_put(op)) else { return false };
        if op.len() == 0 && !matches!(op, Op::PutAndAdd { .. }) {
            return self.intake.pop_front().is_some();
        }
        let Choice { route, bytes } = routes.choose(peer, &op);
        if !self.post(route, op.first(bytes), peer, routes) {
            return false;
        }
        self.puts[route] = self.posted[route];
        match op.after(bytes) {
            Some(rest) => self.intake[0] = rest,
            None => drop(self.intake.pop_front()),
        }
        true
    }

    fn release_held(&mut self, peer: usize, routes: &mut impl Routes) -> bool {
        let Some(&Held { op, puts }) = self.held.front() else { return false };
        let is_get = matches!(op, Op::Get { .. });
        let gets = if is_get { Numbers::default() } else { self.gets };
        let numbers: Numbers = std::array::from_fn(|route| puts[route].max(self.adds[route]).max(gets[route]));
        match op {
            Op::Notify { token } | Op::Flush { token } => {
                let remote = matches!(op, Op::Flush { .. });
                if self.awaited.len() == HOLD_LIMIT || !self.ask(0, numbers[0], remote, peer, routes) {
                    return false;
                }
                self.awaited.push_back(Awaited { token, numbers, remote });
            }
            Op::Get { len: 0, .. } => {}
            _ => {
                let Choice { route, bytes } = routes.choose(peer, &op);
                if route != 0 {
                    self.ask(0, numbers[0], true, peer, routes);
                }
                let waits = (0..MAX_ROUTES).any(|other| other != route && numbers[other] > self.remote.given[other]);
                // A NIC may serve a read after a later signal, which lets the peer overwrite what is being read.
                let passes_get = route != 0 && gets[route] > self.remote.given[route];
                if waits || passes_get || !self.post(route, op.first(bytes), peer, routes) {
                    return false;
                }
                (if is_get { &mut self.gets } else { &mut self.adds })[route] = self.posted[route];
                if let Some(rest) = op.after(bytes) {
                    self.held[0].op = rest;
                    return true;
                }
            }
        }
        self.held.pop_front().is_some()
    }

    fn post(&mut self, route: usize, op: Op, peer: usize, routes: &mut impl Routes) -> bool {
        let taken = (route == 0 || self.unconfirmed(route) < SIDE_WINDOW) && routes.post(route, peer, op);
        self.posted[route] += u64::from(taken);
        taken
    }

    /// Makes sure that a route will confirm `number`. Returns false if it has no room for the request.
    fn ask(&mut self, route: usize, number: u64, remote: bool, peer: usize, routes: &mut impl Routes) -> bool {
        let level = if remote { &mut self.remote } else { &mut self.local };
        if number <= level.asked[route] {
            return true;
        }
        let latest = self.posted[route];
        let request = if remote { Op::Flush { token: latest | REMOTE } } else { Op::Notify { token: latest } };
        let taken = routes.post(route, peer, request);
        if taken {
            level.asked[route] = latest;
        }
        taken
    }
}

fn is_put(op: &Op) -> bool {
    matches!(op, Op::Put { .. } | Op::PutInline { .. } | Op::PutAndAdd { .. })
}
