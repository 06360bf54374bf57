//! What a maintainer asks for: free text, then optional fields in any order.

mod label;
#[cfg(test)]
mod tests;
mod value;

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::label::has_field;
use self::{label::Label, value::Extent};
use super::{
    advice::Applied,
    id::Sha,
    kind::{Kind, UnknownKind},
    repair::{ci::failure::CiFailure, comments::Review, conflicts::MergeTarget},
    scope::{BadPath, Paths, normalise},
    typing::{as_seen, unquoted},
};

/// The longest request, which is also the longest comment that GitHub takes.
const MAX_CHARS: usize = 65_536;

/// The most criteria or paths in one field.
const MAX_ENTRIES: usize = 200;

/// A request as it is frozen when a run begins. Nothing that a model says changes it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Request {
    pub text: String,
    pub verify_cmd: Option<String>,
    /// The entries of `success:`, or else the text.
    pub criteria: Vec<String>,
    /// The paths that may change. If empty, any path that is not protected may change.
    pub scope: Paths,
    pub kind: Kind,
    /// Whether the maintainer wrote `kind: change`, which says that no test can show the change.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub waives_proof: bool,
    /// Test files whose existing assertions may change.
    pub rewrite_tests: Paths,
    /// A file in the repository that holds a checklist to work through.
    pub tasks: Option<String>,
    /// Maintainers' other words: the feedback of each `revise`, and for a part of a weave the whole
    /// request. Like the text, they can ask for a change to existing tests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
    /// The built-in command that made the request. Absent when a person wrote it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub goal: Option<Goal>,
    /// For `apply`, the advice that the run carries out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<Applied>,
    /// For `fix comments`, the threads to act on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<Review>,
    /// For `fix coverage`, the tip of the branch that this one would merge into.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compared_with: Option<Sha>,
    /// For `fix conflicts`, the branch to merge in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merge: Option<MergeTarget>,
    /// For `fix ci`, what the failed checks said.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ci_failures: Vec<CiFailure>,
    /// For `learn`, the words that must select the skill.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
}

