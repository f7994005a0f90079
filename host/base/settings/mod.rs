//! Settings from the environment. Case and stray spaces do not matter, and empty means unset. Nonsense in one of our
//! own is refused; NCCL's follow [its rules](nccl).

pub(crate) mod nccl;

use std::fmt::Display;
use std::hash::{BuildHasher, RandomState};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;
use std::time::Duration;

use crate::base::error::{Error, Result};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// The transport under the GIN proxy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Net {
    Tcp,
    Verbs,
    Libfabric,
    /// One of NCCL's network plug-ins, with the name that it gives itself if that is known.
    Plugin(Option<&'static str>),
}

impl Net {
    /// By our name for it, or that of NCCL or of a plug-in that it can stand in for.
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "tcp" | "socket" => Some(Self::Tcp),
            "verbs" | "ib" | "gib" => Some(Self::Verbs),
            "libfabric" | "aws libfabric" | "ofi" => Some(Self::Libfabric),
            "plugin" => Some(Self::Plugin(None)),
            other => other.starts_with("ibext").then_some(Self::Verbs),
        }
    }
}

/// What lies between two PCI devices, nearest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Distance {
    /// Nearer than any two PCI devices are.
    Local,
    OneSwitch,
    Switches,
    Processor,
    NumaLink,
}

impl Distance {
    /// NCCL's names, and its older numbers. Its links other than PCIe count as the nearest level below them.
    fn parse(text: &str) -> Option<Self> {
        Some(match (text.to_ascii_uppercase().as_str(), nccl::integer(text)) {
            ("LOC" | "NVL" | "NVB" | "C2C" | "XGMI", _) | (_, Some(0)) => Self::Local,
            ("PIX", _) | (_, Some(1)) => Self::OneSwitch,
            ("PXB" | "P2C" | "PXN", _) | (_, Some(2)) => Self::Switches,
            ("PHB", _) | (_, Some(3)) => Self::Processor,
            // A negative number asks for the default, which is this.
            ("SYS", _) | (_, Some(_)) => Self::NumaLink,
            _ => return None,
        })
    }
}

/// Who drives the network for GIN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GinBackend {
    Proxy,
    Gdaki,
}

/// Whether multimem takes hardware multicast where the GPUs have it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum MulticastUse {
    Never,
    #[default]
    IfGranted,
    /// The driver's refusal is an error.
    Always,
}

/// The settings as they stood when a communicator was made. `None` leaves the choice to the library.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub net: Option<Net>,
    /// The value of `NCCL_NET`, if that is what chose `net`.
    pub nccl_net: Option<String>,
    pub net_plugin: Option<String>,
    pub gin: Option<GinBackend>,
    /// The limit on a rendezvous and on a peer's silence; `None` waits for ever.
    pub timeout: Option<Duration>,
    /// The limit on a wait for a peer that is alive. There is none unless the user has asked for it.
    pub wait_limit: Option<Duration>,
    pub lsa_team_size: Option<usize>,
    pub multicast: MulticastUse,
    pub socket_ifname: Option<String>,
    pub ib_disable: bool,
    pub ib_hca: Option<String>,
    pub ib_gid_index: Option<u8>,
    /// The partition, by its index in the port's table or by its key.
    pub ib_pkey: Option<u16>,
    pub ib_pkey_value: Option<u16>,
    pub ib_strict_ordering: bool,
    pub ib_one_port: bool,
    /// The exponent of the NIC's wait before it sends again; 0 waits for ever.
    pub ib_timeout: Option<u8>,
    pub service_level: Option<u8>,
    pub traffic_class: Option<u8>,
    /// The furthest that a NIC may be from a GPU whose memory it reads and writes.
    pub gdr_level: Option<Distance>,
    pub max_ctas: Option<u32>,
    /// Whether `NCCL_CTA_POLICY` has `ZERO`. It wins over the policy of a communicator and that of a call.
    pub zero_ctas: Option<bool>,
    /// The same for the communicator, by that setting or else by its options.
    pub has_zero_ctas: bool,
    /// What one-sided calls may name.
    pub rma_contexts: Option<u32>,
    pub rma_signals: Option<u32>,
    /// Whether graphs get the event nodes that order them among a communicator's other launches.
    pub graph_mixing: bool,
    pub chaos_seed: Option<u64>,
    pub trace: Option<PathBuf>,
}

