//! The collectives compile for every GPU target.

use crate::support::{Platform, Program};

const KERNELS: &str = "kernels/collectives.hip";
const DEVICE_CALLS: &str = "tests/collectives/device_calls.hip";

fn for_amd(source: &str, target: &str) {
    let flags = [&format!("--offload-arch={target}"), "--cuda-device-only", "-Wall", "-Wextra", "-Werror", "-c"];
    Program::new(source).platform(Platform::Hip).flags(flags).build();
}

fn for_nvidia(source: &str, target: &str) {
    Program::new(source).platform(Platform::Cuda).flags([&format!("-arch={target}"), "-Werror", "-cubin"]).build();
}

#[test]
fn the_kernels_for_amd() {
    for target in ["gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"] {
        for_amd(KERNELS, target);
    }
}

#[test]
fn the_device_functions() {
    for_amd(DEVICE_CALLS, "gfx942");
    for_nvidia(DEVICE_CALLS, "sm_80");
}
