//! The DECOMPOSED stage, which makes a plan from a maintainer's task list or asks the planner.

use anyhow::Result;

use crate::{
    agent::{Intent, PlanningInput},
    domain::{
        request::Request,
        role::Role,
        text::utf8,
        weave::{
            plan::Plan,
            tasks::{MAX_TASKS, open_tasks},
        },
    },
    git::Repo,
    pipeline::{coding::Assignment, instructions, order::AtlasOrder, run::Run},
};

#[derive(Debug, PartialEq)]
pub enum Planned {
    Split(Plan),
    /// The planner gave no usable plan, for this reason, so one coder does all the work.
    OneCoder(String),
    /// The maintainer's task list cannot be used, for this reason.
    Refused(String),
}

pub fn plan(run: &Run, assignment: Assignment) -> Result<Planned> {
    if let Some(planned) = from_task_list(run.repo(), assignment.order)? {
        return Ok(planned);
    }
    run.report_step("a model is splitting the work");
    let AtlasOrder { base, request, background, targets, .. } = assignment.order;
    let input = PlanningInput {
        intent: Intent { request, background, commits: "", targets },
        instructions: &instructions::for_paths(run, &[])?,
    };
    let dispatcher = assignment.dispatcher(run);
    let nodes = dispatcher.ask(Role::Planner, "plan", &dispatcher.checkout(base)?, |context| {
        dispatcher.agents.plan(context, &input)
    })?;
    Ok(match nodes.map(|nodes| Plan::check(nodes, request)) {
        Ok(Ok(plan)) if !targets.iter().all(|target| plan.node_for(target).is_some()) => {
            Planned::OneCoder("the plan leaves out the file of a finding".to_owned())
        }
        Ok(Ok(plan)) => Planned::Split(plan),
        Ok(Err(why)) => Planned::OneCoder(format!("the plan was refused, since {why}")),
        Err(fault) => Planned::OneCoder(format!("the model gave no plan ({fault})")),
    })
}

/// Returns `None` if the request neither names a task list nor contains one.
fn from_task_list(repo: &Repo, order: &AtlasOrder) -> Result<Option<Planned>> {
    let Request { text, tasks: path, .. } = &order.request;
    let refuse = |why: String| Ok(Some(Planned::Refused(why)));
    let tasks = match path {
        None => open_tasks(text),
        Some(path) => match repo.read(&order.base, path)?.map(|list| utf8(&list).map(open_tasks)) {
            None => return refuse(format!("there is no `{path}`; commit the task list first")),
            Some(Err(_)) => return refuse(format!("`{path}` is not UTF-8; save it as UTF-8")),
            Some(Ok(tasks)) if tasks.is_empty() => {
                return refuse(format!("`{path}` has no open task; write each as `- [ ] task`"));
            }
            Some(Ok(tasks)) => tasks,
        },
    };
    if tasks.len() > MAX_TASKS {
        return refuse(format!("there are over {MAX_TASKS} open tasks; split the list"));
    }
    Ok((!tasks.is_empty()).then(|| Planned::Split(Plan::in_sequence(tasks, &order.request))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::testing::Scratch;

    #[test]
    fn a_task_list_replaces_the_planner_and_one_that_is_unusable_is_refused() {
        let scratch = Scratch::new();
        let base = scratch.commit(&[
            ("open.md", "- [x] one\n- [ ] two\n- [ ] three\n"),
            ("done.md", "- [x] one\n"),
            ("wide.md", "-\0 \0[\0 \0]\0 \0a\0"),
            ("long.md", &"- [ ] task\n".repeat(MAX_TASKS + 1)),
        ]);
        let planned = |request: &str| {
            let order = AtlasOrder::weave(base.clone(), request.parse().unwrap());
            from_task_list(&scratch.repo, &order).unwrap()
        };

        assert_eq!(planned("add paging"), None);
        let Some(Planned::Split(plan)) = planned("tasks: open.md") else { panic!("no plan") };
        assert_eq!(Vec::from_iter(plan.nodes().iter().map(|node| &node.intent)), ["two", "three"]);
        for (list, advice) in [
            ("none", "commit"),
            ("done", "no open task"),
            ("long", "split"),
            ("wide", "is not UTF-8"),
        ] {
            let planned = planned(&format!("tasks: {list}.md"));
            assert!(
                matches!(&planned, Some(Planned::Refused(why)) if why.contains(advice)),
                "{list}"
            );
        }
    }
}
