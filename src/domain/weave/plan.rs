//! Accepts a planner's proposal only if its nodes cannot get in each other's way.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::{
    finding::Finding,
    kind::Kind,
    request::Request,
    scope::{BadPath, Paths},
};

pub const MAX_NODES: usize = 12;
const MAX_ID_CHARS: usize = 64;
const MAX_SCOPE_PATTERNS: usize = 100;

/// A part of the work, as the planner proposed it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Node {
    pub id: String,
    pub intent: String,
    pub scope: Vec<String>,
    /// Indexes into the request's criteria.
    pub criteria: Vec<usize>,
    /// The ids of the nodes whose results it starts from.
    pub deps: Vec<String>,
}

/// A checked plan. Each node comes after those that it depends on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Plan(Vec<Node>);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("it has fewer than two parts")]
    TooFew,
    #[error("it has {0} parts, and at most {MAX_NODES} are allowed")]
    TooMany(usize),
    #[error("a part's id is empty, unprintable, too long or used twice")]
    BadId,
    #[error("`{0}` depends on a part that does not exist")]
    UnknownDependency(String),
    #[error("its dependencies form a cycle")]
    Cycle,
    #[error("`{0}` needs a task, and a scope of 1 to {MAX_SCOPE_PATTERNS} paths")]
    Vague(String),
    #[error(transparent)]
    Path(#[from] BadPath),
    #[error("the scope of `{0}` reaches outside the request's")]
    Escapes(String),
    #[error("the scopes of `{0}` and `{1}` overlap")]
    Overlap(String, String),
    #[error("`{0}` names a criterion that the request does not have")]
    UnknownCriterion(String),
    #[error("no part covers criterion {0}")]
    LostCriterion(usize),
}

impl Plan {
    pub fn check(mut nodes: Vec<Node>, request: &Request) -> Result<Self, Rejection> {
        match nodes.len() {
            0 | 1 => return Err(Rejection::TooFew),
            count if count > MAX_NODES => return Err(Rejection::TooMany(count)),
            _ => {}
        }
        let mut ids = BTreeSet::new();
        if !nodes.iter().all(|node| is_presentable(&node.id) && ids.insert(node.id.clone())) {
            return Err(Rejection::BadId);
        }
        let mut scopes: Vec<(String, Paths)> = Vec::new();
        for node in &mut nodes {
            let scope = check_node(node, &ids, request)?;
            if let Some((other, _)) = scopes.iter().find(|(_, other)| other.may_overlap(&scope)) {
                return Err(Rejection::Overlap(other.clone(), node.id.clone()));
            }
            node.scope = scope.patterns().to_vec();
            node.criteria.sort_unstable();
            node.criteria.dedup();
            scopes.push((node.id.clone(), scope));
        }
        let is_lost = |index: &usize| nodes.iter().all(|node| !node.criteria.contains(index));
        if let Some(index) = (0..request.criteria.len()).find(is_lost) {
            return Err(Rejection::LostCriterion(index));
        }
        in_dependency_order(nodes).map(Self)
    }

    /// Makes a plan that runs a maintainer's tasks one after another. They can share one scope,
    /// since no two run at once.
    pub fn in_sequence(tasks: Vec<String>, request: &Request) -> Self {
        let nodes = (1..).zip(tasks).map(|(number, intent): (usize, _)| Node {
            id: format!("task-{number}"),
            intent,
            scope: request.scope.patterns().to_vec(),
            criteria: (0..request.criteria.len()).collect(),
            deps: Vec::from_iter((number > 1).then(|| format!("task-{}", number - 1))),
        });
        Self(nodes.collect())
    }

    pub fn nodes(&self) -> &[Node] {
        &self.0
    }

    /// The node that is to fix `finding`, because its scope has the finding's file.
    pub fn node_for(&self, finding: &Finding) -> Option<usize> {
        let path = finding.path.as_deref()?;
        self.0.iter().position(|node| Paths::new(&node.scope).is_ok_and(|it| it.contains(path)))
    }

