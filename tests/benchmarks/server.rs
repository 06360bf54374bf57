//! A running `atlasbot serve`, which is killed when dropped.

use std::{
    fs::{self, File},
    path::Path,
    process::Child,
    thread,
    time::Duration,
};

use crate::{binary, isolated, meter::memory_mib, sim::github::GitHub};

pub struct Server {
    pub child: Child,
    /// `HOST:PORT`.
    pub address: String,
}

impl Server {
    pub fn start(github: &GitHub, data: &Path, options: &[&str], env: &[(&str, String)]) -> Self {
        let log = data.with_extension("log");
        let mut command = isolated(binary());
        command.args(["serve", "--listen", "127.0.0.1:0"]).args(options);
        command.envs(github.app_env()).envs(env.to_vec()).env("ATLASBOT_DATA_DIR", data);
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

    pub fn resident_mib(&self) -> f64 {
        memory_mib(&self.child, "VmRSS:").unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
