//! `symlane doctor`: what this machine has, what a job would use, and whether that works.

use std::time::Duration;

use symlane::diagnosis::{Finding, diagnose};
use symlane_headers::{Platform, Toolchain};

use crate::bench::{Plan, Primitive, Program};
use crate::failure::{Result, print};
use crate::sdk::Sdk;

const LINE_WIDTH: usize = 100;

/// Show the GPUs, compilers and networks found here, and check that they work
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  symlane doctor\n  SYMLANE_NET=verbs symlane doctor      test one transport")]
pub struct Arguments {
    /// hip, cuda or cpu [default: the GPU found here, else cpu]
    #[arg(long)]
    platform: Option<Platform>,
}

pub fn doctor(arguments: &Arguments) -> Result {
    let toolchain = arguments.platform.map_or_else(Toolchain::detect, Toolchain::find);
    // Without a compiler the findings are needed most, so that error waits.
    let platform = toolchain.as_ref().map_or(arguments.platform.unwrap_or(Platform::Cpu), Toolchain::platform);
    let findings = diagnose(platform)?;
    let compilers = Platform::ALL.map(|each| Finding::new(each.name(), each == platform, compiler(each)));

    print(format!("symlane {}; a job would use what is marked *\n", env!("CARGO_PKG_VERSION")))?;
    let sections = [("Compilers", compilers.into())].into_iter().chain(findings);
    for (heading, findings) in sections.filter(|(_, findings)| !findings.is_empty()) {
        print(format!("\n{heading}\n{}", findings.iter().map(line).collect::<String>()))?;
    }
    toolchain?;
    let sdk = Sdk::locate()?;
    print(format!("\nHeaders: {}\nLibrary: {}\n", sdk.include_dir.display(), sdk.lib_dir.display()))?;
    self_test(platform).map_err(|cause| format!("the self-test failed: {cause}").into())
}

fn line(finding: &Finding) -> String {
    let mark = if finding.chosen { '*' } else { ' ' };
    let detail = finding.detail.clone().unwrap_or_else(|cause| format!("off: {cause}"));
    let mut text = format!("  {mark} {:<10}", finding.name);
    let (indent, mut column) = (text.len(), text.len());
    for word in detail.split_whitespace() {
        if column > indent && column + 1 + word.len() > LINE_WIDTH {
            text += &format!("\n{:indent$}", "");
            column = indent;
        }
        text += &format!(" {word}");
        column += 1 + word.len();
    }
    text + "\n"
}

/// Its path and version.
pub fn compiler(platform: Platform) -> Result<String> {
    let toolchain = Toolchain::find(platform)?;
    let answer = toolchain.command().arg("--version").output()?;
    let answer = String::from_utf8_lossy(&answer.stdout);
    let version = answer.lines().find(|line| line.contains("release")).or(answer.lines().next());
    Ok(format!("{}: {}", toolchain.compiler().display(), version.ok_or("the compiler does not say its version")?))
}

fn self_test(platform: Platform) -> Result {
    print(format!("\nSelf-test, with 2 ranks on {platform}\n"))?;
    let mut program = Program::compile(platform)?;
    print("  ok  compiling a kernel\n")?;
    for (what, lsa_size, primitives) in [
        ("all-reduce through peer memory", 2, [Primitive::AllReduce, Primitive::LlA2a]),
        ("puts inside a team", 2, [Primitive::PutRoundTrip, Primitive::PutStream]),
        ("puts between teams", 1, [Primitive::PutRoundTrip, Primitive::PutStream]),
    ] {
        let cases = primitives.map(|primitive| (primitive, 4096)).into();
        let plan = Plan { ranks: 2, lsa_size: Some(lsa_size), sample: Duration::ZERO, cases };
        program.run(&plan, |_| ()).map_err(|cause| format!("{what}: {cause}"))?;
        print(format!("  ok  {what}\n"))?;
    }
    print("Self-test passed. `symlane selftest` tests every GPU and the network, and takes minutes.\n")
}
