//! What every audit of a receipt shares.

/// The descriptions of the `possible` contradictions whose conditions hold.
pub fn those_present(possible: &[(bool, &str)]) -> Vec<String> {
    possible.iter().filter(|(holds, _)| *holds).map(|(_, what)| (*what).to_owned()).collect()
}