    /// Every node that must finish before this one, directly or not, in the plan's order.
    pub fn ancestors(&self, node: usize) -> Vec<usize> {
        let mut needed: BTreeSet<&String> = self.0[node].deps.iter().collect();
        let mut ancestors = Vec::new();
        for (index, earlier) in self.0[..node].iter().enumerate().rev() {
            if needed.contains(&earlier.id) {
                needed.extend(&earlier.deps);
                ancestors.push(index);
            }
        }
        ancestors.reverse();
        ancestors
    }

    /// The request for one node. The test command and `rewrite_tests` are always the maintainer's.
    pub fn request_of(&self, node: usize, whole: &Request) -> Result<Request, BadPath> {
        let Node { intent, scope, criteria, .. } = &self.0[node];
        let is_shared = |index| self.0.iter().filter(|n| n.criteria.contains(index)).count() > 1;
        let own = criteria.iter().filter(|index| !is_shared(index));
        let own: Vec<_> = own.map(|&index| whole.criteria[index].clone()).collect();
        Ok(Request {
            text: intent.clone(),
            criteria: if own.is_empty() { vec![intent.clone()] } else { own },
            scope: Paths::new(scope)?,
            // The test that proves a fix may belong to another node, so only the combined change
            // must have one.
            kind: if whole.kind == Kind::Docs { Kind::Docs } else { Kind::Change },
            tasks: None,
            remarks: [&whole.text].into_iter().chain(&whole.remarks).cloned().collect(),
            ..whole.clone()
        })
    }
}

fn is_presentable(id: &str) -> bool {
    !id.trim().is_empty() && id.chars().count() <= MAX_ID_CHARS && !id.contains(char::is_control)
}

fn check_node(node: &Node, ids: &BTreeSet<String>, request: &Request) -> Result<Paths, Rejection> {
    let id = node.id.clone();
    if node.intent.trim().is_empty() || !(1..=MAX_SCOPE_PATTERNS).contains(&node.scope.len()) {
        return Err(Rejection::Vague(id));
    }
    if !node.deps.iter().all(|dependency| ids.contains(dependency)) {
        return Err(Rejection::UnknownDependency(id));
    }
    if node.criteria.iter().any(|&index| index >= request.criteria.len()) {
        return Err(Rejection::UnknownCriterion(id));
    }
    let scope = Paths::new(&node.scope)?;
    let is_absolute = node.scope.iter().any(|path| path.trim_start().starts_with('/'));
    if is_absolute || !request.scope.encloses(&scope) {
        return Err(Rejection::Escapes(id));
    }
    Ok(scope)
}

