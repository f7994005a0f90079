//! Multimem teams. With hardware multicast each window is bound to one object for each team. Without it nothing needs
//! setting up, since a software multimem pointer describes its team by itself.

use std::collections::BTreeSet;
use std::mem::offset_of;
use std::os::fd::AsFd;
use std::sync::Arc;

use symlane_device_api::comm::{self as device_api, MULTICAST_TEAMS, MultimemHandle, Team};
use symlane_device_api::declare::DevicePtr;

use super::{Window, Windows};
use crate::base::error::{Error, Result};
use crate::base::sync::lock;
use crate::bootstrap::Attachment;
use crate::driver::Multicast;

/// A software multimem pointer has five bits for the stride.
const LARGEST_STRIDE: i32 = 31;

/// One requirement as every rank gave it: each one's team as first LSA rank, size and stride.
pub(super) type TeamPlan = Vec<(u8, u8, u8)>;

/// A window's hardware multicast mapping for one team.
pub(super) struct Binding {
    address: u64,
    members: usize,
    _object: Multicast,
}

/// The software handle of a team, which must lie within the caller's LSA team.
pub(crate) fn multimem_team(team: Team, lsa: Team) -> Result<MultimemHandle> {
    let Team { n_ranks, rank, stride } = team;
    let stride = if n_ranks == 1 { 1 } else { stride };
    let first = i64::from(lsa.rank) - i64::from(rank) * i64::from(stride);
    let last = first + (i64::from(n_ranks) - 1) * i64::from(stride);
    let problem = if !(0..n_ranks).contains(&rank) || !(1..=LARGEST_STRIDE).contains(&stride) {
        format!("it must hold the caller, and have a stride of 1 to {LARGEST_STRIDE}")
    } else if first < 0 || last >= lsa.n_ranks.into() {
        format!("it reaches outside the LSA team of {}", lsa.n_ranks)
    } else {
        return Ok(MultimemHandle {
            n_ranks: n_ranks as u8,
            first_lsa_rank: first as u8,
            stride: stride as u8,
            multicast_slot: 0,
        });
    };
    Err(Error::invalid_argument(format!(
        "the team {{nRanks {n_ranks}, rank {rank}, stride {stride}}} cannot have multimem: {problem}"
    )))
}

fn members(team: (u8, u8, u8)) -> impl Iterator<Item = usize> + Clone {
    let (first, size, stride) = team;
    (0..usize::from(size)).map(move |member| usize::from(first) + member * usize::from(stride))
}

impl Windows {
    /// Gives a team hardware multicast if there is any to give, and sets its slot. Call it inside a collective.
    pub(crate) fn add_multimem_team(&self, mut team: MultimemHandle) -> Result<MultimemHandle> {
        if !self.topology.has_multicast {
            return Ok(team);
        }
        let mut windows = self.all();
        windows.sort_by_key(|window| window.id);
        let mine = (team.first_lsa_rank, team.n_ranks, team.stride);
        let ids: BTreeSet<u64> = windows.iter().map(|window| window.id).collect();
        let offers = self.topology.mesh.all_gather("a multimem team", &(mine, ids))?;
        let plan: TeamPlan = offers.iter().map(|(team, _)| *team).collect();
        let first = self.topology.lsa_ranks().start;
        if let Some(odd) = members(mine).find(|member| plan[first + member] != mine) {
            let (rank, odd) = (self.topology.rank, first + odd);
            return Err(Error::invalid_usage(format!(
                "ranks disagree on a multimem team: that of rank {rank} holds rank {odd}, which asked for another"
            )));
        }

        let known = lock(&self.registry).teams.clone();
        let slot = known.iter().position(|other| *other == plan).unwrap_or(known.len());
        if slot == MULTICAST_TEAMS || plan.iter().all(|(_, size, _)| *size == 1) {
            return Ok(team);
        }
        if slot == known.len() {
            // Deregistration is local, so a window may be gone on some ranks.
            for window in windows.iter().filter(|window| offers.iter().all(|(_, ids)| ids.contains(&window.id))) {
                self.bind(window, slot, mine)?;
            }
            self.topology.mesh.all_gather("the end of a multimem team", &())?;
            lock(&self.registry).teams.push(plan);
        }
        team.multicast_slot = slot as u8 + 1;
        Ok(team)
    }

    pub(super) fn bind_to_teams(&self, window: &Window) -> Result<()> {
        let teams: Vec<_> = lock(&self.registry).teams.iter().map(|plan| plan[self.topology.rank]).collect();
        teams.into_iter().enumerate().try_for_each(|(slot, team)| self.bind(window, slot, team))
    }