impl Settings {
    /// How long a rank or a rendezvous root that has failed stays to tell those who have yet to come.
    pub(crate) const GIVING_UP: Duration = Duration::from_secs(5);

    /// For a rank whose own settings are bad, and that goes to the rendezvous only to say so.
    pub(crate) fn for_giving_up() -> Self {
        Self { timeout: Some(Self::GIVING_UP), ..Self::default() }
    }

    /// The name that `NCCL_NET` demands of a plug-in.
    pub(crate) fn plugin_name(&self) -> Option<&str> {
        self.nccl_net.as_deref().filter(|name| Net::named(name) != Some(Net::Plugin(None)))
    }

    /// Reads and checks every setting.
    pub(crate) fn from_env() -> Result<Self> {
        crate::base::log::level_from_env()?;
        nccl::warn_of_bad_files();
        // The log cannot warn while it reads its own level.
        nccl::parsed("NCCL_DEBUG", "NONE, VERSION, WARN, INFO or TRACE", crate::base::log::nccl_level);
        let timeout = parsed("SYMLANE_TIMEOUT", "a number of seconds, or 0 for never", parse_timeout)?;
        let net = choice(
            "SYMLANE_NET",
            &[("tcp", Net::Tcp), ("verbs", Net::Verbs), ("libfabric", Net::Libfabric), ("plugin", Net::Plugin(None))],
        )?;
        let nccl_net = nccl::text("NCCL_NET").filter(|_| net.is_none());
        let short = |name| nccl::number(name, u16::MAX.into()).map(|number| number as u16);
        let byte = |name, max: u8| nccl::number(name, max.into()).map(|number| number as u8);
        let positive = |name| nccl::number(name, u32::MAX).filter(|&number| number != 0);
        let has_p2p = positive("NCCL_P2P_DISABLE") != Some(1);
        Ok(Self {
            net: net.or_else(|| Some(Net::named(nccl_net.as_deref()?).unwrap_or(Net::Plugin(None)))),
            nccl_net,
            // To NCCL an empty value is a list without entries.
            net_plugin: nccl::text("NCCL_NET_PLUGIN")
                .or_else(|| std::env::var_os("NCCL_NET_PLUGIN").map(|_| "none".into())),
            gin: choice("SYMLANE_GIN", &[("proxy", GinBackend::Proxy), ("gdaki", GinBackend::Gdaki)])?,
            timeout: timeout.unwrap_or(Some(DEFAULT_TIMEOUT)),
            wait_limit: timeout.flatten(),
            lsa_team_size: if has_p2p { positive("NCCL_LSA_TEAM_SIZE").map(|size| size as usize) } else { Some(1) },
            multicast: match nccl::number("NCCL_NVLS_ENABLE", u32::MAX) {
                Some(0) => MulticastUse::Never,
                None | Some(2) => MulticastUse::IfGranted,
                Some(_) => MulticastUse::Always,
            },
            // NCCL does not look at a single character.
            socket_ifname: nccl::text("NCCL_SOCKET_IFNAME").filter(|list| list.len() > 1),
            ib_disable: nccl::parsed("NCCL_IB_DISABLE", "a number", nccl::integer).is_some_and(|number| number != 0),
            ib_hca: nccl::text("NCCL_IB_HCA"),
            ib_gid_index: byte("NCCL_IB_GID_INDEX", u8::MAX),
            ib_pkey: short("NCCL_IB_PKEY"),
            ib_pkey_value: short("NCCL_IB_PKEY_VALUE"),
            ib_strict_ordering: nccl::number("NCCL_IB_PCI_RELAXED_ORDERING", u32::MAX) == Some(0),
            ib_one_port: nccl::number("NCCL_IB_MERGE_NICS", u32::MAX) == Some(0),
            ib_timeout: nccl::number("NCCL_IB_TIMEOUT", u32::MAX).map(|power| if power < 32 { power as u8 } else { 0 }),
            service_level: byte("NCCL_IB_SL", 15),
            traffic_class: byte("NCCL_IB_TC", u8::MAX),
            gdr_level: nccl::parsed("NCCL_NET_GDR_LEVEL", "LOC, PIX, PXB, PHB, SYS or a number", Distance::parse),
            max_ctas: positive("NCCL_MAX_CTAS"),
            zero_ctas: nccl::parsed("NCCL_CTA_POLICY", "DEFAULT, EFFICIENCY, ZERO or 0 to 2", has_zero_policy),
            has_zero_ctas: false,
            rma_contexts: nccl::number("NCCL_NUM_RMA_CTX", u32::MAX),
            rma_signals: None,
            graph_mixing: nccl::number("NCCL_GRAPH_MIXING_SUPPORT", u32::MAX) != Some(0),
            chaos_seed: chaos_seed()?,
            trace: text("SYMLANE_TRACE")?.map(PathBuf::from),
        })
    }
}

