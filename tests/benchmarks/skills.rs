//! What it costs to choose among a thousand installed skills.

use std::{fs, path::Path};

use tempfile::TempDir;

use crate::{
    binary, isolated,
    meter::measure,
    table::{Table, median, mib},
};

const SKILLS: usize = 1000;
/// Each run is short, so there can be enough of them for a difference to mean something.
const PAIRS: usize = 51;
const REQUEST: &str = "add readiness probes to the Kubernetes Helm chart";

pub fn table() -> Table {
    let folder = TempDir::new().unwrap();
    write_skills(&folder.path().join("source"));
    let skills = |data: &str, arguments: [&str; 2]| {
        let mut command = isolated(binary());
        command.arg("skills").args(arguments).current_dir(&folder);
        measure(command.env("ATLASBOT_DATA_DIR", folder.path().join(data)))
    };
    skills("full", ["add", "source"]);

    let (mut empty, mut full) = (Vec::new(), Vec::new());
    for _ in 0..PAIRS {
        empty.push(skills("empty", ["select", REQUEST]).0);
        let (cost, chosen) = skills("full", ["select", REQUEST]);
        assert!(chosen.starts_with("kubernetes-deploy"), "{chosen}");
        full.push(cost);
    }

    let mut table = Table::new(&["`skills select`", "CPU", "Peak memory"]);
    let figures = |cpu: f64, peak| [format!("{:.1} ms", cpu * 1000.0), mib(peak)];
    for (label, costs) in [("With none installed", &empty), ("With 1,000 installed", &full)] {
        let cpu = median(costs.iter().map(|cost| cost.cpu));
        table.show(label, &figures(cpu, median(costs.iter().map(|cost| cost.peak_mib))));
    }
    let pairs = || full.iter().zip(&empty);
    let cpu = median(pairs().map(|(full, empty)| full.cpu - empty.cpu));
    let peak = median(pairs().map(|(full, empty)| full.peak_mib - empty.peak_mib));
    table.judge("Reading and ranking the 1,000", &figures(cpu, peak), "20 ms", cpu < 0.02);
    table
}

/// The selector test's hundred skills, each under ten names. Their descriptions are terse, so each
/// takes on those of the next four, for about 300 characters.
fn write_skills(folder: &Path) {
    let rows: Vec<_> = include_str!("../skills/library.tsv")
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .collect();
    let from = |number| rows.iter().cycle().skip(number);
    for (number, (name, _)) in from(0).take(SKILLS).enumerate() {
        let description = Vec::from_iter(from(number).take(5).map(|(_, text)| *text)).join(" ");
        let skill = folder.join(format!("{name}-{number}"));
        fs::create_dir_all(&skill).unwrap();
        let text = format!("---\ndescription: {description:?}\n---\nBody\n");
        fs::write(skill.join("SKILL.md"), text).unwrap();
    }
}
