//! Reads a critic's whole answer: its findings, and its account of the change.

use serde::{Deserialize, Serialize};

use super::{
    RawFinding, findings,
    json::{Fields, Piece, list_in, pieces},
    text::tidy,
};
use crate::{agent::Fault, domain::overview::Account};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored")]
pub struct CriticAnswer {
    pub findings: Vec<RawFinding>,
    pub account: Account,
}

/// The forms in which ledgers hold an answer.
#[derive(Deserialize)]
#[serde(untagged)]
enum Stored {
    FindingsAlone(Vec<RawFinding>),
    Whole { findings: Vec<RawFinding>, account: Account },
}

impl From<Stored> for CriticAnswer {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::FindingsAlone(findings) => Self { findings, account: Account::default() },
            Stored::Whole { findings, account } => Self { findings, account },
        }
    }
}

/// An account in the wrong form is left out, and never makes the answer unusable.
pub fn critique(text: &str) -> Result<CriticAnswer, Fault> {
    let accounts = pieces(text).filter_map(|piece| match piece {
        Piece::Object(object) if list_in(&object, "findings").is_some() => {
            Some(account(Fields::of(&object)?))
        }
        _ => None,
    });
    let account = accounts.filter(|it| *it != Account::default()).last().unwrap_or_default();
    Ok(CriticAnswer { findings: findings(text)?, account })
}

fn account(fields: Fields) -> Account {
    let parts = fields.get("parts").and_then(|parts| parts.as_object()).into_iter().flatten();
    Account {
        summary: fields.text("summary").map(tidy),
        parts: parts.filter_map(|(name, it)| Some((name.clone(), tidy(it.as_str()?)))).collect(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_account_is_optional_and_never_spoils_an_answer() {
        let account = |text: &str| critique(text).unwrap().account;
        let given = account(
            r#"{"Summary": " Pages. ", "parts": {"api/": "Counts.", "web/": 1}, "findings": []}
            I quote {"summary": "something else"} and {"findings": []}."#,
        );
        assert_eq!(given.summary.as_deref(), Some("Pages."));
        assert_eq!(Vec::from_iter(given.parts.keys()), ["api/"]);
        for odd in ["null", "7", "[\"a\"]", "\" \""] {
            let text = format!(r#"{{"findings": [], "summary": {odd}, "parts": {odd}}}"#);
            assert_eq!(account(&text), Account::default(), "{odd}");
        }
        assert!(critique(r#"{"summary": "Pages."}"#).is_err());
    }

    #[test]
    fn a_ledger_may_hold_the_findings_alone() {
        let finding = json!({"severity": "LOW", "title": "Bad", "body": ""});
        let mut answer = CriticAnswer::deserialize(json!([finding])).unwrap();
        assert_eq!(answer.findings.len(), 1);
        answer.account.summary = Some("Pages.".to_owned());
        assert_eq!(CriticAnswer::deserialize(json!(answer)).unwrap(), answer);
    }
}
