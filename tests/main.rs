//! Every integration test, in one program because each program costs a link.

mod collectives;
mod command;
mod conformance;
mod cpu_platform;
mod drivers;
mod failure;
mod gdaki;
mod gin;
mod headers;
mod host;
mod machine_code;
mod networks;
mod packaging;
mod samples;
mod support;