/// A goal of a built-in command that is proven in its own way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// Write a recipe that runs the tests into the settings file.
    Setup,
    /// Write a skill that `topic` selects.
    Learn,
    /// Make the edit that `advice` holds.
    Advice,
    /// Do what the threads in `review` ask.
    Comments,
    /// Write tests, and no source, for what the branch changes.
    Coverage,
    /// Merge the target branch in.
    Conflicts,
    /// Make the failed steps of CI pass.
    Ci,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BadRequest {
    #[error("the request is empty; say what should change, as in `fix the off-by-one in paging`")]
    Empty,
    #[error("the request is longer than {MAX_CHARS} characters; shorten it")]
    TooLong,
    #[error("`{0}:` is given twice; keep one")]
    Repeated(String),
    #[error("`{0}:` has no value; give one, or leave the field out")]
    NoValue(String),
    #[error("`{0}:` has more than {MAX_ENTRIES} entries; give fewer")]
    TooMany(String),
    #[error("`verify_cmd:` is partly in backticks; put all of it in one pair, or none of it")]
    PartlyCode,
    #[error("a field follows a code block or an HTML comment that is never closed; close it")]
    Unclosed,
    #[error(transparent)]
    Kind(#[from] UnknownKind),
    #[error(transparent)]
    Path(#[from] BadPath),
}

impl Request {
    /// A request that stands for a pull request, which has a title but neither criteria nor scope.
    pub fn describing(title: &str) -> Self {
        Self { text: title.to_owned(), ..Self::default() }
    }

    /// The first line of the text.
    pub fn title(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    /// This request with the fields in a `revise`'s feedback in place of its own, and the rest of
    /// the feedback. The rest is empty if the feedback holds nothing but fields.
    pub fn revised(&self, feedback: &str) -> Result<(Self, String), BadRequest> {
        let feedback = cleaned(feedback)?;
        let mut labels = label::all_in(&feedback).ok_or(BadRequest::Unclosed)?;
        labels.retain(|label| !label.ends_a_phrase(&feedback));
        let mut request = self.clone();
        let rest = request.set_fields(&feedback, &labels)?;
        // A request that was nothing but a task list must not go on naming the old one.
        if let (Some(old), Some(new)) = (&self.tasks, &request.tasks) {
            let (old, new) = (carrying_out(old), carrying_out(new));
            let texts = request.criteria.iter_mut().chain([&mut request.text]);
            texts.filter(|text| **text == old).for_each(|text| text.clone_from(&new));
        }
        Ok((request, rest))
    }

    /// Sets the field of each label in `text`, and returns the prose around the fields.
    fn set_fields(&mut self, text: &str, labels: &[Label]) -> Result<String, BadRequest> {
        let start_of = |index: usize| labels.get(index).map_or(text.len(), |it| it.span.start);
        let mut prose = vec![&text[..start_of(0)]];
        for (index, Label { name, span }) in labels.iter().enumerate() {
            if labels[..index].iter().any(|earlier| earlier.name == *name) {
                return Err(BadRequest::Repeated(name.clone()));
            }
            let extent = if name == "success" { Extent::Paragraph } else { Extent::Line };
            let (value, rest) = value::split(&text[span.end..start_of(index + 1)], extent);
            self.set(name, value)?;
            prose.push(rest);
        }
        let prose = prose.into_iter().map(str::trim).filter(|part| !part.is_empty());
        Ok(Vec::from_iter(prose).join("\n\n"))
    }

    fn set(&mut self, field: &str, value: &str) -> Result<(), BadRequest> {
        let missing = || BadRequest::NoValue(field.to_owned());
        let listed = |entries: Vec<String>| match entries.len() {
            0 => Err(missing()),
            1..=MAX_ENTRIES => Ok(entries),
            _ => Err(BadRequest::TooMany(field.to_owned())),
        };
        let single = || Some(value::single(value)).filter(|it| !it.is_empty()).ok_or_else(missing);
        match field {
            "verify_cmd" => match value::command(value).ok_or(BadRequest::PartlyCode)? {
                command if command.is_empty() => return Err(missing()),
                command => self.verify_cmd = Some(command),
            },
            "success" => self.criteria = listed(value::criteria(value))?,
            "scope" => self.scope = Paths::new(listed(value::paths(value))?)?,
            "rewrite_tests" => self.rewrite_tests = Paths::new(listed(value::paths(value))?)?,
            "tasks" => self.tasks = Some(normalise(single()?)?),
            _ => {
                self.kind = single()?.parse()?;
                self.waives_proof = self.kind == Kind::Change;
            }
        }
        Ok(())
    }
}

impl FromStr for Request {
    type Err = BadRequest;

    fn from_str(raw: &str) -> Result<Self, BadRequest> {
        let raw = cleaned(raw)?;
        let labels = label::all_in(&raw).ok_or(BadRequest::Unclosed)?;
        let mut request = Self::default();
        request.text = request.set_fields(&raw, &labels)?;
        if request.text.is_empty() {
            let file = request.tasks.as_ref().ok_or(BadRequest::Empty)?;
            request.text = carrying_out(file);
        }
        if request.criteria.is_empty() {
            request.criteria.push(request.text.clone());
        }
        if labels.iter().all(|label| label.name != "kind") {
            request.kind = Kind::of(&request.text);
        }
        Ok(request)
    }
}

fn carrying_out(tasks: &str) -> String {
    format!("Carry out the tasks in {tasks}")
}

/// `raw` as its writer saw it, without quotation marks around all of it.
pub(super) fn cleaned(raw: &str) -> Result<String, BadRequest> {
    match raw.chars().nth(MAX_CHARS) {
        Some(_) => Err(BadRequest::TooLong),
        None => Ok(unquoted(as_seen(raw).trim()).to_owned()),
    }
}

/// Whether a text opens with `/name` or `/plugin:name`. A path such as `/api/users` is no call.
pub fn calls_a_plugin(text: &str) -> bool {
    let name = text.split_whitespace().next().and_then(|word| word.strip_prefix('/'));
    name.is_some_and(|name| {
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c))
    })
}
