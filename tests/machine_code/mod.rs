//! machine_code