    /// Every rank takes both rounds, whether or not its own team can bind this window.
    fn bind(&self, window: &Window, slot: usize, team: (u8, u8, u8)) -> Result<()> {
        let (leader, size) = (self.topology.lsa_ranks().start + usize::from(team.0), usize::from(team.1));
        let extent =
            if size > 1 { window.bindable(team, Multicast::granularity(&self.topology.device, size)?) } else { None };
        let mut object = None;
        let mut attachment = Attachment::default();
        if let Some((_, bytes)) = extent.filter(|_| self.topology.rank == leader) {
            attachment
                .descriptors
                .push(Arc::new(object.insert(Multicast::new(&self.topology.device, size, bytes)?).export()?));
        }
        let attachments =
            self.topology.mesh.all_gather_with("a multicast object", &(), &attachment, self.topology.lsa_ranks())?;
        if let Some((_, bytes)) = extent.filter(|_| self.topology.rank != leader) {
            let descriptor = attachments[leader].1.descriptors.first();
            let descriptor =
                descriptor.ok_or_else(|| Error::remote(format!("rank {leader} sent no multicast object")))?;
            object = Some(Multicast::import(&self.topology.device, descriptor.as_fd(), bytes)?);
        }
        // Binding blocks for ever unless every member has joined.
        self.topology.mesh.all_gather("the joining of a multicast object", &())?;

        let mut binding = None;
        if let Some((mut object, (within, _))) = object.zip(extent) {
            let start = window.placements[self.topology.lsa_rank()].offset - within;
            let address = object.bind(window.pieces.iter().map(|piece| &*piece.memory), start)? + within as u64;
            binding = Some(Binding { address, members: size, _object: object });
        } else if size > 1 {
            log!(
                WARN,
                "hardware multicast cannot serve the memory of window {}, so its multimem is software",
                window.id
            );
        }
        let field = window.handle + (offset_of!(device_api::Window, multicast) + slot * size_of::<u64>()) as u64;
        let address = binding.as_ref().map_or(0, |binding| binding.address);
        // SAFETY: the field is in the window's description, and no kernel has a handle with this slot yet.
        unsafe { self.topology.device.upload(field, &address.to_ne_bytes()) }?;
        lock(&window.multicast)[slot] = binding;
        Ok(())
    }
}

impl Window {
    /// Where in a multicast object the window would start, and that object's size, if the members' memory allows one.
    fn bindable(&self, team: (u8, u8, u8), granularity: usize) -> Option<(usize, usize)> {
        let within = self.placements[usize::from(team.0)].offset % granularity;
        let shortest = members(team).map(|member| self.sizes[self.first_lsa_rank() + member]).min()?;
        let bytes = (within + shortest as usize).next_multiple_of(granularity);
        let fit = members(team).map(|member| &self.placements[member]).all(|at| {
            let but_last = &at.pieces[..at.pieces.len() - 1];
            at.suits_multicast
                && but_last.iter().all(|piece| piece.size.is_multiple_of(granularity))
                && at.offset % granularity == within
                && at.offset - within + bytes <= at.size()
        });
        fit.then_some((within, bytes))
    }

    /// What `ncclGetMultimemPointer` gives on the device.
    pub(crate) fn multimem_pointer(&self, offset: usize, team: MultimemHandle) -> Result<u64> {
        let is_team = team.n_ranks > 0 && (1..=LARGEST_STRIDE).contains(&team.stride.into());
        if !is_team || usize::from(team.multicast_slot) > MULTICAST_TEAMS {
            return Err(Error::invalid_argument("the multimem handle was not filled in by ncclDevCommCreate"));
        }
        for member in members((team.first_lsa_rank, team.n_ranks, team.stride)) {
            self.lsa_pointer(offset, member as i64)?;
        }
        let address = |binding: &Option<Binding>| DevicePtr::new(binding.as_ref().map_or(0, |binding| binding.address));
        let view = device_api::Window { multicast: lock(&self.multicast).each_ref().map(address), ..self.view };
        Ok(view.multimem_pointer(offset as u64, team))
    }

    /// The same for the whole LSA team.
    pub(crate) fn lsa_multimem_pointer(&self, offset: usize) -> Result<u64> {
        let size = self.view.lsa_size as usize;
        let is_whole = |binding: &Option<Binding>| binding.as_ref().is_some_and(|binding| binding.members == size);
        let multicast_slot = lock(&self.multicast).iter().position(is_whole).map_or(0, |slot| slot as u8 + 1);
        self.multimem_pointer(
            offset,
            MultimemHandle { n_ranks: size as u8, first_lsa_rank: 0, stride: 1, multicast_slot },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_multimem_team_stays_within_the_lsa_team() {
        let lsa = Team { n_ranks: 8, rank: 5, stride: 1 };
        let handle = |n_ranks, rank, stride| multimem_team(Team { n_ranks, rank, stride }, lsa);
        let odd_ranks = handle(4, 2, 2).unwrap();
        assert_eq!((odd_ranks.first_lsa_rank, odd_ranks.n_ranks, odd_ranks.stride), (1, 4, 2));
        assert_eq!(handle(1, 0, 64).unwrap().first_lsa_rank, 5);
        assert!(handle(4, 0, 1).unwrap_err().message().contains("outside the LSA team of 8"));
        assert!(handle(2, 1, 8).is_err() && handle(2, 2, 1).is_err() && handle(2, 0, 0).is_err());
        assert!(handle(i32::MIN, 0, 1).is_err());
    }
}
