//! The four events that say that some part of CI has ended. None says that all of it has.

use serde_json::Value;

use super::{checks::NAME, ci::may_have_failed, ids::Number, merge_group::MergeGroup};
use crate::domain::id::Sha;

#[derive(Clone, Debug)]
pub struct CiEnded {
    pub head: Sha,
    pub has_failed: bool,
    /// The pull request, if the event names exactly one. A fork's and a commit status name none.
    pub number: Option<Number>,
    /// The merge queue's entry, if the commit is one.
    pub queued: Option<MergeGroup>,
}

impl CiEnded {
    /// Returns `None` for our own check, and for a status that is still pending.
    pub(super) fn read(event: &str, payload: &Value) -> Option<Self> {
        let (subject, name, head) = match event {
            "status" => (payload, &payload["context"], &payload["sha"]),
            "check_run" => (&payload[event], &payload[event]["name"], &payload[event]["head_sha"]),
            _ => (&payload[event], &Value::Null, &payload[event]["head_sha"]),
        };
        if name == NAME || subject["state"] == "pending" {
            return None;
        }
        let head: Sha = head.as_str()?.parse().ok()?;
        // The list can hold a pull request that takes this branch to another repository.
        let is_ours = |pull: &&Value| {
            let target = &pull["base"]["repo"]["id"];
            target.is_null() || *target == payload["repository"]["id"]
        };
        let pulls = subject["pull_requests"].as_array().into_iter().flatten().filter(is_ours);
        let branches = subject["branches"].as_array().into_iter().flatten().map(|it| &it["name"]);
        let mut branches = [&subject["head_branch"], &subject["check_suite"]["head_branch"]]
            .into_iter()
            .chain(branches);
        let queued = branches.find_map(|branch| MergeGroup::on_branch(branch.as_str()?, &head));
        let number = match (&queued, &Vec::from_iter(pulls)[..]) {
            (Some(group), _) => group.number(),
            (None, [only]) => only["number"].as_u64().map(Number),
            _ => None,
        };
        Some(Self { head, has_failed: may_have_failed(subject), number, queued })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::domain::testing::sha;

    #[test]
    fn our_own_results_and_pending_ones_are_no_news() {
        let status = |context: &str, state: &str| {
            CiEnded::read("status", &json!({"sha": sha('a'), "context": context, "state": state}))
        };
        assert!(status("jenkins", "error").unwrap().has_failed);
        assert!(status("jenkins", "pending").or(status(NAME, "failure")).is_none());
        let ours = json!({"check_run": {"name": NAME, "head_sha": sha('a')}});
        assert!(CiEnded::read("check_run", &ours).is_none());
    }

    #[test]
    fn a_queues_branch_names_its_entry() {
        let branch = format!("gh-readonly-queue/release/2/pr-7-{}", sha('b'));
        let run = json!({"workflow_run": {"head_sha": sha('a'), "head_branch": branch}});
        let CiEnded { number, queued, .. } = CiEnded::read("workflow_run", &run).unwrap();
        assert_eq!((number, queued.unwrap().target()), (Some(Number(7)), "release/2"));
    }
}
