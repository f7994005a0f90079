//! Stalls, broken rules and lost peers. The CPU's tests check every word of the reports; these check that GPU code
//! makes them, and that its kernels end.

use std::path::PathBuf;
use std::process::Command;

use rustix::process::Signal;

use super::{OWN_QUEUES, Shape};
use crate::amd_model::Model;
use crate::failure::job::{Job, await_step, stop, survives};
use crate::support::{Platform, Program, Run, Running, scratch};

/// Seconds. It also bounds set-up, on a loaded machine.
const TIMEOUT: &str = "20";

fn program(name: &str) -> PathBuf {
    Program::new(format!("tests/failure/{name}.hip")).platform(Platform::Hip).checked().flag("-O1").build()
}

/// Most of their time is waiting, so they run side by side.
fn start_all<const N: usize>(commands: [Command; N]) -> [Running; N] {
    commands.map(|mut command| command.start())
}

#[test]
fn each_stall_is_explained() {
    let (stalls, models) = (program("stalls"), [Model::new(), Model::new().hip_6_4()]);
    let mut next_model = models.iter().cycle();
    let scenarios = ["every-kind", "crossed-barriers", "retries", "large-grid"].map(|scenario| {
        let mut command = next_model.next().unwrap().command(&stalls);
        command.arg(scenario).envs([("SYMLANE_TIMEOUT", TIMEOUT), OWN_QUEUES]);
        command
    });
    for running in start_all(scenarios) {
        running.finish().success().says("PASSED");
    }
}

#[test]
fn each_broken_rule_is_named() {
    let violations = program("violations");
    Model::new().command(&violations).envs([OWN_QUEUES]).run().success().says("PASSED");
    for (mistake, phrase) in [("span-id", "ids run from 0 to 14"), ("plain-pointer", "this is no multimem pointer")] {
        Model::new().hip_6_4().command(&violations).arg(mistake).run().says(phrase);
    }
}

#[test]
fn a_wrong_kernel_is_told_why() {
    let wrong_kernels = program("wrong_kernels");
    let mistakes = [
        ("missing-arrival", "waits for rank 1 at LSA barrier 2"),
        ("signal-one-short", "the signal is 1 short"),
        ("put-past-the-end", "past the end of the window"),
        ("barrier-index", "barrier index 4 is out of range"),
    ];
    let jobs = start_all(mistakes.map(|(mistake, _)| {
        let mut command = Shape::of(2).run(&wrong_kernels);
        command.arg(mistake).env("SYMLANE_TIMEOUT", TIMEOUT);
        command
    }));
    for (job, (_, phrase)) in jobs.into_iter().zip(mistakes) {
        job.finish().failure().says(phrase);
    }
}

#[test]
fn a_killed_peer_is_survived() {
    const VICTIM: usize = 1;
    let survivor = program("survivor");
    let steps = [
        ("barrier", Shape::of(2)),
        ("all-reduce", Shape::of(4).on(Model::hip_6_4)),
        ("full-queue", Shape::of(2).teams_of(1).on(Model::hip_6_4)),
        ("gin-barrier", Shape::of(1).shared_by(2).teams_of(1)),
    ];
    for (step, Shape { model, ranks, team, .. }) in steps {
        let job = Job::of(model.program(&survivor), ranks, step).victim(VICTIM).set("NCCL_LSA_TEAM_SIZE", team);
        let job = model.env().into_iter().fold(job, |job, (name, value)| job.set(name, value.display()));
        let mut ranks = job.start();
        await_step(&ranks, Some(VICTIM));
        let victim = ranks.remove(VICTIM);
        stop(&victim);
        job.open_gate();
        victim.signal(Signal::KILL);
        ranks.into_iter().for_each(|rank| drop(survives(rank, VICTIM)));
    }
}

/// Each rank checks its own outcome.
fn scenes<const N: usize>(scenes: [(Shape, &[&str]); N]) {
    for (shape, scene) in scenes {
        shape.run(&program("unprepared")).args(scene).run().success();
    }
}

#[test]
fn a_program_that_sets_nothing_may_leave_as_it_likes() {
    scenes([
        (Shape::of(4).teams_of(2), &["leaves-when-done", "return"]),
        (Shape::of(2).on(Model::hip_6_4), &["leaves-when-done", "vanish"]),
        (Shape::of(2).teams_of(1), &["group-at-exit"]),
        (Shape::of(2).teams_of(1).on(Model::hip_6_4), &["forked-child"]),
        (Shape::of(1), &["deregisters-under-a-copy"]),
    ]);
}

#[test]
fn a_program_that_asks_keeps_its_device() {
    scenes([(Shape::of(2), &["polls-and-rebuilds", "vanish"]), (Shape::of(2).on(Model::hip_6_4), &["destroy-tells"])]);
}

/// HIP's runtime ends a process whose kernel traps or faults.
#[test]
fn a_program_that_never_asks_is_stopped() {
    let (unprepared, folder) = (program("unprepared"), scratch());
    let scenes: [(_, &[&str]); 3] = [
        (Shape::of(2), &["deserted-barrier", "return"]),
        (Shape::of(2).teams_of(1).on(Model::hip_6_4), &["deserted-signal", "vanish"]),
        (Shape::of(2), &["late-for-an-abort"]),
    ];
    for (shape, scene) in scenes {
        let outcome = shape.run(&unprepared).args(scene).env("SCRATCH", folder.path()).run().failure();
        outcome.says("has not asked about its failed communicator").says("rank 1 of 2 was killed by SIGABRT");
    }
}
