//! Choosing the transport, together with the other ranks, and telling what this host has.

use std::sync::Arc;
use std::time::Duration;

use super::staging::{Gpu, Vendor};
use super::{Config, Memory, Op, Place, Region, RegionId, Transport, libfabric, plugin, tcp, verbs};
use crate::base::error::{Context, Error, Result};
use crate::base::settings::{self, Net, Settings, nccl};
use crate::bootstrap::{Mesh, Probe};

/// How long a network that nobody asked for has to carry its first bytes before TCP takes its place.
const PROBE_LIMIT: Duration = Duration::from_secs(15);
const PROBE_REGION: RegionId = RegionId::MAX;

/// Gives every rank each rank's result.
type AllGather<'a> = &'a dyn Fn(Result<Vec<u8>>) -> Result<Vec<Result<Vec<u8>>>>;

/// Opens the transport that the settings name, or else the best that works on all ranks, and introduces the ranks to
/// each other. All of them call it, within a [`Mesh::collective`].
pub(crate) fn connect(mesh: &Mesh, settings: &Settings, gpu: Option<Arc<dyn Gpu>>) -> Result<Box<dyn Transport>> {
    let config = Config {
        rank: mesh.rank(),
        ranks: mesh.size(),
        settings: settings.clone(),
        secret: mesh.secret().clone(),
        routes: (0..mesh.size()).map(|peer| mesh.route(peer)).collect(),
        gpu,
    };
    let wanted = preferred(settings, config.vendor(), config.is_on_one_host());
    let transport = negotiate(&config, wanted, open, &|mine| mesh.all_gather("network", &mine))?;
    log!(INFO, "rank {} reaches its peers by {}", config.rank, transport.describe());
    Ok(transport)
}

/// The network of that name. As with NCCL, a plug-in comes before what is built in.
pub(crate) fn named(settings: &Settings, name: &str) -> Option<Net> {
    plugin::named(settings, None, name).map(|name| Net::Plugin(Some(name))).or_else(|| Net::named(name))
}

/// What a rank would like to use.
#[derive(Clone, Copy)]
struct Wanted {
    /// Whether to try the plug-ins before `net`.
    plugin_first: bool,
    net: Net,
}

fn preferred(settings: &Settings, vendor: Option<Vendor>, is_on_one_host: bool) -> Wanted {
    let by_name = settings.plugin_name().and_then(|name| plugin::named(settings, vendor, name));
    if let Some(net) = by_name.map(|name| Net::Plugin(Some(name))).or(settings.net) {
        return Wanted { plugin_first: false, net };
    }
    let plugin_first = (!is_on_one_host || settings.net_plugin.is_some()) && plugin::is_wanted(settings, vendor);
    Wanted { plugin_first, net: if is_on_one_host { Net::Tcp } else { built_in(settings) } }
}

/// The best of our own transports between hosts.
fn built_in(settings: &Settings) -> Net {
    if libfabric::provider_for_hardware().is_some() {
        return Net::Libfabric;
    }
    if settings.ib_disable {
        return Net::Tcp;
    }
    match verbs::port::usable_ports(settings.ib_hca.as_deref()) {
        Ok(ports) if ports.iter().any(|port| !port.is_software) => Net::Verbs,
        Err(error) if settings.ib_hca.is_some() => {
            log!(WARN, "NCCL_IB_HCA is set, but TCP will be used: {error}");
            Net::Tcp
        }
        _ => Net::Tcp,
    }
}

/// The name of the transport that this host would use between hosts.
pub(crate) fn likely(settings: &Settings) -> &'static str {
    let Wanted { plugin_first, net } = preferred(settings, None, false);
    name(if plugin_first && plugin::survey(settings).is_ok() { Net::Plugin(None) } else { net })
}

/// For each transport, what it would run on, or why it is off and how to turn it on. Nothing is sent.
pub(crate) fn survey() -> Vec<(&'static str, Result<String>)> {
    let tcp = tcp::stream_count(1).map(|streams| format!("built in; streams for each peer: up to {streams}"));
    let ports = verbs::port::usable_ports(nccl::text("NCCL_IB_HCA").as_deref());
    let verbs = ports.map(|ports| ports.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "));
    let libfabric = libfabric::providers().map(|names| format!("providers {}", names.join(", ")));
    let plugin = Settings::from_env().and_then(|settings| plugin::survey(&settings));
    let names = [Net::Tcp, Net::Verbs, Net::Libfabric, Net::Plugin(None)].map(name);
    names.into_iter().zip([tcp, verbs, libfabric, plugin]).collect()
}

/// As `SYMLANE_NET` spells it.
fn name(net: Net) -> &'static str {
    match net {
        Net::Tcp => "tcp",
        Net::Verbs => "verbs",
        Net::Libfabric => "libfabric",
        Net::Plugin(_) => "plugin",
    }
}

