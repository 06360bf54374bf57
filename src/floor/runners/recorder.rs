//! The folder through which recorders reach a run and its results come back.

use std::{
    fs::{self, File, Permissions},
    io::{self, BufRead, BufReader, Read},
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use super::{FAMILIES, journal, tally::Tally};
use crate::{floor::project::Environment, sandbox::Job};

/// The most that is read of one file which the tests could have written.
const FILE_LIMIT: u64 = 256 << 20;
/// The most that is read of one line, and of a file that is read whole.
const LINE_LIMIT: u64 = 1 << 20;
const TEXT_LIMIT: u64 = 8 << 20;

/// A file that a run finds in the hooks folder.
pub(super) enum Hook {
    File {
        path: &'static str,
        text: &'static str,
    },
    /// A script that goes on `PATH` in front of each of these programs, where it exists.
    StandIn {
        programs: &'static [&'static str],
        script: &'static str,
    },
    /// A script that goes on `PATH` under a name of its own.
    Program {
        name: &'static str,
        script: &'static str,
    },
}

pub(super) struct Recorder {
    folder: TempDir,
}

impl Recorder {
    pub fn install(environment: &Environment) -> io::Result<Self> {
        let recorder = Self { folder: TempDir::with_prefix_in("run-", environment.scratch())? };
        fs::create_dir(recorder.results())?;
        recorder.write("common.sh", include_str!("hooks/shell/common.sh"))?;
        for hook in FAMILIES.iter().flat_map(|family| family.hooks()) {
            match hook {
                Hook::File { path, text } => recorder.write(path, text)?,
                Hook::Program { name, script } => recorder.write(&format!("bin/{name}"), script)?,
                Hook::StandIn { programs, script } => {
                    for name in programs.iter().filter(|name| environment.has_program(name)) {
                        recorder.write(&format!("bin/{name}"), script)?;
                    }
                }
            }
        }
        Ok(recorder)
    }

    pub fn attach(&self, job: Job, environment: &Environment) -> Job {
        let hooks = self.hooks();
        let mut python_path = hooks.join("python").into_os_string();
        if !environment.import_path().is_empty() {
            python_path.push(":");
            python_path.push(environment.import_path());
        }
        let job = job
            .readable(&hooks)
            .writable(self.results())
            .prepend_path(hooks.join("bin"))
            .env("ATLASBOT_RESULTS", self.results())
            .env("ATLASBOT_IMPORT_ROOTS", environment.import_path())
            .env("PYTHONPATH", python_path);
        FAMILIES.iter().fold(job, |job, family| family.attach(job, &hooks))
    }

    pub fn read(&self, tally: &mut Tally) {
        read_results(&self.results(), tally);
    }

    fn hooks(&self) -> PathBuf {
        self.folder.path().join("hooks")
    }

    fn results(&self) -> PathBuf {
        self.folder.path().join("results")
    }

    fn write(&self, path: &str, text: &str) -> io::Result<()> {
        let path = self.hooks().join(path);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        fs::write(&path, text)?;
        fs::set_permissions(&path, Permissions::from_mode(0o755))
    }
}

/// Reads every journal and record that a run left in `folder`.
pub(super) fn read_results(folder: &Path, tally: &mut Tally) {
    let mut records = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => records.push(Record(entry.path())),
            _ => journal::read(lines(&entry.path()), tally),
        }
    }
    for family in FAMILIES {
        family.read(&records, tally);
    }
}

/// What a stand-in kept of one process: a folder that `new_record` in common.sh made.
pub(super) struct Record(PathBuf);

impl Record {
    pub fn is(&self, kind: &str) -> bool {
        self.0.file_stem().is_some_and(|stem| stem == kind)
    }

    pub fn has(&self, name: &str) -> bool {
        open(&self.0.join(name)).is_some()
    }

    pub fn lines(&self, name: &str) -> impl Iterator<Item = String> + use<> {
        lines(&self.0.join(name))
    }

    pub fn first_line(&self, name: &str) -> String {
        self.lines(name).next().unwrap_or_default()
    }

    /// The process's working directory.
    pub fn folder(&self) -> PathBuf {
        self.first_line("folder").into()
    }

    /// The process's exit code, unless the run was stopped first.
    pub fn status(&self) -> Option<i32> {
        self.first_line("status").parse().ok()
    }
}

/// Opens a regular file. The tests could have left a link to a secret there, or a pipe.
pub(super) fn open(path: &Path) -> Option<io::Take<BufReader<File>>> {
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
    let file = File::options().read(true).custom_flags(flags).open(path).ok()?;
    file.metadata().ok()?.is_file().then(|| BufReader::new(file).take(FILE_LIMIT))
}

/// The place of `file` in the checkout, unless a link leads elsewhere.
pub(super) fn unlinked(root: &Path, file: &str) -> Option<PathBuf> {
    let path = root.join(file);
    (path.starts_with(root) && path.canonicalize().ok()? == path).then_some(path)
}

/// The text of a source file in the checkout.
pub(super) fn source(root: &Path, file: &str) -> Option<String> {
    let text = io::read_to_string(open(&unlinked(root, file)?)?.take(TEXT_LIMIT)).ok()?;
    ((text.len() as u64) < TEXT_LIMIT).then_some(text)
}

/// A file's lines in bounded memory: one that is too long arrives in pieces.
fn lines(path: &Path) -> impl Iterator<Item = String> + use<> {
    let mut reader = open(path);
    let mut line = Vec::new();
    std::iter::from_fn(move || {
        line.clear();
        let read = reader.as_mut()?.take(LINE_LIMIT).read_until(b'\n', &mut line).ok()?;
        (read > 0).then(|| String::from_utf8_lossy(&line).trim_end_matches(['\n', '\r']).to_owned())
    })
}
