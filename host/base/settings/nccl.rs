//! NCCL's own settings, read from where NCCL reads them and as it does.
//!
//! Job scripts and sites set these for NCCL, which refuses almost nothing. So a value that makes no sense gets a
//! warning and the default, never an error.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use crate::base::sync::lock;

/// These two lists are all that [`text`] is asked for.
pub(crate) const NUMBERS: &[&str] = &[
    "NCCL_GRAPH_MIXING_SUPPORT",
    "NCCL_IB_DISABLE",
    "NCCL_IB_GID_INDEX",
    "NCCL_IB_MERGE_NICS",
    "NCCL_IB_PCI_RELAXED_ORDERING",
    "NCCL_IB_PKEY",
    "NCCL_IB_PKEY_VALUE",
    "NCCL_IB_SL",
    "NCCL_IB_TC",
    "NCCL_IB_TIMEOUT",
    "NCCL_LSA_TEAM_SIZE",
    "NCCL_MAX_CTAS",
    "NCCL_NUM_RMA_CTX",
    "NCCL_NVLS_ENABLE",
    "NCCL_P2P_DISABLE",
];
pub(crate) const TEXTS: &[&str] = &[
    "FI_PROVIDER",
    "NCCL_COMM_ID",
    "NCCL_CONF_FILE",
    "NCCL_CTA_POLICY",
    "NCCL_DEBUG",
    "NCCL_DEBUG_FILE",
    "NCCL_HOSTID",
    "NCCL_IB_HCA",
    "NCCL_NET",
    "NCCL_NET_GDR_LEVEL",
    "NCCL_NET_PLUGIN",
    "NCCL_SOCKET_IFNAME",
    "NCCL_TUNER_CONFIG_FILE",
];

fn is_read(name: &str) -> bool {
    NUMBERS.contains(&name) || TEXTS.contains(&name)
}

/// Loading logs nothing, because the log's own settings may be in these files.
static FILES: LazyLock<ConfFiles> = LazyLock::new(|| {
    let mut files = ConfFiles::default();
    match std::env::var_os("NCCL_CONF_FILE").filter(|path| !path.is_empty()) {
        Some(path) => files.load(Path::new(&path), true),
        None => std::env::home_dir().iter().for_each(|home| files.load(&home.join(".nccl.conf"), false)),
    }
    files.load(Path::new("/etc/nccl.conf"), false);
    files
});

#[derive(Default)]
struct ConfFiles {
    /// The first value given for each name, and its file.
    values: BTreeMap<String, (String, PathBuf)>,
    problems: Vec<String>,
}

impl ConfFiles {
    fn load(&mut self, path: &Path, is_named: bool) {
        match std::fs::read(path) {
            Ok(bytes) => self.add(&String::from_utf8_lossy(&bytes), path),
            Err(error) if error.kind() == ErrorKind::NotFound && !is_named => {}
            Err(error) => self.problems.push(format!("cannot read NCCL's settings in {}: {error}", path.display())),
        }
    }

    fn add(&mut self, text: &str, path: &Path) {
        if text.contains('\0') {
            return self.problems.push(format!("{} is ignored: it is not text in UTF-8", path.display()));
        }
        let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r')).map(str::trim);
        for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            match assignment(line) {
                Some((name, value)) => drop(self.values.entry(name).or_insert((value.into(), path.into()))),
                None => {
                    self.problems.push(format!("{}:{number} is ignored: {line:?} is not NAME=VALUE", path.display()))
                }
            }
        }
    }
}

/// `NAME=VALUE`, also as a shell script has it: after `export`, in quotes, or before a comment.
fn assignment(line: &str) -> Option<(String, &str)> {
    let (name, value) = line.split_once('=')?;
    let (&[name] | &["export", name]) = &name.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let quoted = ['"', '\''].into_iter().find_map(|quote| value.trim().strip_prefix(quote)?.split_once(quote));
    let comment = value.match_indices('#').find(|&(at, _)| value[..at].ends_with(char::is_whitespace));
    let value = quoted.map_or(&value[..comment.map_or(value.len(), |(at, _)| at)], |(inside, _)| inside);
    let is_name = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    is_name.then(|| (name.to_ascii_uppercase(), value.trim()))
}

