//! GitHub: authentication, event payloads, the few calls we make, and the one layer that retries them.
//!
//! A [`Client`] speaks for one repository. Its calls live beside their payloads, one file per subject.
//! Payloads require only the fields that we use, because Enterprise Server and proxies send fewer.

mod actor;
mod api;
mod app;
mod call;
mod checks;
mod ci;
mod ci_event;
mod client;
mod comments;
mod credentials;
mod deliveries;
mod edits;
mod error;
mod event;
mod graphql;
mod identity;
mod ids;
mod issues;
mod key;
mod logs;
mod manifest;
mod merge_group;
mod pacing;
mod pulls;
mod registration;
mod repository;
mod retry;
mod reviews;
mod settings;
mod signature;
mod signed_commits;
mod statuses;
mod threads;
mod wire;

pub use actor::Actor;
pub use api::Api;
pub use app::App;
pub use checks::{Annotation, AnnotationLevel, CheckReport, CheckRun, CheckState, Conclusion};
pub use ci::{ListedCheck, WorkflowJob};
pub use ci_event::CiEnded;
pub use client::Client;
pub use comments::{Comment, ReactionTarget};
pub use edits::LastEdit;
pub use error::{Error, ErrorKind, Result};
pub use event::{Event, EventKind, PullAction};
pub use ids::{CheckRunId, CommentId, Number, RepoName, ReviewCommentId};
pub use issues::Issue;
pub use manifest::CreatedApp;
pub use merge_group::MergeGroup;
pub use pulls::{NewPullRequest, PullRequest, State};
pub use registration::Access;
pub use repository::Repository;
pub use retry::exactly_once;
pub use reviews::{NewReview, NewReviewComment, Review, ReviewComment, ReviewState, Side};
pub use settings::Settings;
pub use signature::verify_signature;
