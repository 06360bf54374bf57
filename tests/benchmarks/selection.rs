//! Choosing a skill among many, as a whole run of `atlasbot skills select`.

use std::{fs, process::Command};

use tempfile::TempDir;

use crate::{
    meter::{Cost, measure},
    scenarios::binary,
};

/// The selector test's hundred skills, each installed under ten names.
pub fn thousand_skills() -> Cost {
    let folder = TempDir::new().unwrap();
    let rows =
        include_str!("../skills/library.tsv").lines().filter_map(|line| line.split_once('\t'));
    for (number, (name, description)) in rows.cycle().take(1000).enumerate() {
        let skill = folder.path().join(format!("source/{name}-{number}"));
        fs::create_dir_all(&skill).unwrap();
        fs::write(
            skill.join("SKILL.md"),
            format!("---\ndescription: {description:?}\n---\nBody\n"),
        )
        .unwrap();
    }
    let skills = |arguments: [&str; 2]| {
        let mut command = Command::new(binary());
        command.arg("skills").args(arguments).current_dir(&folder);
        measure(command.env_clear().env("ATLASBOT_DATA_DIR", folder.path().join("data")))
    };
    skills(["add", "source"]);
    let (cost, chosen) = skills(["select", "add readiness probes to the Kubernetes Helm chart"]);
    assert!(chosen.starts_with("kubernetes-deploy"), "{chosen}");
    cost
}
