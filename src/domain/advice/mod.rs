//! Notices what keeps going wrong in a repository's runs, and names the cure.
//!
//! A piece of [`News`] becomes an [`Observation`] of symptoms, which the [`History`] tallies. A
//! symptom that is seen often enough, and that the [`Present`] has not cured, gets a
//! [`Prescription`].

mod cure;
mod dismissals;
mod edit;
mod history;
mod likeness;
mod observation;
mod piece;
mod present;
mod receipt;
mod settings;
mod symptom;
mod tally;
#[cfg(test)]
mod tests;
mod wording;

pub use self::{
    cure::{Cure, NotApplied, Prescription},
    dismissals::{dismiss_by_settings, dismissed_by_people},
    edit::{Applied, Edit, is_own_configuration},
    history::History,
    observation::{News, Observation, Occasion},
    piece::Advice,
    present::{Present, recipe_of},
    settings::edited,
};
