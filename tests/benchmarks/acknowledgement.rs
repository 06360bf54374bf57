//! How fast `serve --no-workers` acknowledges deliveries, against what the same disk can commit.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{env, thread};

use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{Connection, SqliteConnection};

use crate::scenarios::binary;
use crate::sim::github::{Event, GitHub};

pub const NAME: &str = "webhook-acknowledgement";

const CONNECTIONS: usize = 16;
/// About the size of a real `pull_request` payload.
const BODY_BYTES: usize = 24 * 1024;
const SHARE_OF_LIMIT: f64 = 0.75;
const P99: Duration = Duration::from_millis(50);
const IDLE_MIB: f64 = 25.0;

/// Prints its own table, and says whether the targets were met. `BENCH_SECONDS` times each phase.
pub fn report() -> bool {
    let phase = Duration::from_secs(env::var("BENCH_SECONDS").map_or(5, |it| it.parse().unwrap()));
    // Not the system's temporary folder, which may be in memory.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let github = GitHub::start();
    let pull = github.repo("acme/shop", &[("a.md", "a\n")]).pull("writer", "b", &[("b.md", "b\n")]);
    let mut event = pull.opened();
    event.payload["padding"] = "x".repeat(BODY_BYTES - event.body().len()).into();
    let body = event.body();

    let idle_mib = {
        let idle = Server::start(&github, &folder.path().join("idle"), &[]);
        thread::sleep(phase);
        idle.resident_mib()
    };
    let small_rows = single_commits(&folder.path().join("small.db"), "x", phase);
    let rows = single_commits(&folder.path().join("rows.db"), &body, phase);
    let data = folder.path().join("data");
    let server = Server::start(&github, &data, &["--no-workers"]);
    let (generator, _) = load(&server.address, &body, "x-unsigned: yes", "401", phase);
    let signature = format!("x-hub-signature-256: {}", Event::sign(body.as_bytes()));
    let (rate, mut waits) = load(&server.address, &body, &signature, "202", phase);
    let loaded_mib = server.resident_mib();
    drop(server);
    assert_eq!(stored(&data.join("atlasbot.db")), waits.len(), "after SIGKILL");

    waits.sort_unstable();
    let (p99, share) = (waits[waits.len() * 99 / 100], rate / rows.min(generator));
    println!(
        "\n| {NAME}, {CONNECTIONS} connections, {} KiB each | Measured | Target |",
        BODY_BYTES / 1024
    );
    println!("|---|---|---|");
    println!("| Single durable rows of one byte | {small_rows:.0}/s | |");
    println!("| Single durable rows of the same size | {rows:.0}/s | |");
    println!("| The load generator, when refused unread | {generator:.0}/s | |");
    println!("| Stored acknowledgements | {rate:.0}/s | |");
    println!("| As a share of the lower of the two above | {share:.2} | {SHARE_OF_LIMIT} |");
    println!("| p99 | {p99:.1?} | {P99:?} |");
    println!("| Resident after the load | {loaded_mib:.1} MiB | |");
    println!("| Resident when idle, with workers | {idle_mib:.1} MiB | {IDLE_MIB} MiB |");
    share >= SHARE_OF_LIMIT && p99 < P99 && idle_mib < IDLE_MIB
}

struct Server {
    child: Child,
    address: String,
}

impl Server {
    fn start(github: &GitHub, data: &Path, options: &[&str]) -> Self {
        let log = data.with_extension("log");
        let mut command = Command::new(binary());
        command.args(["serve", "--listen", "127.0.0.1:0"]).args(options);
        command.env_clear().envs(github.app_env()).env("ATLASBOT_DATA_DIR", data);
        command.envs(env::var_os("PATH").map(|path| ("PATH", path)));
        let child = command.stderr(File::create(&log).unwrap()).spawn().unwrap();
        let mut server = Self { child, address: String::new() };
        while server.address.is_empty() {
            thread::sleep(Duration::from_millis(20));
            let said = fs::read_to_string(&log).unwrap();
            assert_eq!(server.child.try_wait().unwrap(), None, "{said}");
            let address = said.lines().find_map(|line| line.split_once("listening on http://"));
            server.address = address.map_or("", |(_, address)| address).to_owned();
        }
        server
    }

    fn resident_mib(&self) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
        kib.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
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
