//! Many clients at once, while the cluster changes.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};
use waitknot_e2e::releases::{GROUP, release};
use waitknot_e2e::{Cluster, has_programs, isolated, wait_until};

use super::fixture::{
    Chart, NAMES, Provider, creation, is_allowed_with, is_clean, is_denied, request, start_cluster,
};

const CLIENTS: usize = 32;
/// How many of the releases that come and go there are at a time.
const PASSING: usize = 20;
const PAUSE_BETWEEN_CHANGES: Duration = Duration::from_millis(50);
const PAUSE_BETWEEN_SAMPLES: Duration = Duration::from_millis(100);

#[test]
#[ignore = "it takes a minute of every core"]
fn a_minute_of_load_gives_no_wrong_verdict_no_error_and_flat_memory() -> Result<()> {
    if !has_programs(Cluster::PROGRAMS) || !has_programs(&["curl", "flux", "helm"]) {
        return Ok(());
    }
    isolated(|| {
        let (cluster, chart) = (start_cluster()?, Chart::render(&[NAMES])?);
        cluster.install_flux_crds()?;
        chart.grant(&cluster)?;
        let provider = Provider::start_in(&cluster, &chart, &[])?;
        let Figures { mut times, changes, flips, kib } =
            withstand(&cluster, &provider, Duration::from_secs(60))?;

        ensure!(kib.len() >= 4, "memory is read from /proc, which this system lacks");
        let quarters: Vec<u64> = kib
            .chunks_exact(kib.len() / 4)
            .map(|quarter| percentile(&mut quarter.to_vec(), 50))
            .collect();
        let [median, slow, slowest] =
            [50, 99, 100].map(|percent| percentile(&mut times, percent).as_millis());
        // The test runner shows a direct write.
        writeln!(
            std::io::stderr(),
            "{} reviews during {changes} changes, of which {flips} turned a verdict\n\
             reply: median {median} ms, 99th percentile {slow} ms, slowest {slowest} ms\n\
             resident KiB: median of each quarter {quarters:?}, most {}",
            times.len(),
            kib.iter().max().unwrap_or(&0),
        )?;
        // The first quarter fills pools and caches.
        ensure!(quarters[3] < quarters[1] + quarters[1] / 20, "memory grows: {quarters:?} KiB");
        ensure!(!provider.log().contains("warning"), "{}", provider.log());

        drop(provider);
        overload(&cluster, Duration::from_millis(u64::try_from(median.div_ceil(2))?))
    })
}

/// With a queue that is longer than the deadline, some reviews go unchecked. The others must still be judged.
fn overload(cluster: &Cluster, deadline: Duration) -> Result<()> {
    let flag = format!("--deadline-ms={}", deadline.as_millis());
    let provider = Provider::start(cluster.folder(), &cluster.kubeconfig("admin"), &[&flag])?;
    let (load, end) = (Load::new(cluster, &provider)?, Instant::now() + Duration::from_secs(10));
    let closing = release("asked-0", &["held-0"]);
    let client = |position: u32| -> Result<Vec<Value>> {
        // Clients in step would all give up together, and so empty the queue.
        thread::sleep(deadline * position / CLIENTS as u32);
        std::iter::from_fn(|| (Instant::now() < end).then(|| load.judge(&closing))).collect()
    };
    let verdicts = thread::scope(|scope| {
        let clients: Vec<_> =
            (0..CLIENTS as u32).map(|position| scope.spawn(move || client(position))).collect();
        clients.into_iter().map(|client| client.join().unwrap()).collect::<Result<Vec<_>>>()
    })?;
    let (denied, others): (Vec<Value>, _) = verdicts.concat().into_iter().partition(is_denied);
    writeln!(
        std::io::stderr(),
        "overloaded: {} judged, {} allowed unchecked",
        denied.len(),
        others.len()
    )?;
    let is_late = |verdict| {
        is_allowed_with(verdict, "ran out of time") || is_allowed_with(verdict, "did not confirm")
    };
    ensure!(others.iter().all(is_late), "{:?}", others.first());
    ensure!(
        denied.len() > others.len() / 4,
        "the provider spends its time on reviews that it cannot finish"
    );
    Ok(())
}

