//! Chooses the GPU targets to compile for.

use crate::environment::setting;
use crate::error::{Error, Result};
use crate::{Platform, Toolchain};

const AMD: &[&str] = &["gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"];
const NVIDIA: &[&str] = &["sm_80", "sm_90", "sm_100"];

/// The ways in which a compiler flag names targets.
pub(crate) const TARGET_FLAGS: &[&str] =
    &["-arch", "--gpu-architecture", "-gencode", "--generate-code", "--offload-arch", "--amdgpu-target"];

/// The flags for the targets in `chosen`, else in `SYMLANE_ARCH`, else for this machine's GPU, else for the usual ones.
pub(crate) fn target_flags(toolchain: &Toolchain, chosen: &[String]) -> Result<Vec<String>> {
    let platform = toolchain.platform();
    let mut targets = own_targets(platform, &chosen.join(","))?;
    if targets.is_empty() {
        let listed = own_targets(platform, &setting("SYMLANE_ARCH")?.unwrap_or_default());
        targets = listed.map_err(|error| Error::Invalid(format!("SYMLANE_ARCH: {error}")))?;
    }
    match platform {
        Platform::Cpu => Ok(Vec::new()),
        Platform::Hip if targets.is_empty() && platform.is_present() => Ok(vec!["--offload-arch=native".into()]),
        Platform::Cuda if targets.is_empty() && platform.is_present() => Ok(vec!["-arch=native".into()]),
        Platform::Hip => {
            if targets.is_empty() {
                targets = known(toolchain, &["--target=amdgcn-amd-amdhsa", "--print-supported-cpus"], AMD)?;
            }
            Ok(targets.iter().map(|target| format!("--offload-arch={target}")).collect())
        }
        Platform::Cuda => {
            if targets.is_empty() {
                targets = known(toolchain, &["--list-gpu-code"], NVIDIA)?;
            }
            Ok(nvcc_flags(&targets))
        }
    }
}

/// The entries of a list that belong to `platform`.
fn own_targets(platform: Platform, list: &str) -> Result<Vec<String>> {
    let mut own = Vec::new();
    for target in list.to_ascii_lowercase().split([',', ';', ' ']).filter(|target| !target.is_empty()) {
        let numbered =
            |prefix| target.strip_prefix(prefix).is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        let owner = match (numbered("gfx"), numbered("sm_")) {
            (true, _) => Platform::Hip,
            (_, true) => Platform::Cuda,
            _ => return Err(Error::Invalid(format!("{target:?} is not a GPU target such as gfx942 or sm_90"))),
        };
        if owner == platform {
            own.push(target.to_owned());
        }
    }
    Ok(own)
}

/// Those of `wanted` that the compiler lists, so that an older toolkit still builds.
fn known(toolchain: &Toolchain, question: &[&str], wanted: &[&str]) -> Result<Vec<String>> {
    let answer = toolchain.command().args(question).output().map_err(Error::io("run", toolchain.compiler()))?;
    let answer = String::from_utf8_lossy(&[answer.stdout, answer.stderr].concat()).into_owned();
    let listed = wanted.iter().filter(|target| answer.split_whitespace().any(|word| word == **target));
    let listed: Vec<String> = listed.map(|target| target.to_string()).collect();
    if listed.is_empty() {
        let (compiler, wanted) = (toolchain.compiler().display(), wanted.join(", "));
        return Err(Error::Invalid(format!("{compiler} lists none of {wanted}; name your GPU in SYMLANE_ARCH")));
    }
    Ok(listed)
}

/// Machine code for each target, and PTX for the last, which newer GPUs compile when they load it.
fn nvcc_flags(targets: &[String]) -> Vec<String> {
    let gencode = |target: &str, code: &str| format!("-gencode=arch={},code={code}", target.replace("sm", "compute"));
    let machine_code = targets.iter().map(|target| gencode(target, target));
    machine_code.chain(targets.last().map(|target| gencode(target, &target.replace("sm", "compute")))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_platform_takes_its_own_targets_as_typed() {
        let list = " SM_90, gfx942:xnack-;sm_100a ";
        assert_eq!(own_targets(Platform::Cuda, list).unwrap(), ["sm_90", "sm_100a"]);
        assert_eq!(own_targets(Platform::Hip, list).unwrap(), ["gfx942:xnack-"]);
        assert!(own_targets(Platform::Cpu, "sm_90,h100").unwrap_err().to_string().contains("\"h100\""));
    }
}
