//! A process outside the job that ends the job and removes its private folders if we die first.

use std::{
    io,
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command, Stdio},
};

use super::process_tracker::Tag;
use crate::sandbox::launch::SHELL;

/// The watchdog process, which waits until this value is dropped.
pub struct Watchdog(Child);

impl Watchdog {
    pub fn start(tag: Tag, scratch: &Path) -> io::Result<Self> {
        Command::new(SHELL)
            .args(["-c", include_str!("watchdog.sh"), "atlasbot-watchdog", &tag.to_string()])
            .arg(scratch)
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // A signal to our whole group must not take the watchdog with us.
            .process_group(0)
            .spawn()
            .map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
