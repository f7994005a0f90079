//! cpu_platform
