//! What a table comes to for one communicator, in the shape that a call can search at once.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::RangeInclusive;

use symlane_device_api::collectives::{COLLECTIVE_KINDS, Collective};

use super::{Row, Rule, Table, counted};
use crate::topology::Topology;

/// What rows tell communicators apart by.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ranks {
    pub ranks: usize,
    pub teams: usize,
    pub hosts: usize,
}

impl Ranks {
    pub(super) fn of(topology: &Topology) -> Self {
        let mut hosts = Vec::new();
        for rank in (0..topology.size).step_by(topology.lsa_size) {
            if !hosts.iter().any(|&first| topology.mesh.share_host(first, rank)) {
                hosts.push(rank);
            }
        }
        Self { ranks: topology.size, teams: topology.lsa_teams(), hosts: hosts.len() }
    }
}

impl fmt::Display for Ranks {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ranks, teams, hosts } = *self;
        write!(out, "{} in {} on {}", counted(ranks, "rank"), counted(teams, "team"), counted(hosts, "host"))
    }
}

/// By collective, the sizes at which the rule changes, in order, each with the rule from there on.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rules([Vec<(u64, Rule)>; COLLECTIVE_KINDS]);

impl Rules {
    pub(crate) fn find(&self, kind: Collective, bytes: u64) -> Rule {
        let steps = &self.0[kind.0 as usize];
        steps[..steps.partition_point(|&(from, _)| from <= bytes)].last().map_or_else(Rule::default, |&(_, rule)| rule)
    }
}

impl Row {
    pub(super) fn is_for(&self, Ranks { ranks, teams, hosts }: Ranks) -> bool {
        let pairs = [(self.ranks, ranks), (self.teams, teams), (self.hosts, hosts)];
        self.unmet.is_none() && pairs.iter().all(|&(wanted, count)| wanted.is_none_or(|it| it as usize == count))
    }

    /// As count times element size.
    fn sizes(&self, ranks: usize) -> RangeInclusive<u64> {
        let pieces = if self.counts_all_pieces { ranks as u64 } else { 1 };
        self.bytes.start().div_ceil(pieces)..=self.bytes.end() / pieces
    }
}

impl Table {
    pub(crate) fn rules(&self, ranks: Ranks) -> Rules {
        Rules(std::array::from_fn(|kind| {
            let rows = self.rows().filter(|row| row.kind.0 as usize == kind && row.is_for(ranks));
            let rows: Vec<_> = rows.map(|row| (row.sizes(ranks.ranks), row.rule)).collect();
            let edges = rows.iter().flat_map(|(sizes, _)| [*sizes.start(), sizes.end().saturating_add(1)]);
            let rule_at = |size| rows.iter().find(|(sizes, _)| sizes.contains(&size)).map(|&(_, rule)| rule);
            BTreeSet::from_iter(edges).into_iter().map(|size| (size, rule_at(size).unwrap_or_default())).collect()
        }))
    }
}