/// A setting's text. The environment wins over the files, even where it is empty, which means unset.
pub(crate) fn text(name: &str) -> Option<String> {
    debug_assert!(is_read(name), "{name} is not listed as read");
    let value = match std::env::var_os(name) {
        Some(value) => value.to_string_lossy().trim().to_owned(),
        None => FILES.values.get(name)?.0.clone(),
    };
    Some(value).filter(|value| !value.is_empty())
}

/// A setting read by `parse`; `expected` completes "it is not ...".
pub(super) fn parsed<T>(name: &str, expected: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    let value = text(name)?;
    let parsed = parse(&value);
    if parsed.is_none() {
        warn_once(format!("{name} is ignored: {value:?} is not {expected}"));
    }
    parsed
}

/// A setting that is a number from 0 to `max`. A negative one asks for the default.
pub(super) fn number(name: &str, max: u32) -> Option<u32> {
    let expected = if max == u32::MAX { "a number".to_owned() } else { format!("a number from 0 to {max}") };
    let number = parsed(name, &expected, |value| integer(value).filter(|&number| number <= max.into()))?;
    number.try_into().ok()
}

/// The number that `text` starts with, as C writes it: `104`, `0x68` or `0150`.
pub(crate) fn integer(text: &str) -> Option<i64> {
    let (text, mut end) = (CString::new(text).ok()?, std::ptr::null_mut());
    // SAFETY: the text ends in a zero, and `end` is only compared.
    let number = unsafe { libc::strtoll(text.as_ptr(), &mut end, 0) };
    (end.cast_const() != text.as_ptr()).then_some(number)
}

/// Settings are read for each communicator, and a job may make hundreds.
pub(crate) fn warn_once(warning: String) {
    static GIVEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

    if lock(&GIVEN).insert(warning.clone()) {
        log!(WARN, "{warning}");
    }
}

pub(super) fn warn_of_bad_files() {
    FILES.problems.iter().cloned().for_each(warn_once);
}

/// What is set for NCCL: those settings that we use, with their values, and those that we do not.
pub(crate) fn survey() -> [Vec<String>; 2] {
    let in_environment = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let in_environment = in_environment.filter(|name| name.starts_with("NCCL_") || name.starts_with("RCCL_"));
    let names: BTreeSet<String> = in_environment.chain(FILES.values.keys().cloned()).collect();
    let (mut used, mut unused) = (Vec::new(), Vec::new());
    for name in names {
        let file = FILES.values.get(&name).filter(|_| std::env::var_os(&name).is_none());
        let source = file.map(|(_, path)| format!(" ({})", path.display())).unwrap_or_default();
        if is_read(&name) {
            used.extend(text(&name).map(|value| format!("{name}={value}{source}")));
        } else {
            unused.push(name + &source);
        }
    }
    [used, unused]
}

/// The list of `NCCL_SOCKET_IFNAME` and `NCCL_IB_HCA`: prefixes of names, each with an optional `:port`.
/// `^` in front excludes them, and `=` after that wants whole names.
pub(crate) struct NameList {
    exclude: bool,
    exact: bool,
    entries: Vec<(String, Option<i64>)>,
}

impl NameList {
    pub(crate) fn parse(text: &str) -> Self {
        let plain = text.to_ascii_lowercase().replace(char::is_whitespace, "");
        let (exclude, rest) = plain.strip_prefix('^').map_or((false, &*plain), |rest| (true, rest));
        let (exact, rest) = rest.strip_prefix('=').map_or((false, rest), |rest| (true, rest));
        let entry = |entry: &str| {
            // A rail and a plane may follow the port. They do not choose devices.
            let mut fields = entry.split(':');
            let name = fields.next().filter(|name| !name.is_empty())?;
            let port = fields.next().filter(|port| !port.is_empty()).map(|port| integer(port).unwrap_or(0));
            Some((name.to_owned(), port.filter(|&port| port != -1)))
        };
        Self { exclude, exact, entries: rest.split(',').filter_map(entry).collect() }
    }

