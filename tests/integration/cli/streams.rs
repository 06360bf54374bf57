//! Terminals, pipes and signals.

use std::{
    fs, io,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use super::*;

const HOSTILE: &str = "Bad\x1b]0;title\x07 \x1b[2J\u{9b}2J \r\u{202e}text";

fn changed_calculator() -> Project {
    let project = calculator();
    project.commit(&[("calc.py", WITH_DOUBLE)]);
    project
}

#[test]
fn control_characters_from_a_model_or_a_test_never_arrive() {
    let project = calculator();
    let source =
        format!("{WITH_DOUBLE}\n\ndef add(a, b):\n    raise ValueError({})\n", json!(HOSTILE));
    project.commit(&[("calc.py", &source)]);
    let agent = Agent::default().reporting("correctness", &[finding(HOSTILE)]);
    for format in ["text", "json", "sarif"] {
        let ran = project.run_with(&agent, &["review", "--format", format]).exits(1).says("Bad");
        let steers = |c: char| c == '\u{202e}' || (c.is_control() && !matches!(c, '\n' | '\t'));
        assert!(!ran.stdout.contains(steers) && !ran.stderr.contains(steers), "{ran}");
    }
}

#[test]
fn a_terminal_gets_colour_and_a_live_line() {
    let project = changed_calculator();
    let review = project.command(&["review"]);
    let mut terminal = Command::new("python3");
    terminal.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"]).stdin(Stdio::null());
    terminal.arg(review.get_program()).args(review.get_args()).current_dir(project.path());
    for (name, value) in review.get_envs() {
        match value {
            Some(value) => terminal.env(name, value),
            None => terminal.env_remove(name),
        };
    }
    let ran = Ran::of(terminal.env("TERM", "xterm").env_remove("NO_COLOR"));
    ran.says("\x1b[32m✔ VERIFIED").says("\r\x1b[2K");
}

#[test]
fn closed_streams_change_no_exit_code() {
    let project = changed_calculator();
    for arguments in [&["review"][..], &["review", "--format", "json"], &["completions", "bash"]] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let mut command = project.command(arguments);
        Ran::of(command.stdout(writer.try_clone().unwrap()).stderr(writer)).exits(0);
    }
}

#[test]
fn a_signal_stops_the_run_and_leaves_nothing() {
    for (signal, code) in [("-INT", 130), ("-TERM", 143)] {
        let project = calculator();
        let mut atlas = project.command(&["atlas", "add doubling"]);
        let sleeper = Agent::default().script("coder", "touch started; sleep 600");
        atlas.env("ATLASBOT_AGENT__COMMAND", sleeper.command());
        let child = atlas.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();

        let marks = || {
            let mut find = Command::new("find");
            Ran::of(find.arg(project.beside("data")).args(["-name", "started"])).stdout
        };
        let deadline = Instant::now() + Duration::from_secs(120);
        while marks().is_empty() {
            assert!(Instant::now() < deadline, "the coder never started");
            thread::sleep(Duration::from_millis(50));
        }
        Ran::of(Command::new("sh").arg("-c").arg(format!("kill {signal} {}", child.id()))).exits(0);

        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(code), 0));
        assert_eq!(marks(), "");
        assert_eq!(project.git(&["for-each-ref", "refs/atlasbot/"]), "");
    }
}

#[test]
fn help_completions_and_the_manual_know_every_command() {
    let project = calculator();
    let manual =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/references/reference/cli.md"))
            .unwrap();
    let completions = project.run(&["completions", "bash"]).exits(0).stdout;
    let help = project.run(&["--help"]).exits(0).stdout;
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let names = listed.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in names.filter(|name| !["", "help"].contains(name)) {
        assert!(completions.contains(name), "{name} is not completed");
        assert!(
            manual.contains(&format!("atlasbot {name}")),
            "{name} is not in references/reference/cli.md"
        );
    }
}
