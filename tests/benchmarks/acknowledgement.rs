//! How fast `serve --no-workers` acknowledges deliveries, against what the same disk can commit.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{Connection, SqliteConnection};

use crate::meter::{is_verbose, own_cpu};
use crate::server::Server;
use crate::sim::github::{Event, GitHub};
use crate::table::{Table, mib, percent};

const CONNECTIONS: usize = 16;
/// About the size of a real `pull_request` payload.
const BODY_BYTES: usize = 24 * 1024;
/// The single commits that the simulated disk makes in a second.
const FAST_DISK: f64 = 3000.0;

/// `BENCH_SECONDS` times each phase.
pub fn table() -> Table {
    let phase = Duration::from_secs(env::var("BENCH_SECONDS").map_or(5, |it| it.parse().unwrap()));
    // Not the system's temporary folder, which may be in memory.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let github = GitHub::start();
    let pull = github.repo("acme/shop", &[("a.md", "a\n")]).pull("writer", "b", &[("b.md", "b\n")]);
    let mut event = pull.opened();
    event.payload["padding"] = "x".repeat(BODY_BYTES - event.body().len()).into();
    let body = event.body();

    let idle_mib = {
        let idle = Server::start(&github, &folder.path().join("idle"), &[], &[]);
        thread::sleep(phase);
        idle.resident_mib()
    };
    let small_rows = single_commits(&folder.path().join("small.db"), "x", phase);
    let rows = single_commits(&folder.path().join("rows.db"), &body, phase);
    let data = folder.path().join("data");
    let server = Server::start(&github, &data, &["--no-workers"], &[]);
    let (generator, _) = load(&server.address, &body, "x-unsigned: yes", "401", phase);
    let signature = format!("x-hub-signature-256: {}", Event::sign(body.as_bytes()));
    let (rate, mut waits) = load(&server.address, &body, &signature, "202", phase);
    let loaded_mib = server.resident_mib();
    drop(server);
    assert_eq!(stored(&data.join("atlasbot.db")), waits.len(), "after SIGKILL");

    waits.sort_unstable();
    let (p99, share) = (waits[waits.len() * 99 / 100], rate / rows.min(generator));
    let head = format!("Webhooks of {} KiB on {CONNECTIONS} connections", BODY_BYTES / 1024);
    let mut table = Table::new(&[&head, "Measured"]);
    let each_second = |rate: f64| [format!("{rate:.0}/s")];
    table.show("Single durable rows of one byte", &each_second(small_rows));
    table.show("Single durable rows of the same size", &each_second(rows));
    table.show("The load generator, when refused unread", &each_second(generator));
    table.show("Stored acknowledgements", &each_second(rate));
    let label = "As a share of the lower of the two above";
    table.judge(label, &[percent(share)], "At least 75%", share >= 0.75);
    table.judge("p99", &[format!("{p99:.1?}")], "50ms", p99 < Duration::from_millis(50));
    let rate = on_fast_disk(&github, &body, &signature, phase);
    let share = rate / FAST_DISK.min(generator);
    table.show("Stored acknowledgements, on a disk of 3,000 commits a second", &each_second(rate));
    table.judge("As a share of those commits", &[percent(share)], "At least 75%", share >= 0.75);
    table.show("Resident after the load", &[mib(loaded_mib)]);
    table.judge("Resident when idle, with workers", &[mib(idle_mib)], "25 MiB", idle_mib < 25.0);
    table
}

