//! Runs a command and reads what it cost from `/proc`.
//!
//! `wait4` would not do: its figures include the tests that the process ran, and its peak memory
//! starts from that of the parent, which holds the simulators.

use std::{
    fs::{self, File},
    io::{Read, Seek},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use rustix::{
    param::clock_ticks_per_second,
    process::{Pid, WaitId, WaitIdOptions, waitid},
};

#[derive(Clone, Copy)]
pub struct Cost {
    /// User and system time of the process itself, to the kernel's tick.
    pub cpu_seconds: f64,
    /// The same for the commands that it ran and waited for.
    pub children_cpu_seconds: f64,
    pub wall_seconds: f64,
    /// The kernel's high-water mark of resident memory, as last read before the process ended.
    pub peak_mib: f64,
}

/// The cost of `command`, which must succeed, and what it printed.
pub fn measure(command: &mut Command) -> (Cost, String) {
    let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
    command.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
    let started = Instant::now();
    let mut child = command.spawn().unwrap();
    let pid = Pid::from_child(&child);

    // NOWAIT leaves the ended process in `/proc`, with its final CPU times.
    let ended = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let mut peak_kib = 0.0;
    while waitid(WaitId::Pid(pid), ended).unwrap().is_none() {
        peak_kib = high_water_kib(child.id()).unwrap_or(peak_kib);
        thread::sleep(Duration::from_millis(1));
    }
    let wall_seconds = started.elapsed().as_secs_f64();
    let [cpu_seconds, children_cpu_seconds] = cpu_seconds(child.id());

    let (status, stdout) = (child.wait().unwrap(), contents(stdout));
    assert!(status.success(), "{status}\n{}\n{stdout:.4000}", contents(stderr));
    (Cost { cpu_seconds, children_cpu_seconds, wall_seconds, peak_mib: peak_kib / 1024.0 }, stdout)
}

fn high_water_kib(pid: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    line.trim_end_matches("kB").trim().parse().ok()
}

fn cpu_seconds(pid: u32) -> [f64; 2] {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let after_name = stat.rsplit(')').next().unwrap().split_whitespace();
    // utime, stime, cutime and cstime are the 12th to 15th fields after the name.
    let ticks: Vec<f64> = after_name.skip(11).take(4).map(|field| field.parse().unwrap()).collect();
    [ticks[0] + ticks[1], ticks[2] + ticks[3]].map(|sum| sum / clock_ticks_per_second() as f64)
}

fn contents(mut file: File) -> String {
    let mut text = String::new();
    file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
    text
}