/// The seed that `SYMLANE_CHAOS` gives. For `random` a process draws one, and says which, so that a run can be
/// repeated.
pub(crate) fn chaos_seed() -> Result<Option<u64>> {
    static DRAWN: LazyLock<u64> = LazyLock::new(|| {
        let seed = RandomState::new().hash_one(()) >> 32;
        log!(WARN, "chaos seed {seed} in process {}", std::process::id());
        seed
    });

    parsed("SYMLANE_CHAOS", "a whole number, or `random`", |seed| {
        if seed.eq_ignore_ascii_case("random") { Some(*DRAWN) } else { seed.parse().ok() }
    })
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

/// Bytes, such as `4096`, `64k` or `1 GiB`. Units are powers of 1024.
pub fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(|digit: char| !digit.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.trim_start() {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 10,
        "m" | "mb" | "mib" => 20,
        "g" | "gb" | "gib" => 30,
        _ => return None,
    };
    number.parse::<u64>().ok()?.checked_mul(1 << shift)
}

/// NCCL reads one digit, or else names with `|` between them, of which it skips those that it does not know.
fn has_zero_policy(text: &str) -> Option<bool> {
    if let Some(digit) = text.chars().next()?.to_digit(10) {
        return (digit <= 2).then_some(digit == 2);
    }
    let has = |name: &str| text.split('|').any(|word| word.trim().eq_ignore_ascii_case(name));
    ["DEFAULT", "EFFICIENCY", "ZERO"].into_iter().any(has).then(|| has("ZERO"))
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
    fn gpu_direct_levels_are_read_as_typed() {
        use Distance::{Local, NumaLink, OneSwitch, Processor, Switches};

        let levels = ["0", "loc", "PIX", "0x2", "Phb", "SYS", "5", "-2"].map(Distance::parse);
        assert_eq!(levels, [Local, Local, OneSwitch, Switches, Processor, NumaLink, NumaLink, NumaLink].map(Some));
        assert_eq!(Distance::parse("off"), None);
    }

    #[test]
    fn cta_policies_are_read_as_typed() {
        assert_eq!(["2", "zero", "EFFICIENCY | Zero", "fast|ZERO"].map(has_zero_policy), [Some(true); 4]);
        assert_eq!(["0", "1", "default", "Efficiency"].map(has_zero_policy), [Some(false); 4]);
        assert_eq!(["3", "none"].map(has_zero_policy), [None; 2]);
    }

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
