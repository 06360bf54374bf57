//! A real chromium, driven through the DevTools protocol on its standard streams.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::server::wait::until;

pub const HEIGHT: u32 = 844;

pub struct Browser {
    child: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
}

impl Browser {
    /// Its profile and its downloads go in `folder`.
    pub fn start(folder: &Path) -> Self {
        // chromium reads the protocol from descriptor 3, and answers on 4.
        let mut chromium = Command::new("sh");
        chromium.args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"]);
        chromium.args(["--headless", "--disable-gpu", "--no-first-run", "--no-proxy-server"]);
        chromium.args(["--disable-background-networking", "--disable-component-update"]);
        chromium.args([
            "--disable-sync",
            "--disable-quic",
            "--hide-scrollbars",
            "--remote-debugging-pipe",
        ]);
        chromium.arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        chromium.arg(format!("--user-data-dir={}", folder.join("profile").display()));
        let mut child = chromium.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());

        let mut browser = Self { child, answers, session: None, calls: 0 };
        let downloads = json!({"behavior": "allow", "downloadPath": folder});
        browser.call("Browser.setDownloadBehavior", downloads);
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let tab = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", tab)["sessionId"].take());
        browser
    }

    pub fn set_width(&mut self, width: u32) {
        let screen =
            json!({"width": width, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", screen);
    }

    pub fn visit(&mut self, url: &str) {
        self.leave(|browser| drop(browser.call("Page.navigate", json!({"url": url}))));
    }

    /// Clicks the first link or button whose text starts with `text`.
    pub fn click(&mut self, text: &str) {
        let all = "[...document.querySelectorAll('a, button')]";
        let find = format!("!!(window.next = {all}.find(it => it.innerText.startsWith({text:?})))");
        assert_eq!(self.evaluate(&find), true, "nothing to click is called {text:?}");
        // The page may be gone before the answer comes.
        self.send("Runtime.evaluate", json!({"expression": "next.click()", "userGesture": true}));
    }

    /// Clicks, and waits for the next page.
    pub fn follow(&mut self, text: &str) {
        self.leave(|browser| browser.click(text));
    }

    /// The text that a reader sees, which leaves out anything folded away.
    pub fn text(&mut self) -> String {
        self.string("document.body.innerText")
    }

    pub fn string(&mut self, script: &str) -> String {
        self.evaluate(script).as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn evaluate(&mut self, script: &str) -> Value {
        let script = json!({"expression": script, "returnByValue": true, "userGesture": true});
        let mut outcome = self.call("Runtime.evaluate", script);
        assert_eq!(outcome["exceptionDetails"], Value::Null);
        outcome["result"]["value"].take()
    }

    /// Keeps a picture of the whole page in `target/tmp`.
    pub fn screenshot(&mut self, name: &str) {
        let picture = self.call("Page.captureScreenshot", json!({"captureBeyondViewport": true}));
        let picture = BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap();
        fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name), picture).unwrap();
    }

    fn leave(&mut self, by: impl FnOnce(&mut Self)) {
        self.evaluate("window.isOld = true");
        by(self);
        let loaded = json!({"expression": "!window.isOld && document.readyState == 'complete'"});
        // Between two pages, the call itself can fail.
        until("the next page has loaded", || {
            self.send("Runtime.evaluate", loaded.clone())["result"]["result"]["value"] == true
        });
    }

    #[track_caller]
    fn call(&mut self, method: &str, parameters: Value) -> Value {
        let mut answer = self.send(method, parameters);
        assert_eq!(answer["error"], Value::Null, "{method}");
        answer["result"].take()
    }

    fn send(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            call["sessionId"] = session.clone();
        }
        self.child.stdin.as_ref().unwrap().write_all(format!("{call}\0").as_bytes()).unwrap();
        loop {
            let mut message = Vec::new();
            self.answers.read_until(0, &mut message).unwrap();
            assert_eq!(message.pop(), Some(0), "chromium has ended");
            let message: Value = serde_json::from_slice(&message).unwrap();
            if message["id"] == self.calls {
                return message;
            }
        }
    }
}

/// chromium ends when its input does, and waiting closes that.
impl Drop for Browser {
    fn drop(&mut self) {
        self.child.wait().ok();
    }
}