    /// Where in the list a device stands, if it is wanted. An empty list wants all.
    pub(crate) fn place(&self, device: &str, port: Option<u8>) -> Option<usize> {
        let device = device.to_ascii_lowercase();
        let found = self.entries.iter().position(|(name, only)| {
            let is_named = if self.exact { device == *name } else { device.starts_with(name) };
            is_named && only.zip(port).is_none_or(|(only, port)| only == i64::from(port))
        });
        if self.exclude || self.entries.is_empty() { found.is_none().then_some(0) } else { found }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_c_reads_them() {
        assert_eq!(["104", "0x68", "0150", "+104", "104,"].map(integer), [Some(104); 5]);
        assert_eq!(["-1", "true", ""].map(integer), [Some(-1), None, None]);
    }

    #[test]
    fn lists_take_prefixes_ports_whole_names_and_exclusions() {
        let ports = [("mlx5_1", 1), ("mlx5_1", 2), ("mlx5_10", 1), ("bnxt_re0", 1)];
        let wanted = |list| -> Vec<usize> {
            (0..4).filter(|&at| NameList::parse(list).place(ports[at].0, Some(ports[at].1)).is_some()).collect()
        };
        assert_eq!(wanted("MLX5_1"), [0, 1, 2]);
        assert_eq!(wanted("=mlx5_1"), [0, 1]);
        assert_eq!(wanted(" mlx5_1:2 , bnxt,"), [1, 3]);
        assert_eq!(wanted("^=mlx5_1:1,mlx5_10"), [1, 3]);
        assert_eq!(wanted("=mlx5_1:1:0,bnxt_re0:1:1:0"), [0, 3]);
        assert_eq!(wanted("=mlx5_1::0:0,mlx5_10:-1"), [0, 1, 2]);
        assert_eq!(wanted("mlx5:first,mlx5:300,bnxt"), [3]);
        assert_eq!(wanted("="), [0, 1, 2, 3]);
    }

    fn read(text: &str) -> (Vec<String>, Vec<String>) {
        let mut files = ConfFiles::default();
        files.add(text, Path::new("nccl.conf"));
        (files.values.iter().map(|(name, (value, _))| format!("{name}={value}")).collect(), files.problems)
    }

    #[test]
    fn a_file_is_read_however_it_was_saved() {
        for text in [
            "# site\nNCCL_NET=AWS Libfabric\nNCCL_SOCKET_IFNAME==eth0\nNCCL_NET=IB\n",
            "\u{feff}NCCL_NET=AWS Libfabric\r\n\r\nNCCL_SOCKET_IFNAME==eth0",
            "  nccl_net = AWS Libfabric\t# EFA\r  #NCCL_DEBUG=INFO\rNCCL_SOCKET_IFNAME = =eth0 \r",
            "export NCCL_NET=\"AWS Libfabric\" # EFA\nexport NCCL_SOCKET_IFNAME='=eth0'\n",
        ] {
            let clean = vec!["NCCL_NET=AWS Libfabric".to_owned(), "NCCL_SOCKET_IFNAME==eth0".to_owned()];
            assert_eq!(read(text), (clean, vec![]), "{text:?}");
        }
    }

    #[test]
    fn what_cannot_be_read_is_named() {
        let (values, problems) = read("NCCL_IB_SL=1\nNCCL_IB_TC: 106\n");
        assert_eq!(values, ["NCCL_IB_SL=1"]);
        assert_eq!(problems, ["nccl.conf:2 is ignored: \"NCCL_IB_TC: 106\" is not NAME=VALUE"]);
        assert_eq!(read("N\0=\x001\0").1, ["nccl.conf is ignored: it is not text in UTF-8"]);
    }
}
