//! The App's key and its installation tokens.

use jiff::SignedDuration;
use serde_json::json;

use super::deployment::{Database, Deployment, conclusion, pull};
use crate::sim::github::Repo;
use crate::support::Ran;

fn reviews(deployment: &Deployment, repo: &Repo, name: &str) {
    let pull = pull(repo, name);
    deployment.play(&pull.opened());
    assert_eq!(conclusion(&pull).as_deref(), Some("success"));
}

#[test]
fn a_token_serves_one_repository_until_it_is_refused() {
    let deployment = Deployment::new(Database::Sqlite);
    let (shop, blog) = (deployment.repo("acme/shop"), deployment.repo("acme/blog"));
    let _server = deployment.serve(&[]);

    reviews(&deployment, &shop, "first");
    reviews(&deployment, &shop, "second");
    reviews(&deployment, &blog, "first");
    deployment.github.revoke_tokens();
    reviews(&deployment, &shop, "third");

    let minted = deployment.github.calls_to("POST /access_tokens");
    let narrowed: Vec<_> = minted.into_iter().map(|call| call.body).collect();
    assert_eq!(narrowed, ["shop", "blog", "shop"].map(|name| json!({"repositories": [name]})));
}

#[test]
fn a_token_is_replaced_before_it_expires() {
    let deployment = Deployment::new(Database::Sqlite);
    deployment.github.set_token_lifetime(SignedDuration::from_mins(5));
    let _server = deployment.serve(&[]);

    reviews(&deployment, &deployment.repo("acme/shop"), "first");
    assert!(deployment.github.tokens().len() > 1);
    assert!(deployment.github.calls().iter().all(|call| call.status != 401));
}

#[test]
fn a_key_may_be_pkcs8_pasted_with_escapes_or_saved_with_a_bom_and_crlf() {
    for is_pasted in [true, false] {
        let mut deployment = Deployment::new(Database::Sqlite);
        let (key, file) = (deployment.github.app_key_pkcs8(), deployment.path("key.pem"));
        if is_pasted {
            deployment.set("GITHUB__PRIVATE_KEY", key.replace('\n', "\\n"));
        } else {
            std::fs::write(&file, format!("\u{feff}{}", key.replace('\n', "\r\n"))).unwrap();
            deployment.set("GITHUB__PRIVATE_KEY_FILE", file.display());
        }
        let _server = deployment.serve(&[]);
        reviews(&deployment, &deployment.repo("acme/shop"), "first");
    }
}

#[test]
fn a_damaged_key_is_named_and_not_shown() {
    let mut deployment = Deployment::new(Database::Sqlite);
    let key = deployment.github.app_key_pkcs8();
    deployment.set("GITHUB__PRIVATE_KEY", &key[..key.len() / 2]);

    let ran = Ran::of(&mut deployment.command(&["serve", "--listen", "127.0.0.1:0"]));
    let ran = ran.exits(2).says("use the .pem file");
    assert!(!ran.stderr.contains(key.lines().nth(2).unwrap()));
}
