//! `atlasbot audit`: whether a receipt's verdict follows from its evidence.

use std::{fs, path::Path};

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;

use super::{Exit, cli::AuditArgs, console, context::AppContext, local::Local};
use crate::{
    domain::{
        audit,
        receipt::{Receipt, RunKind, SCHEMA},
        text::one_line,
    },
    pipeline,
    render::terminal::{self, Tone},
};

const FIX: &str = "pass a file that `--format json` wrote";

pub fn run(args: &AuditArgs, context: &AppContext) -> Result<Exit> {
    let receipt = read(&args.receipt)?;
    let contradictions = audit::contradictions(&receipt);
    if !contradictions.is_empty() {
        return report_problems("The receipt contradicts itself:", &contradictions);
    }
    let mut result =
        "The receipt is consistent: its verdict follows from its evidence.\n".to_owned();
    if args.rerun {
        let differences = rerun(&receipt, context)?;
        if !differences.is_empty() {
            return report_problems("The rerun disagrees with the receipt:", &differences);
        }
        result += "A rerun of the tests and static checks agrees with the receipt.\n";
    }
    console::print(&format!("{result}{}\n", terminal::verdict(console::style(), &receipt)))?;
    Ok(receipt.status.into())
}

fn read(file: &Path) -> Result<Receipt> {
    #[derive(Deserialize)]
    struct Version {
        schema: u32,
    }

    let name = file.display();
    let text = fs::read_to_string(file)
        .map_err(|error| anyhow!("cannot read {name}: {error}; {FIX}, saved as UTF-8"))?;
    let json = text.trim_start_matches('\u{feff}');
    let malformed = |error| anyhow!("{name} is not a receipt: {error}; {FIX}");
    let Version { schema } = serde_json::from_str(json).map_err(malformed)?;
    ensure!(
        schema <= SCHEMA,
        "{name} has schema {schema}, and this atlasbot reads {SCHEMA}; upgrade it"
    );
    serde_json::from_str(json).map_err(malformed)
}

fn rerun(receipt: &Receipt, context: &AppContext) -> Result<Vec<String>> {
    let local = Local::open(context)?;
    for commit in [&receipt.base, receipt.examined(), &receipt.policy_commit] {
        ensure!(
            local.repo.has(commit),
            "this clone lacks a commit of the receipt; run `git fetch origin {commit}`"
        );
    }
    if receipt.kind == RunKind::Sweep {
        return local.within_run(&receipt.policy_commit, |run| pipeline::rerun_sweep(run, receipt));
    }
    let fresh = local.within_run(&receipt.policy_commit, |run| pipeline::rerun(run, receipt))?;
    Ok(audit::differences(receipt, fresh.evidence, &fresh.findings, &fresh.gaps))
}

fn report_problems(heading: &str, reasons: &[String]) -> Result<Exit> {
    let style = console::style();
    let reasons = reasons.iter().map(|reason| style.block("  - ", Tone::Normal, &one_line(reason)));
    console::print(&(style.block("", Tone::Bad, heading) + &String::from_iter(reasons)))?;
    Ok(Exit::Failure)
}

#[cfg(test)]
mod tests {
    use schemars::{Schema, generate::SchemaSettings, transform::RecursiveTransform};

    use super::*;
    use crate::app::generated;

    #[test]
    fn the_published_schema_is_that_of_the_types() {
        // Later versions may add fields, so no object is closed.
        let open = RecursiveTransform(|schema: &mut Schema| {
            if schema.get("additionalProperties") == Some(&false.into()) {
                schema.remove("additionalProperties");
            }
        });
        let generator =
            SchemaSettings::default().for_serialize().with_transform(open).into_generator();
        let schema =
            serde_json::to_string_pretty(&generator.into_root_schema_for::<Receipt>()).unwrap();
        generated::assert_is("references/schemas/receipt.schema.json", &(schema + "\n"));
    }
}
