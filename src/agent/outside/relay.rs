//! Gives an outside agent `run_both` and `test_results` as programs.
//!
//! The agent holds a key and the network, and so would any code that it ran itself. The programs
//! therefore only pass a call on, and the host runs it as it does for the built-in agent.

use std::{
    fs::{self, File, Permissions},
    io::{self, Read},
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    sync::OnceLock,
    thread,
    time::{Duration, Instant},
};

use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use crate::{
    agent::{
        Checks, TaskContext,
        late_checks::{LateChecks, TEST_RESULTS},
        prompt,
        run_both::{RUN_BOTH, RunBoth, RunLimits},
    },
    domain::role::Role,
    sandbox::SandboxJob,
};

const POLL: Duration = Duration::from_millis(50);

/// How long `test_results` waits, since a suite may outlast the agent's own time limit.
const PATIENCE: Duration = Duration::from_secs(100);

/// The most bytes of calls that are read for one task.
const MAX_CALL_BYTES: u64 = 1 << 20;

/// The most calls that are answered for one task, refused ones included.
const MAX_ANSWERS: usize = 1_000;

pub struct Relay<'a> {
    context: &'a TaskContext<'a>,
    role: Role,
    run_both: Option<RunBoth<'a>>,
    /// It holds the programs in `bin`, the file `calls`, and a file for each call in `answers`.
    folder: TempDir,
    /// `calls` is all that the agent can write. It is opened beforehand, so it cannot become a link.
    calls: io::Take<File>,
}

/// What the agent must be given in order to find the programs.
pub struct Access {
    folder: PathBuf,
    /// What its prompt says about them.
    pub note: String,
}

impl<'a> Relay<'a> {
    /// Returns `None` if the task has neither tool.
    pub fn open(
        context: &'a TaskContext,
        role: Role,
        limits: RunLimits,
    ) -> io::Result<Option<Self>> {
        let run_both = RunBoth::new(context, role, limits);
        if run_both.is_none() && context.late_checks.is_none() {
            return Ok(None);
        }
        let folder =
            TempDir::with_prefix_in("atlasbot-relay-", std::env::temp_dir().canonicalize()?)?;
        let [bin, answers, calls] = ["bin", "answers", "calls"].map(|it| folder.path().join(it));
        fs::create_dir(&bin)?;
        fs::create_dir(answers)?;
        fs::write(&calls, "")?;
        let offered =
            [run_both.as_ref().map(|_| RUN_BOTH), context.late_checks.map(|_| TEST_RESULTS)];
        for name in offered.into_iter().flatten() {
            fs::write(bin.join(name), include_str!("relay.sh"))?;
            fs::set_permissions(bin.join(name), Permissions::from_mode(0o755))?;
        }
        let calls = File::open(calls)?.take(MAX_CALL_BYTES);
        Ok(Some(Self { context, role, run_both, folder, calls }))
    }

    pub fn access(&self) -> Access {
        let folder = self.folder.path().to_owned();
        let mut note = format!("{} `{}/bin`.\n", prompt::TOOLS_ARE_PROGRAMS, folder.display());
        note.extend(self.run_both.as_ref().map(|_| prompt::RUNNING_OUTSIDE));
        Access { folder, note }
    }

    /// Answers calls for as long as `agent` runs.
    pub fn serve<T>(&mut self, agent: impl FnOnce() -> T) -> T {
        let stop = &self.context.cancel.child_token();
        thread::scope(|scope| {
            scope.spawn(|| {
                if let Err(error) = self.answer_until(stop) {
                    tracing::warn!("an outside agent's calls go unanswered: {error}");
                }
            });
            let _stop_at_the_end = stop.clone().drop_guard();
            agent()
        })
    }

    fn answer_until(&mut self, stop: &CancellationToken) -> io::Result<()> {
        let mut late_checks = LateChecks::new(self.context, self.role);
        let (mut unread, mut answered) = (Vec::new(), 0);
        while !stop.is_cancelled() && answered < MAX_ANSWERS {
            self.calls.read_to_end(&mut unread)?;
            let Some([id, tool, script]) = take_call(&mut unread) else {
                thread::sleep(POLL);
                continue;
            };
            answered += 1;
            if id.is_empty() || !id.chars().all(|c| c.is_ascii_alphanumeric()) {
                continue;
            }
            let report = match (tool.as_str(), &mut self.run_both, self.context.late_checks) {
                (RUN_BOTH, Some(run_both), _) => run_both
                    .call(&script, &|_| Ok(()), stop)
                    .unwrap_or_else(|error| format!("Error: {error:#}")),
                (TEST_RESULTS, _, Some(checks)) => {
                    // The agent may have piped away the answer that first held the results.
                    late_checks = LateChecks::new(self.context, self.role);
                    wait_for(checks, PATIENCE, stop).to_owned()
                }
                _ => "Error: you have no such tool".to_owned(),
            };
            let mut answer =
                self.context.fence.wrap(&tool, &report, usize::MAX).as_str().to_owned();
            answer.extend(late_checks.as_mut().and_then(LateChecks::news));
            // The program takes the answer as soon as its file is there.
            let draft = self.folder.path().join("draft");
            fs::write(&draft, answer)?;
            fs::rename(draft, self.folder.path().join("answers").join(id))?;
        }
        Ok(())
    }
}

impl Access {
    pub fn grant(&self, job: SandboxJob) -> SandboxJob {
        let job = job.readable(&self.folder).writable(self.folder.join("calls"));
        job.prepend_path(self.folder.join("bin"))
    }
}

/// Waits a while for the tests to end, and says whether they have.
fn wait_for(
    checks: &OnceLock<Checks>,
    patience: Duration,
    stop: &CancellationToken,
) -> &'static str {
    let began = Instant::now();
    while checks.get().is_none() {
        if stop.is_cancelled() || began.elapsed() >= patience {
            return "The tests are still running. Conclude without their results.";
        }
        thread::sleep(POLL);
    }
    "The tests have ended."
}

/// Removes the first call from `bytes`, if all three of its fields have arrived. Each ends with NUL.
fn take_call(bytes: &mut Vec<u8>) -> Option<[String; 3]> {
    let (end, _) = bytes.iter().enumerate().filter(|(_, byte)| **byte == 0).nth(2)?;
    let call = Vec::from_iter(bytes.drain(..=end));
    let mut fields = call.split(|&byte| byte == 0).map(String::from_utf8_lossy);
    Some([(); 3].map(|()| fields.next().unwrap_or_default().into_owned()))
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;
    use crate::domain::testing::seeded;

    #[test]
    fn a_wait_for_the_tests_ends_with_them_or_with_its_patience_or_with_the_agent() {
        let (checks, stop) = (OnceLock::new(), CancellationToken::new());
        assert!(wait_for(&checks, Duration::ZERO, &stop).contains("still running"));
        stop.cancel();
        assert!(wait_for(&checks, Duration::MAX, &stop).contains("still running"));
        checks.get_or_init(Checks::default);
        assert!(wait_for(&checks, Duration::ZERO, &stop).contains("have ended"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn calls_are_read_whole_however_they_arrive(
            calls in vec(["[aé\n ]{0,4}"; 3], 0..4), chunk in 1..9usize
        ) {
            let stream = String::from_iter(calls.iter().flatten().map(|field| format!("{field}\0")));
            let (mut unread, mut read) = (Vec::new(), Vec::new());
            for bytes in stream.as_bytes().chunks(chunk) {
                unread.extend(bytes);
                read.extend(std::iter::from_fn(|| take_call(&mut unread)));
            }
            prop_assert_eq!(read, calls);
        }
    }
}
