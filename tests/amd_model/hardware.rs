//! The model's GPUs have the limits of real ones, and fail as they do.

use std::path::PathBuf;
use std::process::Command;

use super::{Model, own_program};
use crate::support::{Outcome, Run, repo};

fn hardware() -> PathBuf {
    own_program("hardware", "gfx942,gfx1100")
}

fn run(model: &Model, parts: &[&str]) -> Outcome {
    model.command(&hardware()).args(parts).run()
}

#[test]
fn kernels_copies_scratch_and_printf_work_on_each_gpu_and_runtime() {
    let two = Model::new().gpus(2);
    let radeon = two.clone().target("gfx1100");
    let machines = [
        (two.clone().gpus(8), "8 of gfx942, with 32 units, waves of 64, a large BAR and near peers", 64),
        (two.hip_6_4().small_bar(), "2 of gfx942, with 32 units, waves of 64, a small BAR and near peers", 64),
        (radeon.clone().hip_6_4().units(3), "2 of gfx1100, with 3 units, waves of 32, a large BAR and near peers", 32),
        (radeon.small_bar(), "2 of gfx1100, with 32 units, waves of 32, a small BAR and no peers", 32),
    ];
    for (model, description, lanes) in machines {
        let outcome = run(&model, &["describe", "compute"]).success();
        assert_eq!(outcome.stdout, format!("{description}\nhello from a wave of {lanes}\n0 words are wrong\n"));
    }
}

#[test]
fn blocks_wait_for_room_and_streams_for_their_hardware_queue() {
    let expected = [
        "streams: 4 of 6 at once",
        "wave slots: 4 of 5 at once",
        "LDS: 2 of 5 at once",
        "registers: 2 of 5 at once",
        "a full GPU: 4 of 5 at once",
        "one unit: 2 of 5 at once",
    ];
    let model = Model::new().units(2);
    let said = ["share-queues", "fill"].map(|part| run(&model, &[part]).success().stdout).concat();
    assert_eq!(said.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn an_access_without_a_mapping_names_its_kernel_address_and_gpu() {
    for model in [Model::new().gpus(2), Model::new().gpus(2).hip_6_4()] {
        let outcome = run(&model, &["write-to-peer"]).failure();
        let ours = format!("amd-model: GPU 1: a write to the unmapped address {}", outcome.stdout.trim_end());
        outcome.says(&ours).says("strayWrite(unsigned int*)").says("Memory access fault by GPU node-2");
    }
}

#[test]
fn an_unknown_instruction_names_itself_and_its_kernel() {
    for model in [Model::new(), Model::new().target("gfx1100")] {
        let outcome = run(&model, &["unknown"]).says("unknown instruction: v_cubeid_f32 v0, v0, v0, v0, at entry");
        assert_eq!(outcome.says("of kernel ").says("mapCube()").status.code(), Some(70));
    }
}

#[test]
fn a_trap_reaches_the_runtime() {
    for model in [Model::new(), Model::new().hip_6_4()] {
        run(&model, &["trap"]).failure().says("GPU 0: trap 2").says("giveUp()").says("HSA_STATUS_ERROR_EXCEPTION");
    }
}

#[test]
fn the_script_runs_a_program_and_refuses_a_machine_that_cannot_be() {
    let script = |options: &str| {
        Command::new(repo("scripts/amd-model")).args(options.split(' ')).arg(hardware()).arg("describe").run()
    };
    script("--gpus 3 --arch gfx1100 --units 4 --small-bar --hip 6.4")
        .success()
        .says("3 of gfx1100, with 4 units, waves of 32, a small BAR and no peers");
    script("--gpus 9").failure().says("SYMLANE_TEST_AMD_GPUS is \"9\", but must be from 1 to 8");
    script("--arch gfx90a").failure().says("must be gfx942 or gfx1100");
    script("--hip 7").failure().says("must be 6.3 or 6.4");
}
