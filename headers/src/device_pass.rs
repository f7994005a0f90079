//! Finds code that a GPU's compiler would see in its device pass, which the CPU platform does not have.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

const DEVICE_PASS_MACROS: [&str; 2] = ["__CUDA_ARCH__", "__HIP_DEVICE_COMPILE__"];
/// A conditional that tests one of these has taken the CPU into account, or is for a vendor's compiler alone.
const PLATFORM_MACROS: [&str; 5] = ["SYMLANE_PLATFORM_", "__CUDACC__", "__NVCC__", "__HIPCC__", "__HIP__"];

/// A warning, in a compiler's format, for each such place in the files that went into `preprocessed`, other than the
/// system's and those under `ours`.
pub(crate) fn warnings(preprocessed: &str, ours: &Path) -> String {
    let markers = preprocessed.lines().filter_map(|line| line.strip_prefix("# ")?.split_once('"')?.1.rsplit_once('"'));
    let files: BTreeSet<_> = markers.filter(|(_, flags)| !flags.contains('3')).map(|(file, _)| file).collect();
    let mut text = String::new();
    for file in files.into_iter().filter(|file| !Path::new(file).starts_with(ours)) {
        for (line, name) in unguarded_tests(&String::from_utf8_lossy(&fs::read(file).unwrap_or_default())) {
            text += &format!(
                "{file}:{line}: warning: {name} is never defined on the CPU, so kernels get the host's side of this \
                 condition; test for SYMLANE_PLATFORM_CPU in it as well\n"
            );
        }
    }
    text
}

/// The line and macro of each condition on the device pass that is not in or under one on the platform.
fn unguarded_tests(source: &str) -> Vec<(usize, &'static str)> {
    // Whether each open conditional has tested the platform.
    let (mut open, mut found) = (Vec::new(), Vec::new());
    let mut lines = source.trim_start_matches('\u{feff}').lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        let Some(mut directive) = line.trim_start().strip_prefix('#').map(|it| it.trim().to_owned()) else { continue };
        while directive.ends_with('\\') {
            directive += lines.next().map_or(" ", |(more, _)| more.trim_end());
        }
        if directive.starts_with("endif") {
            open.pop();
        } else if directive.starts_with("if") || directive.starts_with("elif") {
            let earlier = directive.starts_with("elif") && open.pop() == Some(true);
            open.push(earlier || PLATFORM_MACROS.iter().any(|name| directive.contains(name)));
            let tested = DEVICE_PASS_MACROS.into_iter().find(|name| directive.contains(name));
            found.extend(tested.filter(|_| !open.contains(&true)).map(|name| (number, name)));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::unguarded_tests;

    #[test]
    fn only_conditions_that_forget_the_cpu_are_found() {
        let source = "#if defined(__CUDA_ARCH__) || \\\r\n  defined(SYMLANE_PLATFORM_CPU)\n#endif\n\
                      #ifdef __CUDACC__\n#if __CUDA_ARCH__ > 700\n#endif\n#endif\n\
                      # ifdef __CUDA_ARCH__\n#elif __HIP_DEVICE_COMPILE__\n#endif // __CUDA_ARCH__";
        assert_eq!(unguarded_tests(source), [(8, "__CUDA_ARCH__"), (9, "__HIP_DEVICE_COMPILE__")]);
    }
}
