//! Rewrites the generated headers after a change to `symlane-device-api`.

use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("include/symlane/abi");
    for (file, text) in symlane_headers::generated_headers() {
        let path = folder.join(file);
        // An untouched file keeps its time stamp, so that nothing is rebuilt for it.
        if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
            fs::write(path, text)?;
        }
    }
    Ok(())
}
