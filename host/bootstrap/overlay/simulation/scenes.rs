//! What the protocol promises, and what it costs.

use std::collections::BTreeSet;

use super::*;
use crate::base::error::Error;
use crate::bootstrap::overlay::Obstacle;

const AT_ONCE: Duration = Duration::ZERO;
const TOGETHER: Duration = Duration::from_millis(50);
/// The time in which a death is known everywhere. A program is told a second later.
const SECOND: Duration = Duration::from_secs(1);

fn part(rank: usize) -> [u8; 2] {
    (rank as u16).to_le_bytes()
}

impl Job {
    fn all(&self) -> std::ops::Range<usize> {
        0..self.ranks.len()
    }

    fn pick(&mut self) -> usize {
        let running = Vec::from_iter(self.running().map(|(rank, _)| rank));
        running[self.random.below(running.len() as u64) as usize]
    }

    fn set_life(&mut self, rank: usize, life: Life) {
        self.handle(rank, Event::Act(Box::new(move |it, _| it.life = life)));
    }

    fn enter_round(&mut self, ranks: impl Iterator<Item = usize>) {
        for rank in ranks {
            self.act(rank, TOGETHER, move |it, now| it.node.enter_round(part(rank).into(), now));
        }
    }

    fn gather(&mut self) {
        self.enter_round(self.all());
        self.settle();
        let twice_round: Vec<u8> = self.all().chain(self.all()).flat_map(part).collect();
        for (rank, it) in self.ranks.iter_mut().enumerate() {
            let parts = it.node.take_parts().expect("the round is complete");
            assert!(parts[..twice_round.len() / 2] == twice_round[2 * rank..][..twice_round.len() / 2]);
        }
    }

    /// All ask at once. Returns the rank that wins, and those whose answers it gets.
    fn inquire(&mut self) -> (usize, BTreeSet<usize>) {
        for rank in self.all() {
            self.act(rank, AT_ONCE, |it, now| _ = it.node.inquire(0, SECOND, now));
        }
        self.settle();
        let (winner, _) = self.running().next().unwrap();
        for rank in Vec::from_iter(self.running().map(|(rank, _)| rank).skip(1)) {
            let Some(Notice::Inquiry(inquiry)) = self.ranks[rank].notices.pop() else { panic!("{rank} was not asked") };
            assert_eq!(inquiry.asker, winner);
            self.act(rank, TOGETHER, move |it, _| it.node.answer(inquiry, part(rank).into()));
        }
        self.run_for(SECOND);
        let answer = |notice| match notice {
            Notice::Answer { from, text, .. } if text == part(from) => from,
            _ => panic!("the winner gets only answers"),
        };
        (winner, self.ranks[winner].notices.drain(..).map(answer).collect())
    }

    #[track_caller]
    fn assert_known(&self, left: &[usize], how: Departure) {
        let mut expected = super::super::RankSet::default();
        left.iter().for_each(|rank| _ = expected.insert(*rank));
        for (rank, node) in self.running() {
            assert!(node.news.left[how as usize] == expected, "rank {rank} has other ranks down as {how:?}");
        }
    }

    fn assert_all_closed(&self) {
        assert!(self.ranks.iter().all(|it| it.life == Life::Closed), "a rank lingers");
    }
}