fn open(config: &Config, net: Net) -> Result<Box<dyn Transport>> {
    match net {
        Net::Tcp => tcp::open(config, tcp::stream_count(config.ranks_here())?),
        Net::Verbs => verbs::open(config),
        Net::Plugin(name) => plugin::open(config, name.or(config.settings.plugin_name())),
        Net::Libfabric if settings::text("FI_PROVIDER")?.is_some() => libfabric::open(config, None),
        Net::Libfabric => {
            // libfabric reads the environment by itself, but not NCCL's files.
            libfabric::open(config, nccl::text("FI_PROVIDER").as_deref().or(libfabric::provider_for_hardware()))
        }
    }
}

fn negotiate(
    config: &Config,
    Wanted { plugin_first, net: wanted }: Wanted,
    open: impl Fn(&Config, Net) -> Result<Box<dyn Transport>>,
    all_gather: AllGather<'_>,
) -> Result<Box<dyn Transport>> {
    // Every rank's bytes, or the first rank's failure. The outer error is that of the gathering itself.
    let share = |mine| -> Result<Result<Vec<Vec<u8>>>> {
        let results = all_gather(mine)?.into_iter().enumerate();
        Ok(results.map(|(rank, result)| result.with_context(|| format!("on rank {rank}"))).collect())
    };
    let attempt = |net, with_probe: bool| -> Result<Result<Box<dyn Transport>>> {
        let opened = open(config, net);
        let addresses = share(opened.as_ref().map(|transport| transport.address()).map_err(Error::clone))?;
        // The probe's word is declared first, so that it outlives the transport on every path.
        let word = Box::new(std::sync::atomic::AtomicU64::new(0));
        let (addresses, mut transport) = match addresses.and_then(|addresses| Ok((addresses, opened?))) {
            Ok(both) => both,
            Err(why) => return Ok(Err(why)),
        };
        let introduced = transport.introduce(&addresses);
        if !with_probe {
            return Ok(introduced.map(|()| transport));
        }
        let region = Region { address: word.as_ptr() as usize, len: 8, memory: Memory::Host, is_strict: true };
        // SAFETY: the word outlives the transport unless the region has been released.
        let keys = share(introduced.and_then(|()| unsafe { transport.register(PROBE_REGION, region) }))?;
        let has_arrived = || word.load(std::sync::atomic::Ordering::Acquire) != 0;
        let tried = keys.and_then(|keys| probe_ring(config, &mut *transport, &keys, has_arrived));
        let verdict = share(tried.map(|()| Vec::new()))?;
        Ok(verdict.and_then(|_| transport.release(PROBE_REGION)).map(|()| transport))
    };

    let wanted_by =
        share(Ok([&[config.settings.net.is_some().into(), plugin_first.into()], name(wanted).as_bytes()].concat()))??;
    let dissenter = wanted_by.iter().position(|choice| choice[2..] != wanted_by[0][2..]);
    let [is_demanded, is_plugin_wanted] = [0, 1].map(|flag| wanted_by.iter().any(|choice| choice[flag] == 1));
    if let Some(other) = dissenter.filter(|_| is_demanded) {
        return Err(Error::invalid_usage(format!(
            "ranks 0 and {other} disagree on SYMLANE_NET or NCCL_NET; set it alike on all ranks"
        )));
    }
    if is_demanded {
        let setting = match &config.settings.nccl_net {
            Some(value) => format!("NCCL_NET={value}"),
            None => format!("SYMLANE_NET={}", name(wanted)),
        };
        return attempt(wanted, false)?.with_context(|| format!("{setting} cannot be used"));
    }
    if is_plugin_wanted {
        match attempt(Net::Plugin(None), true)? {
            Ok(transport) => return Ok(transport),
            Err(_) if config.rank != 0 => {}
            Err(why) if config.settings.net_plugin.is_some() => log!(WARN, "NCCL_NET_PLUGIN is passed over: {why}"),
            // Images come with plug-ins for networks that most of their hosts lack.
            Err(why) => log!(INFO, "the default plug-in is passed over: {why}"),
        }
    }
    let better = match (dissenter.is_none(), wanted) {
        (true, Net::Tcp) => return attempt(Net::Tcp, false)?,
        (true, _) => attempt(wanted, true)?.with_context(|| format!("{} does not work", name(wanted))),
        (false, _) => Err(Error::system("the hosts do not all have the same kind of RDMA network")),
    };
    match better {
        // A setting that makes no sense is refused, not worked around.
        Err(why) if why.kind() != crate::base::error::ErrorKind::InvalidArgument => {
            if config.rank == 0 {
                log!(WARN, "using TCP, which is slower: {why}");
            }
            attempt(Net::Tcp, false)?
        }
        outcome => outcome,
    }
}

