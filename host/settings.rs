//! Settings from the environment. Case and stray spaces do not matter, empty means unset, and nonsense is refused.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::net::nearness::Distance;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// The transport under the GIN proxy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Net {
    Tcp,
    Verbs,
    Libfabric,
}

/// Who drives the network for GIN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GinBackend {
    Proxy,
    Gdaki,
}

/// The settings as they stood when a communicator was made. `None` leaves the choice to the library.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub net: Option<Net>,
    pub gin: Option<GinBackend>,
    /// The limit on a rendezvous and on a peer's silence; `None` waits for ever.
    pub timeout: Option<Duration>,
    /// The limit on a wait for a peer that is alive. There is none unless the user has asked for it.
    pub wait_limit: Option<Duration>,
    pub lsa_team_size: Option<usize>,
    pub socket_ifname: Option<String>,
    pub ib_hca: Option<String>,
    pub ib_gid_index: Option<u8>,
    pub traffic_class: Option<u8>,
    pub gdr_level: Option<Distance>,
    pub max_ctas: Option<u32>,
    pub chaos_seed: Option<u64>,
    pub trace: Option<PathBuf>,
}

impl Settings {
    /// How long a rank or a meeting place that has failed stays to tell those who have yet to come.
    pub(crate) const GIVING_UP: Duration = Duration::from_secs(5);

    /// For a rank whose own settings are bad, and that goes to the meeting only to say so.
    pub(crate) fn for_giving_up() -> Self {
        Self { timeout: Some(Self::GIVING_UP), ..Self::default() }
    }

    /// Reads and checks every setting.
    pub(crate) fn from_env() -> Result<Self> {
        crate::log::level_from_env()?;
        let timeout = parsed("SYMLANE_TIMEOUT", "a number of seconds, or 0 for never", parse_timeout)?;
        Ok(Self {
            net: choice("SYMLANE_NET", &[("tcp", Net::Tcp), ("verbs", Net::Verbs), ("libfabric", Net::Libfabric)])?,
            gin: choice("SYMLANE_GIN", &[("proxy", GinBackend::Proxy), ("gdaki", GinBackend::Gdaki)])?,
            timeout: timeout.unwrap_or(Some(DEFAULT_TIMEOUT)),
            wait_limit: timeout.flatten(),
            lsa_team_size: number("NCCL_LSA_TEAM_SIZE", 0..=i32::MAX as usize)?.filter(|&size| size != 0),
            socket_ifname: text("NCCL_SOCKET_IFNAME")?,
            ib_hca: text("NCCL_IB_HCA")?,
            ib_gid_index: number("NCCL_IB_GID_INDEX", -1..=255)?.and_then(|index: i32| index.try_into().ok()),
            traffic_class: number("NCCL_IB_TC", 0..=u8::MAX)?,
            gdr_level: Distance::gdr_level()?,
            max_ctas: number("NCCL_MAX_CTAS", 1..=i32::MAX as u32)?,
            chaos_seed: number("SYMLANE_CHAOS", 0..=u64::MAX)?,
            trace: text("SYMLANE_TRACE")?.map(PathBuf::from),
        })
    }
}

/// How many devices `SYMLANE_DEVICES` asks to show, on any platform.
pub(crate) fn shown_devices() -> Result<Option<usize>> {
    number("SYMLANE_DEVICES", 1..=64)
}

/// A setting's text without the spaces around it.
pub(crate) fn text(name: &str) -> Result<Option<String>> {
    match std::env::var(name) {
        Ok(value) => Ok(Some(value.trim().to_owned()).filter(|value| !value.is_empty())),
        Err(std::env::VarError::NotPresent) => Ok(None),
        Err(std::env::VarError::NotUnicode(value)) => {
            Err(Error::invalid_argument(format!("{name} is {value:?}, which is not UTF-8")))
        }
    }
}

/// A setting read by `parse`; `expected` completes "it must be ...".
pub(crate) fn parsed<T>(
    name: &str,
    expected: impl Display,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>> {
    let refuse = |value| Error::invalid_argument(format!("{name} is {value:?}; it must be {expected}"));
    text(name)?.map(|value| parse(&value).ok_or_else(|| refuse(value))).transpose()
}

/// A setting that is a whole number in `range`.
pub(crate) fn number<T: FromStr + PartialOrd + Display>(name: &str, range: RangeInclusive<T>) -> Result<Option<T>> {
    let expected = format!("a whole number from {} to {}", range.start(), range.end());
    parsed(name, expected, |value| value.parse().ok().filter(|number| range.contains(number)))
}

/// A setting that is one of a few words.
pub(crate) fn choice<T: Copy>(name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
    let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
    parsed(name, format!("one of {}", words.join(", ")), |value| {
        choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(value)).map(|(_, choice)| *choice)
    })
}

fn parse_timeout(value: &str) -> Option<Option<Duration>> {
    // Far enough to mean never, near enough that adding it to an `Instant` cannot overflow.
    const LONGEST: Duration = Duration::from_secs(u32::MAX as u64);

    let seconds: f64 = value.strip_suffix(['s', 'S']).unwrap_or(value).trim_end().parse().ok()?;
    let timeout = Duration::try_from_secs_f64(seconds).ok()?;
    Some((seconds > 0.0).then_some(timeout.min(LONGEST)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timeouts_are_read_as_typed() {
        assert_eq!(parse_timeout("0"), Some(None));
        assert_eq!(parse_timeout("2.5"), Some(Some(Duration::from_millis(2500))));
        assert_eq!(parse_timeout("30 S"), Some(Some(Duration::from_secs(30))));
        for nonsense in ["-1", "soon", "nan", "inf", "5m"] {
            assert_eq!(parse_timeout(nonsense), None, "{nonsense}");
        }
    }
}
