//! `atlasbot mcp`, spoken to line by line as an agent does.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{Agent, Project};

struct Session {
    server: Child,
    answers: Lines<BufReader<ChildStdout>>,
    /// The messages of the progress notifications so far.
    progress: Vec<String>,
    last_id: u64,
}

impl Session {
    fn start(project: &Project, agent: &Agent) -> Self {
        let mut command = project.command(&["mcp"]);
        command
            .env("ATLASBOT_AGENT__COMMAND", agent.command())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut session = Self { server, answers, progress: Vec::new(), last_id: 0 };
        let client = json!({"name": "test", "version": "1"});
        let hello = session.ask(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        );
        assert_eq!(hello["result"]["serverInfo"]["name"], "atlasbot");
        session.send(json!({"method": "notifications/initialized"}));
        session
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    /// Every line on stdout must be a message.
    fn receive(&mut self) -> Value {
        let message: Value = serde_json::from_str(&self.answers.next().unwrap().unwrap()).unwrap();
        self.progress.extend(message["params"]["message"].as_str().map(str::to_owned));
        message
    }

    fn begin(&mut self, method: &str, mut params: Value) -> u64 {
        self.last_id += 1;
        params["_meta"] = json!({"progressToken": self.last_id});
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        std::iter::repeat_with(|| self.receive()).find(|message| message["id"] == id).unwrap()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": tool, "arguments": arguments}))["result"].take()
    }

    /// Hangs up, and gives the exit code.
    fn end(mut self) -> Option<i32> {
        self.server.wait().unwrap().code()
    }
}

fn project() -> Project {
    let project = Project::new(&[("README.md", "# Shop\n")]);
    project.commit(&[("README.md", "# The shop\n")]);
    project
}

fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

#[test]
fn an_agent_can_review_and_propose_but_not_approve() {
    let project = project();
    let head = project.git(&["rev-parse", "HEAD"]);
    let mut session =
        Session::start(&project, &Agent::default().coding(&[("README.md", "# The bookshop\n")]));

    let tools = session.ask("tools/list", json!({}));
    let names: Vec<_> =
        tools["result"]["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["review", "atlas", "weave", "status"]);
    assert_eq!(session.call("review", json!({}))["structuredContent"]["status"], "VERIFIED");
    assert!(!session.progress.is_empty());

    let mut id = Value::Null;
    for tool in ["weave", "atlas"] {
        let proposed =
            session.call(tool, json!({"request": "document what is sold verify_cmd: true"}));
        assert!(text(&proposed).contains("# The bookshop"), "{proposed}");
        id = proposed["structuredContent"]["proposal"].clone();
    }
    assert!(text(&session.call("status", json!({}))).contains(id.as_str().unwrap()));
    assert_eq!(
        session.call("status", json!({"id": id}))["structuredContent"]["status"],
        "VERIFIED"
    );

    let refused = session.ask("tools/call", json!({"name": "approve", "arguments": {"id": id}}));
    assert_eq!(refused["error"]["code"], -32602);
    assert_eq!(session.end(), Some(0));
    assert_eq!(project.git(&["rev-parse", "HEAD"]), head);
    project.run(&["approve", id.as_str().unwrap()]).exits(0);
}

#[test]
fn bad_input_is_answered_with_its_cause_and_the_session_goes_on() {
    let project = project();
    let mut session = Session::start(&project, &Agent::default());
    for (tool, arguments, cause) in [
        ("review", json!({"base": "no-such-branch"}), "no-such-branch"),
        ("review", json!({"bsae": "main"}), "expected `base` or `verify_cmd`"),
        ("atlas", json!({}), "missing field `request`"),
        ("status", json!({"id": "3f9c2ab71e04"}), "no proposal"),
    ] {
        let result = session.call(tool, arguments);
        assert!(result["isError"] == true && text(&result).contains(cause), "{result}");
    }
    assert_eq!(session.end(), Some(0));
    project.run(&["mcp"]).exits(2).says("no MCP client");
}

#[test]
fn a_cancelled_call_and_a_client_that_leaves_both_end_the_run() {
    for cancels in [true, false] {
        let project = project();
        let mut session = Session::start(&project, &Agent::default().script("coder", "sleep 3000"));
        let arguments = json!({"request": "document what is sold verify_cmd: true"});
        let id = session.begin("tools/call", json!({"name": "atlas", "arguments": arguments}));
        while !session.progress.iter().any(|step| step.contains("the coder is working")) {
            assert!(session.receive()["id"].is_null(), "the run ended by itself");
        }
        if cancels {
            session.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}}));
            assert_eq!(text(&session.call("status", json!({}))), "No proposal waits.");
        }
        // The server waits for its runs, so it ends only if the coder does.
        assert_eq!(session.end(), Some(0));
    }
}