fn in_dependency_order(mut left: Vec<Node>) -> Result<Vec<Node>, Rejection> {
    let mut ordered: Vec<Node> = Vec::new();
    while !left.is_empty() {
        let is_done = |id: &String| ordered.iter().any(|done| done.id == *id);
        let ready = left.iter().position(|node| node.deps.iter().all(is_done));
        ordered.push(left.remove(ready.ok_or(Rejection::Cycle)?));
    }
    Ok(ordered)
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select};

    use super::*;
    use crate::domain::testing::seeded;

    fn node(id: &str, scope: &str, criterion: usize, deps: &[&str]) -> Node {
        Node {
            id: id.into(),
            intent: format!("do {id}"),
            scope: vec![scope.into()],
            criteria: vec![criterion],
            deps: deps.iter().map(|&id| id.into()).collect(),
        }
    }

    fn request() -> Request {
        "add both success: one; two scope: src tests".parse().unwrap()
    }

    #[test]
    fn nodes_come_after_their_dependencies() {
        let nodes = vec![
            node("c", "tests/test_c*.py", 1, &["b"]),
            node("b", "tests/test_b*.py", 1, &["a"]),
            node("a", "./src/a/", 0, &[]),
        ];
        let plan = Plan::check(nodes, &request()).unwrap();
        assert_eq!(plan.nodes().iter().map(|node| &node.id).collect::<Vec<_>>(), ["a", "b", "c"]);
        assert_eq!(plan.ancestors(2), [0, 1]);
        assert_eq!(plan.request_of(0, &request()).unwrap().criteria, ["one"]);
        assert_eq!(plan.request_of(1, &request()).unwrap().criteria, ["do b"]);
    }

    #[test]
    fn each_fault_is_rejected_by_name() {
        use Rejection::*;
        let b = || "b".to_owned();
        for (second, rejection) in [
            (node("a", "src/b", 1, &[]), BadId),
            (node("b", "src/b", 1, &["z"]), UnknownDependency(b())),
            (node("b", "src/b", 1, &["b"]), Cycle),
            (node("b", "src//a/./x.py", 1, &[]), Overlap("a".into(), b())),
            (node("b", "src/*", 1, &[]), Overlap("a".into(), b())),
            (node("b", "docs", 1, &[]), Escapes(b())),
            (node("b", "s*/b", 1, &[]), Escapes(b())),
            (node("b", "/src/b", 1, &[]), Escapes(b())),
            (node("b", "src/AGENTS.md", 1, &[]), Escapes(b())),
            (node("b", "src/../x", 1, &[]), Path(BadPath::Escapes("src/../x".into()))),
            (node("b", "src/b", 2, &[]), UnknownCriterion(b())),
            (node("b", "src/b", 0, &[]), LostCriterion(1)),
        ] {
            assert_eq!(
                Plan::check(vec![node("a", "src/a", 0, &[]), second], &request()),
                Err(rejection)
            );
        }
        let crowd = vec![node("a", "src", 0, &[]); 10_000];
        assert_eq!(Plan::check(crowd, &request()), Err(TooMany(10_000)));
    }

    /// Mostly sound, so that many plans are accepted.
    fn any_nodes() -> impl Strategy<Value = Vec<Node>> {
        let scope =
            r"(src|src|src|tests|tests|\./src|\*|docs)[/\\](a|b|c|a/|b/x|c\*|\{a,b\}|\.\./a)";
        let deps = vec(select(&["0", "1", "2"]), 0..2);
        vec((scope, vec(0..2usize, 1..4), deps), 2..4).prop_map(|nodes| {
            let numbered = nodes.into_iter().enumerate();
            let node = |(id, (scope, criteria, deps)): (usize, (String, _, Vec<_>))| Node {
                criteria,
                ..node(&id.to_string(), &scope, 0, &deps)
            };
            numbered.map(node).collect()
        })
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_nodes_of_an_accepted_plan_cannot_meet(nodes in any_nodes()) {
            let (request, count) = (request(), nodes.len());
            let reversed = Plan::check(nodes.iter().rev().cloned().collect(), &request);
            let checked = Plan::check(nodes, &request);
            prop_assert_eq!(checked.is_ok(), reversed.is_ok());
            let Ok(plan) = checked else { return Ok(()) };

            let parts = Vec::from_iter((0..count).map(|node| plan.request_of(node, &request).unwrap()));
            for path in ["src/a", "src/a/x", "src/b/x", "src/c", "src/cc", "tests/a", "tests/b/x", "docs/a"] {
                let owners = parts.iter().filter(|part| part.scope.contains(path)).count();
                prop_assert!(owners <= usize::from(request.scope.contains(path)), "{path}");
            }
            for (index, node) in plan.nodes().iter().enumerate() {
                let earlier = Vec::from_iter(plan.ancestors(index).into_iter().map(|at| &plan.nodes()[at].id));
                prop_assert!(node.deps.iter().all(|id| earlier.contains(&id)));
                prop_assert!(parts[index].criteria.len() <= request.criteria.len());
            }
            prop_assert!((0..2).all(|index| plan.nodes().iter().any(|node| node.criteria.contains(&index))));
        }
    }
}
