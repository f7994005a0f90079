//! The world, LSA and rail teams, and how large the LSA teams can be.

use std::ops::Range;

use symlane_device_api::comm::{MAX_LSA_SIZE, Team};

use super::Comm;

impl Comm {
    pub(crate) fn world_team(&self) -> Team {
        team(self.size, self.rank, 1)
    }

    pub(crate) fn lsa_team(&self) -> Team {
        team(self.lsa_size, self.lsa_rank(), 1)
    }

    pub(crate) fn rail_team(&self) -> Team {
        team(self.size / self.lsa_size, self.rank / self.lsa_size, self.lsa_size)
    }
}

fn team(size: usize, rank: usize, stride: usize) -> Team {
    Team { n_ranks: size as i32, rank: rank as i32, stride: stride as i32 }
}

/// The largest size, up to `limit`, that cuts the ranks into equal runs whose members all reach each other.
/// `reach` has for each rank the unbroken run around it whose memory it can map.
pub(super) fn lsa_size(reach: &[Range<usize>], limit: Option<usize>) -> usize {
    let fits = |size: usize| {
        let covers = |(rank, reach): (usize, &Range<usize>)| {
            let first = rank - rank % size;
            reach.start <= first && first + size <= reach.end
        };
        reach.iter().enumerate().all(covers)
    };
    let largest = limit.unwrap_or(MAX_LSA_SIZE).min(MAX_LSA_SIZE);
    (1..=largest).rfind(|size| fits(*size)).unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size_on(hosts: &[usize], limit: Option<usize>) -> usize {
        let mut reach = Vec::new();
        for &ranks in hosts {
            reach.extend(vec![reach.len()..reach.len() + ranks; ranks]);
        }
        lsa_size(&reach, limit)
    }

    #[test]
    fn teams_are_equal_and_stay_within_a_host() {
        assert_eq!(size_on(&[8, 8], None), 8);
        assert_eq!(size_on(&[4, 6], None), 2);
        assert_eq!(size_on(&[1, 3], None), 1);
        assert_eq!(size_on(&[7, 8], None), 1);
        assert_eq!(size_on(&[96], None), 48);
    }

    #[test]
    fn the_setting_only_lowers_the_size() {
        assert_eq!(size_on(&[8], Some(4)), 4);
        assert_eq!(size_on(&[8], Some(3)), 2);
        assert_eq!(size_on(&[4, 4], Some(8)), 4);
    }

    #[test]
    fn access_must_go_both_ways() {
        assert_eq!(lsa_size(&[0..4, 0..4, 0..4, 2..4], None), 2);
    }
}
