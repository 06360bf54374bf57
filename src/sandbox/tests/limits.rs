//! Jobs that hang, grow, fork, flood or try to outlive their end.

use std::{
    fs::File,
    io::{BufRead, BufReader, Write},
    time::Duration,
};

use tokio_util::sync::CancellationToken;

use super::{CONFINING, EVERY_MODE, Machine};
use crate::domain::suite::Ending;

/// Leaves its session and its parent, and holds `lock` for as long as it lives.
const ESCAPE: &str =
    "(setsid env -i flock lock sh -c 'touch escaped; exec sleep 300' >/dev/null 2>&1 &)
                      until test -e escaped; do sleep 0.01; done";

fn escapee_is_gone(machine: &Machine) -> bool {
    File::open(machine.path("tree/lock")).unwrap().try_lock().is_ok()
}

#[test]
fn no_process_outlives_its_job() {
    for mode in EVERY_MODE {
        let machine = Machine::new(mode);
        machine.output(machine.job(ESCAPE));
        assert!(escapee_is_gone(&machine), "{mode:?}");
    }
}

#[test]
fn taking_off_the_tag_is_no_way_out() {
    for mode in CONFINING {
        let machine = Machine::new(mode);
        machine.output(
            machine.job(&format!("prlimit --pid $$ --locks=1:; prlimit --locks=1: true\n{ESCAPE}")),
        );
        assert!(escapee_is_gone(&machine), "{mode:?}");
    }
}

#[test]
fn cancelling_ends_the_whole_tree() {
    for mode in EVERY_MODE {
        let machine = Machine::new(mode);
        let (sandbox, cancel) = (machine.sandbox(), CancellationToken::new());
        let job = machine.job(&format!("trap '' TERM; {ESCAPE}; sleep 300"));
        let outcome = std::thread::scope(|scope| {
            let running = scope.spawn(|| sandbox.run(job, &cancel).unwrap());
            while !machine.path("tree/escaped").exists() && !running.is_finished() {
                std::thread::sleep(Duration::from_millis(10));
            }
            cancel.cancel();
            running.join().unwrap()
        });
        assert_eq!(outcome.ending, Ending::Cancelled);
        assert!(escapee_is_gone(&machine), "{mode:?}");
    }
}

#[test]
fn a_hang_is_timed_out_even_with_its_input_unread() {
    for mode in EVERY_MODE {
        let machine = Machine::new(mode);
        let job =
            machine.job("sleep 300").stdin(vec![0; 1 << 20]).timeout(Duration::from_millis(100));
        assert_eq!(machine.run(job).ending, Ending::TimedOut);
    }
}

#[test]
fn too_many_processes_end_the_job() {
    for mode in EVERY_MODE {
        let mut machine = Machine::new(mode);
        machine.settings.processes = 15;
        let job = machine.job("for _ in $(seq 30); do (setsid sleep 300 &); done; sleep 300");
        assert_eq!(machine.run(job).ending, Ending::TooManyProcesses);
    }
}

#[test]
fn memory_is_counted_over_the_whole_tree() {
    for mode in EVERY_MODE {
        let mut machine = Machine::new(mode);
        machine.settings.memory_mib = 100;
        let hold = r#"python3 -c 'import time; held = b"x" * (60 << 20); time.sleep(300)'"#;
        assert_eq!(
            machine.run(machine.job(&format!("{hold} & {hold}"))).ending,
            Ending::OutOfMemory
        );
    }
}

#[test]
fn a_flood_of_output_is_cut_and_then_stopped() {
    for mode in EVERY_MODE {
        let mut machine = Machine::new(mode);
        machine.settings.output_mib = 24;
        let outcome = machine.run(machine.job("echo first; head -c 20000000 /dev/zero; echo last"));
        assert!(outcome.succeeded() && outcome.truncated);
        assert!(outcome.stdout.starts_with("first\n") && outcome.stdout.ends_with("last\n"));
        assert!(outcome.stdout.len() < 17_000_000);

        let outcome = machine.run(machine.job("head -c 99000000 /dev/zero >&2; sleep 300"));
        assert_eq!(outcome.ending, Ending::TooMuchOutput);
    }
}

#[test]
fn a_service_answers_while_it_runs_and_is_gone_when_stopped() {
    for mode in EVERY_MODE {
        let machine = Machine::new(mode);
        let job = machine.job(&format!("{ESCAPE}; echo note >&2; cat"));
        let spawn = || machine.sandbox().spawn(job, &CancellationToken::new()).unwrap();
        // It must outlive the thread that asked for it.
        let (service, mut pipes) = std::thread::scope(|scope| scope.spawn(spawn).join().unwrap());
        let mut answers = BufReader::new(pipes.stdout).lines();
        for question in ["one", "two"] {
            writeln!(pipes.stdin, "{question}").unwrap();
            assert_eq!(answers.next().unwrap().unwrap(), question);
        }
        let outcome = service.stop().unwrap();
        assert_eq!((outcome.ending, &*outcome.stderr), (Ending::Cancelled, "note\n"));
        assert!(escapee_is_gone(&machine) && answers.next().is_none(), "{mode:?}");
    }
}
