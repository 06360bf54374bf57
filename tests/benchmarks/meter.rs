//! Runs a command and reads what it cost.

use std::{
    env,
    fs::{self, File},
    io::{Read, Seek},
    mem,
    os::unix::process::ExitStatusExt,
    process::{Child, Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

#[derive(Clone, Copy)]
pub struct Cost {
    /// User and system time of the process itself, in seconds.
    pub own_cpu: f64,
    /// The same, with that of the commands that it ran and waited for.
    pub cpu: f64,
    pub wall: f64,
    /// The kernel's high-water mark of its resident memory, as last read before it ended. `wait4`
    /// would not do: its mark starts from that of the parent, which holds the simulators.
    pub peak_mib: f64,
}

/// The cost of `command`, which must succeed, and what it printed.
pub fn measure(command: &mut Command) -> (Cost, String) {
    let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
    command.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
    let started = Instant::now();
    let child = command.stdin(Stdio::null()).spawn().unwrap();

    // NOWAIT leaves the ended process in place, with its clock.
    let ended = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let mut peak_mib = 0.0;
    while waitid(WaitId::Pid(Pid::from_child(&child)), ended).unwrap().is_none() {
        peak_mib = memory_mib(&child, "VmHWM:").unwrap_or(peak_mib);
        thread::sleep(Duration::from_millis(1));
    }
    let (wall, own_cpu) = (started.elapsed().as_secs_f64(), own_cpu(&child));
    let (status, cpu) = reap(child);

    let (stdout, stderr) = (contents(stdout), contents(stderr));
    assert!(status.success(), "{status}\n{stderr}\n{stdout:.4000}");
    if is_verbose() {
        eprintln!("{}\n{stderr}", command.get_program().display());
    }
    (Cost { own_cpu, cpu, wall, peak_mib }, stdout)
}

pub fn is_verbose() -> bool {
    env::var_os("BENCH_VERBOSE").is_some()
}

/// A field of `/proc/PID/status`, which an ended process no longer has.
pub fn memory_mib(child: &Child, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(line.trim_end_matches("kB").trim().parse::<f64>().ok()? / 1024.0)
}

#[expect(unsafe_code, reason = "/proc counts in ticks of 10 ms")]
pub fn own_cpu(child: &Child) -> f64 {
    let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: each call writes only to the local that it is given.
    unsafe {
        assert_eq!(libc::clock_getcpuclockid(child.id().cast_signed(), &mut clock), 0);
        assert_eq!(libc::clock_gettime(clock, &mut time), 0);
    }
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

/// How it ended, and its CPU time with its children's.
#[expect(unsafe_code, reason = "/proc counts in ticks of 10 ms")]
fn reap(child: Child) -> (ExitStatus, f64) {
    let (pid, mut status) = (child.id().cast_signed(), 0);
    // SAFETY: `rusage` is plain numbers, and the call writes only to the locals that it is given.
    let usage = unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        assert_eq!(libc::wait4(pid, &mut status, 0, &mut usage), pid);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    (ExitStatus::from_raw(status), seconds(usage.ru_utime) + seconds(usage.ru_stime))
}

fn contents(mut file: File) -> String {
    let mut text = String::new();
    file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
    text
}