/// For each stage of a job's life, the most messages that any rank sends.
fn count(size: usize) -> [(&'static str, usize); 7] {
    let mut job = Job::new(size, 1);
    let linking = job.take_count();
    job.gather();
    let round = job.take_count();
    assert_eq!(job.inquire().1.len(), size - 1);
    let report = job.take_count();

    job.set_life(size / 3, Life::Killed);
    job.run_for(SECOND);
    job.assert_known(&[size / 3], Departure::Died);
    let death = job.take_count();
    job.all().for_each(|rank| job.act(rank, TOGETHER, |it, now| it.node.announce_guarded(now)));
    job.run_for(SECOND);
    assert!(job.running().all(|(_, node)| node.are_peers_guarded()));
    let guarded = job.take_count();

    // One rank outlasts the rest, who must not all turn to it.
    job.all().skip(1).for_each(|rank| job.act(rank, TOGETHER, Rank::leave));
    job.run_for(2 * SECOND);
    job.assert_known(&[size / 3], Departure::Died);
    assert_eq!(job.ranks[0].node.gone().len(), size - 1);
    job.handle(0, Event::Act(Box::new(Rank::leave)));
    job.assert_all_closed();
    let (leaving, links) = (job.take_count(), job.most_links());
    [
        ("links", links),
        ("linking", linking),
        ("a round", round),
        ("a stall report", report),
        ("a death", death),
        ("guarded", guarded),
        ("leaving", leaving),
    ]
}

fn assert_logarithmic(size: usize) {
    let (counts, log) = (count(size), size.ilog2() as usize);
    println!("{size} ranks: {counts:?}");
    let links = 2 * log + 7;
    let limits = [links + log, links, log + 4, 10 * links, 5 * links, 10 * links, 14 * links];
    assert!(counts.iter().zip(limits).all(|((_, count), limit)| *count <= limit), "the limits are {limits:?}");
}

#[test]
fn a_ranks_links_and_messages_grow_with_the_logarithm_of_the_job() {
    [64, 256, 1024].into_iter().for_each(assert_logarithmic);
}

#[test]
#[ignore = "takes 20 s of processor time"]
fn the_same_for_4096_ranks() {
    assert_logarithmic(4096);
}

#[test]
fn among_4096_ranks_a_round_completes_and_a_death_is_known_within_a_second() {
    let mut job = Job::new(4096, 2);
    job.take_count();
    job.gather();
    assert_eq!((job.take_count(), job.most_links()), (16, 31));
    job.set_life(2048, Life::Killed);
    job.run_for(SECOND);
    job.assert_known(&[2048], Departure::Died);
}

#[test]
fn a_round_brings_all_parts_in_order_at_every_size() {
    (1..=35).chain([63, 65, 100]).for_each(|size| Job::new(size, size as u64).gather());
}

/// The leavers are runs of ranks, or all but a scattered few. They go together, or one after another.
fn thin_out(job: &mut Job, seed: u64) -> Vec<usize> {
    let (size, spacing) = (job.ranks.len(), [2, 3, 16, 40][seed as usize % 4]);
    let is_scattered = (seed / 4).is_multiple_of(2);
    let mut stays =
        |rank: usize| if is_scattered { job.random.below(spacing) == 0 } else { rank % 64 < 64 / spacing as usize };
    let leavers = Vec::from_iter((0..size).filter(|rank| !stays(*rank) && ![5, size / 2, size - 9].contains(rank)));
    let span = [AT_ONCE, TOGETHER, SECOND][seed as usize % 3];
    leavers.iter().for_each(|rank| job.act(*rank, span, Rank::leave));
    leavers
}

#[test]
fn whoever_has_left_a_death_is_known_everywhere_within_a_second() {
    for seed in 0..24 {
        let mut job = Job::new(70 + seed as usize, seed);
        let leavers = thin_out(&mut job, seed);
        // Also while the ring is being mended.
        let pause = SECOND + job.within(SECOND / 2);
        job.run_for(pause);
        let victim = job.pick();
        job.set_life(victim, Life::Killed);
        job.run_for(SECOND);
        job.assert_known(&[victim], Departure::Died);
        job.assert_known(&leavers, Departure::Destroyed);
        job.all().for_each(|rank| job.act(rank, SECOND, Rank::leave));
        job.settle();
        job.assert_all_closed();
    }
}

#[test]
fn a_rank_whose_neighbours_die_with_it_is_found_dead_too() {
    let mut job = Job::new(200, 3);
    let mut victims = Shape { rank: 77, size: 200 }.neighbours();
    victims.insert(77);
    victims.iter().for_each(|rank| job.set_life(*rank, Life::Killed));
    job.run_for(SECOND);
    job.assert_known(&Vec::from_iter(victims), Departure::Died);
}

#[test]
fn however_slow_the_network_no_goodbye_is_taken_for_a_death() {
    for seed in 0..24 {
        let mut job = Job::new(70 + seed as usize, seed);
        job.latency = 3 * SECOND;
        let leavers = thin_out(&mut job, seed);
        job.settle();
        job.assert_known(&leavers, Departure::Destroyed);
        job.assert_known(&[], Departure::Died);
        assert!(leavers.iter().all(|rank| job.ranks[*rank].life == Life::Closed), "a rank lingers");
    }
}

#[test]
fn stopped_relays_hide_no_death_no_failure_and_no_answer() {
    let mut job = Job::new(150, 4);
    for _ in 0..20 {
        let rank = job.pick();
        job.set_life(rank, Life::Stopped);
    }
    let (winner, answered) = job.inquire();
    assert_eq!(answered, job.running().map(|(rank, _)| rank).filter(|rank| *rank != winner).collect());
    let victim = job.pick();
    job.set_life(victim, Life::Killed);
    let witness = job.pick();
    job.act(witness, AT_ONCE, |it, _| it.node.fail(&Error::timeout("stuck")));
    job.run_for(SECOND);
    job.assert_known(&[victim], Departure::Died);
    assert!(job.running().all(|(_, node)| node.failure == Some(Error::timeout("stuck"))));
}

#[test]
fn a_round_that_a_rank_dies_in_or_leaves_hangs_nowhere() {
    for seed in 0..60 {
        let mut job = Job::new(9 + seed as usize, seed);
        job.latency = TOGETHER / 2;
        job.enter_round(job.all());
        let (victim, is_killed) = (job.pick(), u64::is_multiple_of(seed, 2));
        job.act(victim, 2 * TOGETHER, move |it, now| if is_killed { it.life = Life::Killed } else { it.leave(now) });
        job.settle();
        let mut outcomes = BTreeSet::new();
        for it in job.ranks.iter_mut().filter(|it| it.life == Life::Running) {
            outcomes.insert(match (it.node.take_parts(), it.node.obstacle()) {
                (Some(_), _) => "complete",
                (None, Some(Obstacle::Absence { rank, is_clean, .. })) if rank == victim => {
                    if is_clean {
                        "refused"
                    } else {
                        "failed"
                    }
                }
                _ => panic!("a rank waits for ever with seed {seed}"),
            });
        }
        assert!(outcomes.len() == 1 || !outcomes.contains("refused"), "{outcomes:?} with seed {seed}");
    }
}

#[test]
fn a_rank_that_has_all_parts_may_vanish_at_once() {
    for seed in 0..20 {
        let mut job = Job::new(20 + seed as usize, seed);
        job.latency = TOGETHER;
        job.enter_round(job.all());
        while job.running().next().is_some() {
            job.run_for(Duration::from_millis(2));
            for rank in Vec::from_iter(job.running().map(|(rank, _)| rank)) {
                if job.ranks[rank].node.take_parts().is_some() {
                    job.set_life(rank, Life::Killed);
                } else {
                    assert!(job.ranks[rank].node.obstacle().is_none() && !job.events.is_empty());
                }
            }
        }
    }
}

#[test]
fn a_roll_call_names_the_late_and_the_stopped_and_no_others() {
    let mut job = Job::new(300, 5);
    job.set_life(128, Life::Stopped);
    job.enter_round(job.all().filter(|rank| ![3, 200].contains(rank)));
    job.settle();
    job.take_count();
    (0..3).for_each(|rank| job.act(100 * rank + 1, TOGETHER, |it, now| it.node.call_roll(now)));
    job.run_for(SECOND);
    assert_eq!(job.ranks[101].node.missing(), [3, 128, 200]);
    assert!(job.take_count() < 300);
}

#[test]
fn a_note_finds_its_way_round_ranks_that_have_left() {
    let mut job = Job::new(200, 6);
    thin_out(&mut job, 1);
    job.settle();
    for _ in 0..50 {
        let (from, to) = (job.pick(), job.pick());
        job.act(from, AT_ONCE, move |it, _| it.node.send_note(to, vec![7]));
        job.settle();
        assert!(matches!(job.ranks[to].notices.pop(), Some(Notice::Note { from: sender, .. }) if sender == from));
    }
}
