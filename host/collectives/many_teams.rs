//! A channel's staging when there are more teams than one round should reach. See docs/across-teams.md.

use symlane_device_api::collectives::{KEPT_CHUNKS, STAGE_UNIT, TEAM_SIGNALS};
use symlane_device_api::watch::Signature;

use super::Shape;
use super::layout::whole_units;

/// With up to this many teams, each round sends to every other.
const FEW_TEAMS: usize = 4;

/// The fields of the handle with these names, and what the rail needs in all.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ManyTeams {
    pub chunk_bytes: usize,
    pub area_bytes: usize,
    pub pass_bytes: usize,
    pub turn_bytes: usize,
    pub rail_bytes: usize,
    pub signals: usize,
}

impl ManyTeams {
    /// Shares out `bytes`. No part but the passes' blocks gets smaller as teams are added.
    pub(super) fn new(shape: Shape, bytes: usize) -> Option<Self> {
        let (members, teams) = (shape.lsa_size, shape.ranks / shape.lsa_size);
        if teams <= FEW_TEAMS {
            return None;
        }
        // A chunk comes through an LSA inbox once from each member, and all-to-all sends all of those in one message.
        let for_each_member = whole_units(bytes / 6 / members);
        let area_bytes = if members == 1 { 0 } else { members * for_each_member };
        let chunk_bytes = for_each_member.min(whole_units(bytes / 48));
        let turn_bytes = whole_units(bytes / 12).max(members * STAGE_UNIT);

        let signals = TEAM_SIGNALS * teams;
        let counts = (signals * size_of::<u64>()).next_multiple_of(STAGE_UNIT);
        let fixed = counts + 4 * turn_bytes + KEPT_CHUNKS * chunk_bytes;
        // A pass has a row of cells, and three for each step. A cell holds a signature and a block of at least as much.
        let most_steps = teams.next_power_of_two().ilog2().div_ceil(2) as usize;
        let least = ((1 + 3 * most_steps) * teams * 2 * size_of::<Signature>()).next_multiple_of(STAGE_UNIT);
        let pass_bytes = whole_units(bytes.saturating_sub(chunk_bytes + 2 * area_bytes + fixed)).max(least);
        Some(Self { chunk_bytes, area_bytes, pass_bytes, turn_bytes, rail_bytes: fixed + pass_bytes, signals })
    }
}