fn percentile<T: Copy + Ord>(samples: &mut [T], percent: usize) -> T {
    *samples.select_nth_unstable((samples.len() - 1) * percent / 100).1
}

pub struct Figures {
    /// For each review, from connecting to the end of the reply.
    times: Vec<Duration>,
    changes: usize,
    flips: usize,
    /// Samples of the provider's resident memory.
    kib: Vec<u64>,
}

/// Fails on a wrong verdict or on any error.
pub fn withstand(cluster: &Cluster, provider: &Provider, duration: Duration) -> Result<Figures> {
    let load = Load::new(cluster, provider)?;
    for client in 0..CLIENTS {
        load.apply(&held(client, 0))?;
    }
    load.apply(&release("free", &[]))?;
    provider.judge_until("the cache has them all", &release("probe", &["free"]), is_clean)?;

    let end = Instant::now() + duration;
    // At least twice, however busy the machine is.
    let rounds = move || (0..).take_while(move |&round| round < 2 || Instant::now() < end);
    let figures = thread::scope(|scope| {
        let load = &load;
        let ask = move |client| {
            scope.spawn(move || {
                rounds().map(|round| load.ask(client, round)).collect::<Result<Vec<_>>>()
            })
        };
        let clients: Vec<_> = (0..CLIENTS).map(ask).collect();
        let churn =
            scope.spawn(move || rounds().map(|round| load.churn(round)).sum::<Result<usize>>());
        let flips = scope.spawn(move || {
            rounds().map(|round| load.flip(round).map(|()| 1)).sum::<Result<usize>>()
        });
        let sample = |_| provider.resident_kib().inspect(|_| thread::sleep(PAUSE_BETWEEN_SAMPLES));
        let kib = rounds().map_while(sample).collect();
        let times = clients
            .into_iter()
            .map(|client| client.join().unwrap())
            .collect::<Result<Vec<_>>>()?
            .concat();
        let (changes, flips) = (churn.join().unwrap()?, flips.join().unwrap()?);
        anyhow::Ok(Figures { times, changes: changes + flips, flips, kib })
    });
    let metrics = provider.health("/metrics")?;
    let faults = [
        "refused_requests_total",
        r#""timeout""#,
        r#""unconfirmed""#,
        r#""trap""#,
        r#""unreadable""#,
    ];
    ensure!(!faults.iter().any(|fault| metrics.contains(fault)), "{metrics}");
    figures.with_context(|| provider.log())
}

/// A stored release that waits for the one which this client asks about.
fn held(client: usize, revision: usize) -> Value {
    let mut held = release(&format!("held-{client}"), &[&format!("asked-{client}")]);
    held["metadata"]["annotations"] = json!({"revision": revision.to_string()});
    held
}

struct Load {
    provider: Https,
    api_server: Https,
}

impl Load {
    fn new(cluster: &Cluster, provider: &Provider) -> Result<Self> {
        let kubeconfig: Value = serde_json::from_slice(&fs::read(cluster.kubeconfig("admin"))?)?;
        let token = kubeconfig["users"][0]["user"]["token"].as_str().context("no token")?;
        Ok(Self {
            provider: Https::new(&provider.url, &cluster.folder().join("trusted.crt"), "")?,
            api_server: Https::new(cluster.url(), &cluster.folder().join("server.crt"), token)?,
        })
    }

    /// Every other request closes a loop. A denial must name this client's releases, and not another's.
    fn ask(&self, client: usize, round: usize) -> Result<Duration> {
        let (asked, held) = (format!("asked-{client}"), format!("held-{client}"));
        let closes = (client + round).is_multiple_of(2);
        let started = Instant::now();
        let verdict = self.judge(&release(&asked, &[if closes { &held } else { "free" }]))?;
        let names = |name: &str| verdict["message"].to_string().contains(&format!("{name} "));
        let is_right = if closes {
            is_denied(&verdict) && names(&asked) && names(&held)
        } else {
            is_clean(&verdict)
        };
        ensure!(
            is_right,
            "{asked}, which closes {} loop, got {verdict}",
            if closes { "a" } else { "no" }
        );
        Ok(started.elapsed())
    }