/// Signals the next rank and waits for the previous one. A NIC can be up and yet lead nowhere.
fn probe_ring(
    config: &Config,
    transport: &mut dyn Transport,
    keys: &[Vec<u8>],
    has_arrived: impl Fn() -> bool,
) -> Result<()> {
    let next = (config.rank + 1) % config.ranks;
    transport.publish(PROBE_REGION, keys)?;
    transport.post(next, &[Op::Add { to: Place { region: PROBE_REGION, offset: 0 }, value: 1 }])?;
    let probe = Probe { rank: config.rank, path: transport.describe(), remedy: "Check the NIC and its cabling" };
    // One more round after the last lets a provider acknowledge what has arrived.
    let mut quiet_rounds = 0;
    probe.await_answer(next, Some(PROBE_LIMIT), || {
        transport.progress(&mut Vec::new())?;
        quiet_rounds += usize::from(has_arrived() && transport.is_idle());
        Ok(quiet_rounds == 2)
    })
}

#[cfg(test)]
mod tests {
    use std::sync::{Barrier, Mutex};

    use super::*;
    use crate::bootstrap::Secret;
    use crate::net::testing::config;

    /// What each of three ranks ends up with. TCP with two streams plays the better network.
    fn outcomes(wanted_by: [Net; 3], demanded: bool, better: fn(&Config) -> Result<Box<dyn Transport>>) -> Vec<String> {
        let (secret, barrier, slots) =
            (Secret::random().unwrap(), Barrier::new(3), Mutex::new(vec![Ok(Vec::new()); 3]));
        let run = |rank: usize| {
            let all_gather = |mine| {
                slots.lock().unwrap()[rank] = mine;
                barrier.wait();
                let all = slots.lock().unwrap().clone();
                barrier.wait();
                Ok(all)
            };
            let mut config = config(rank, 3, &secret);
            config.settings.net = demanded.then_some(wanted_by[rank]);
            let open = |config: &Config, net| if net == Net::Tcp { tcp::open(config, 1) } else { better(config) };
            let wanted = match wanted_by[rank] {
                Net::Plugin(_) => Wanted { plugin_first: true, net: Net::Tcp },
                net => Wanted { plugin_first: false, net },
            };
            let outcome = negotiate(&config, wanted, open, &all_gather);
            outcome.map_or_else(|error| error.to_string(), |transport| transport.describe())
        };
        std::thread::scope(|scope| {
            [0, 1, 2].map(|rank| scope.spawn(move || run(rank))).map(|rank| rank.join().unwrap())
        })
        .into()
    }

    const BETTER: [&str; 3] = ["tcp on 127.0.0.1 (2 streams)"; 3];
    const FALLBACK: [&str; 3] = ["tcp on 127.0.0.1 (1 stream)"; 3];

    fn missing_on_rank_1(config: &Config) -> Result<Box<dyn Transport>> {
        if config.rank == 1 { Err(Error::system("no port is usable")) } else { tcp::open(config, 2) }
    }

    #[test]
    fn the_better_network_is_taken_only_if_it_works_for_all() {
        let leads_nowhere = |config: &Config| tcp::open(&Config { secret: Secret::random()?, ..config.clone() }, 2);
        assert_eq!(outcomes([Net::Verbs; 3], false, |config| tcp::open(config, 2)), BETTER);
        assert_eq!(outcomes([Net::Verbs, Net::Tcp, Net::Verbs], false, |config| tcp::open(config, 2)), FALLBACK);
        assert_eq!(outcomes([Net::Verbs; 3], false, missing_on_rank_1), FALLBACK);
        assert_eq!(outcomes([Net::Verbs; 3], false, leads_nowhere), FALLBACK);
    }

    #[test]
    fn a_plug_in_is_taken_only_if_it_works_for_all() {
        assert_eq!(outcomes([Net::Plugin(None); 3], false, |config| tcp::open(config, 2)), BETTER);
        assert_eq!(outcomes([Net::Plugin(None), Net::Tcp, Net::Plugin(None)], false, missing_on_rank_1), FALLBACK);
    }

    #[test]
    fn a_network_that_was_asked_for_is_never_replaced() {
        let refusal = "SYMLANE_NET=verbs cannot be used: on rank 1: no port is usable";
        assert_eq!(outcomes([Net::Verbs; 3], true, missing_on_rank_1), [refusal; 3]);
        let disagreement = "ranks 0 and 2 disagree on SYMLANE_NET or NCCL_NET; set it alike on all ranks";
        assert_eq!(outcomes([Net::Tcp, Net::Tcp, Net::Verbs], true, missing_on_rank_1), [disagreement; 3]);
    }
}
