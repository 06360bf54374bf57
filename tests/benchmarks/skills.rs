//! What it costs to choose among a thousand skills.

use std::{fs, path::Path};

use tempfile::TempDir;

use crate::{
    binary, isolated,
    meter::{Cost, measure},
    table::{Table, median, mib},
};

const SKILLS: usize = 1000;
/// Each run is short, so there can be enough of them for a difference to mean something.
const ROUNDS: usize = 51;
const REQUEST: &str = "add readiness probes to the Kubernetes Helm chart";

pub fn table() -> Table {
    let folder = TempDir::new().unwrap();
    let repository = folder.path().join("repository");
    write_skills(&repository.join(".agents/skills"));
    let identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"];
    for step in ["init", "add .", "commit -m Skills", "gc"] {
        measure(
            isolated("git".into()).current_dir(&repository).args(identity).args(step.split(' ')),
        );
    }
    let skills = |place: &Path, data: &str, arguments: [&str; 2]| {
        let mut command = isolated(binary());
        command.arg("skills").args(arguments).current_dir(place);
        measure(command.env("ATLASBOT_DATA_DIR", folder.path().join(data)))
    };
    skills(folder.path(), "full", ["add", "repository/.agents/skills"]);

    let choose = |place: &Path, data| {
        let (cost, chosen) = skills(place, data, ["select", REQUEST]);
        assert!(chosen.starts_with("kubernetes-deploy"), "{chosen}");
        cost
    };
    let (mut none, mut installed, mut committed) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        none.push(skills(folder.path(), "empty", ["select", REQUEST]).0);
        installed.push(choose(folder.path(), "full"));
        committed.push(choose(&repository, "empty"));
    }

    let extra = |costs: &[Cost]| median(costs.iter().zip(&none).map(|(a, b)| a.cpu - b.cpu));
    let cells = |costs: &[Cost]| {
        let milliseconds = |seconds: f64| format!("{:.1} ms", seconds * 1000.0);
        let whole = median(costs.iter().map(|cost| cost.cpu));
        let peak = median(costs.iter().map(|cost| cost.peak_mib));
        [milliseconds(whole), milliseconds(extra(costs)), mib(peak)]
    };
    let mut table = Table::new(&["`skills select`", "CPU", "Less start-up", "Peak memory"]);
    table.show("The built-in skills alone", &cells(&none));
    let met = extra(&installed) < 0.02;
    table.judge("1,000 more, installed", &cells(&installed), "20 ms less start-up", met);
    table.show("1,000 more, each read from a commit", &cells(&committed));
    table
}

/// The selector test's hundred skills, each under ten names. Their descriptions are terse, so each
/// takes on those of four skills about other things, for about 300 characters.
fn write_skills(folder: &Path) {
    let rows =
        include_str!("../skills/library.tsv").lines().filter_map(|line| line.split_once('\t'));
    let mut others = rows.clone().filter(|(name, _)| *name != "kubernetes-deploy").cycle();
    for (number, (name, own)) in rows.cycle().take(SKILLS).enumerate() {
        let more = others.by_ref().take(4);
        let description = more.fold(own.to_owned(), |text, (_, other)| text + " " + other);
        let skill = folder.join(format!("{name}-{number}"));
        fs::create_dir_all(&skill).unwrap();
        let text = format!("---\ndescription: {description:?}\n---\nBody\n");
        fs::write(skill.join("SKILL.md"), text).unwrap();
    }
}