    /// Changes that must turn no verdict, and how many.
    fn churn(&self, round: usize) -> Result<usize> {
        thread::sleep(PAUSE_BETWEEN_CHANGES);
        self.apply(&held(round % CLIENTS, round + 1))?;
        self.apply(&release(&format!("passing-{round}"), &["free"]))?;
        let Some(oldest) = round.checked_sub(PASSING) else { return Ok(2) };
        self.api_server
            .send("DELETE", &path(&format!("passing-{oldest}")), "application/json", "")
            .map(|_| 3)
    }

    /// Makes or repairs half of a loop. The verdict on the other half must follow, and then stay.
    fn flip(&self, round: usize) -> Result<()> {
        let closes = round.is_multiple_of(2);
        self.apply(&release("flipping", if closes { &["flipped"] } else { &[] }))?;
        let is_expected = if closes { is_denied } else { is_clean };
        let follows = || Ok(is_expected(&self.judge(&release("flipped", &["flipping"]))?));
        wait_until("the verdict follows the change", follows)?;
        follows()?.then_some(()).context("the verdict turned back")
    }

    fn judge(&self, release: &Value) -> Result<Value> {
        let key = creation(release).to_string();
        let mut reply =
            self.provider.send("POST", "/validate", "application/json", &request(&[&key]))?;
        let item = &mut reply["response"]["items"][0];
        ensure!(item["key"] == key, "the reply is to another request: {item}");
        Ok(item["value"].take())
    }

    fn apply(&self, release: &Value) -> Result<()> {
        let path =
            path(release["metadata"]["name"].as_str().context("no name")?) + "?fieldManager=load";
        self.api_server
            .send("PATCH", &path, "application/apply-patch+yaml", &release.to_string())
            .map(drop)
    }
}

fn path(name: &str) -> String {
    format!("/apis/{GROUP}/v2/namespaces/apps/helmreleases/{name}")
}

/// A connection to each request, as Gatekeeper makes. A process to each would load the machine and not the server.
pub(super) struct Https {
    address: String,
    config: Arc<ClientConfig>,
    token: String,
}

impl Https {
    pub fn new(url: &str, authority: &Path, token: &str) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_file(authority)?)?;
        #[allow(
            deprecated,
            reason = "a test on loopback needs no post-quantum keys, and ring builds quickly"
        )]
        let builder =
            ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let mut config = builder
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        config.resumption = rustls::client::Resumption::disabled();
        let address = url.split('/').nth(2).context("no host")?.to_owned();
        Ok(Self { address, config: config.into(), token: token.to_owned() })
    }

    pub fn connect(&self) -> Result<StreamOwned<ClientConnection, TcpStream>> {
        let socket = TcpStream::connect(&self.address)?;
        socket.set_nodelay(true)?;
        Ok(StreamOwned::new(
            ClientConnection::new(self.config.clone(), "localhost".try_into()?)?,
            socket,
        ))
    }

    /// In HTTP/1.0, so that the reply is not chunked.
    pub fn send(&self, method: &str, path: &str, content_type: &str, body: &str) -> Result<Value> {
        let mut stream = self.connect()?;
        let headers = format!(
            "Authorization: Bearer {}\r\nContent-Type: {content_type}\r\nContent-Length: {}",
            self.token,
            body.len()
        );
        stream.write_all(format!("{method} {path} HTTP/1.0\r\n{headers}\r\n\r\n").as_bytes())?;
        stream.write_all(body.as_bytes())?;
        let mut reply = String::new();
        stream.read_to_string(&mut reply)?;
        let (head, body) = reply.split_once("\r\n\r\n").context("no reply")?;
        ensure!(
            head.split(' ').nth(1).is_some_and(|status| status.starts_with('2')),
            "{method} {path}: {reply}"
        );
        Ok(serde_json::from_str(body)?)
    }
}