/// Acknowledgements per second with the data in memory, where each sync sleeps for as long as
/// brings single commits down to [`FAST_DISK`].
fn on_fast_disk(github: &GitHub, body: &str, signature: &str, phase: Duration) -> f64 {
    let library = concat!(env!("CARGO_TARGET_TMPDIR"), "/fast_disk.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/benchmarks/fast_disk.c");
    let built = Command::new("cc").args(["-shared", "-fPIC", "-o", library, source]).status();
    assert!(built.unwrap().success(), "cannot compile {source}");

    let folder = tempfile::tempdir_in("/dev/shm").unwrap();
    let unhindered = single_commits(&folder.path().join("rows.db"), body, phase / 10);
    let sync = Duration::from_secs_f64((1.0 / FAST_DISK - 1.0 / unhindered).max(0.0));
    let env =
        [("LD_PRELOAD", library.to_owned()), ("SYNC_NANOSECONDS", sync.as_nanos().to_string())];
    let data = folder.path().join("data");
    let server = Server::start(github, &data, &["--no-workers"], &env);
    let mapped = fs::read_to_string(format!("/proc/{}/maps", server.child.id())).unwrap();
    assert!(mapped.contains("fast_disk.so"), "the binary must be linked dynamically");
    let start_up = own_cpu(&server.child);
    let (rate, waits) = load(&server.address, body, signature, "202", phase);
    let cpu = (own_cpu(&server.child) - start_up) / waits.len() as f64;
    if is_verbose() {
        eprintln!("{sync:?} for each sync, {:.0} µs of CPU for each delivery", cpu * 1e6);
    }
    drop(server);
    assert_eq!(stored(&data.join("atlasbot.db")), waits.len(), "after SIGKILL");
    rate
}

/// Returns the requests per second, and how long each took. Every answer must have `status`.
fn load(
    address: &str,
    body: &str,
    header: &str,
    status: &str,
    phase: Duration,
) -> (f64, Vec<Duration>) {
    let began = Instant::now();
    let send = |connection: usize| {
        let mut stream = BufReader::new(TcpStream::connect(address).unwrap());
        stream.get_ref().set_nodelay(true).unwrap();
        let mut waits = Vec::new();
        while began.elapsed() < phase {
            let request = format!(
                "POST /webhook HTTP/1.1\r\nhost: bench\r\nx-github-event: pull_request\r\n\
                 x-github-delivery: {:032x}\r\n{header}\r\ncontent-length: {}\r\n\r\n{body}",
                fastrand::u128(..),
                body.len(),
            );
            let sent = Instant::now();
            stream.get_mut().write_all(request.as_bytes()).unwrap();
            assert_eq!(read_answer(&mut stream), status, "on connection {connection}");
            waits.push(sent.elapsed());
        }
        waits
    };
    let waits: Vec<Duration> = thread::scope(|scope| {
        let senders: Vec<_> =
            (0..CONNECTIONS).map(|index| scope.spawn(move || send(index))).collect();
        senders.into_iter().flat_map(|sender| sender.join().unwrap()).collect()
    });
    (waits.len() as f64 / began.elapsed().as_secs_f64(), waits)
}

/// Returns its status.
fn read_answer(stream: &mut BufReader<TcpStream>) -> String {
    let head: Vec<String> =
        stream.lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    stream.read_exact(&mut vec![0; length.parse().unwrap()]).unwrap();
    head[0].split(' ').nth(1).unwrap().to_owned()
}

/// Rows per second, each in a transaction of its own, as durable as the server's.
fn single_commits(file: &Path, row: &str, phase: Duration) -> f64 {
    with_database(file, async |database| {
        sqlx::query("CREATE TABLE rows (body TEXT)").execute(&mut *database).await?;
        let (began, mut count) = (Instant::now(), 0.0);
        while began.elapsed() < phase {
            sqlx::query("INSERT INTO rows VALUES ($1)").bind(row).execute(&mut *database).await?;
            count += 1.0;
        }
        Ok(count / began.elapsed().as_secs_f64())
    })
}

fn stored(file: &Path) -> usize {
    let count = sqlx::query_scalar::<_, u32>("SELECT COUNT(*) FROM payloads");
    with_database(file, async |database| count.fetch_one(database).await) as usize
}

fn with_database<T>(
    file: &Path,
    work: impl AsyncFnOnce(&mut SqliteConnection) -> sqlx::Result<T>,
) -> T {
    let options = SqliteConnectOptions::new()
        .filename(file)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime
        .block_on(async { work(&mut SqliteConnection::connect_with(&options).await?).await })
        .unwrap()
}
