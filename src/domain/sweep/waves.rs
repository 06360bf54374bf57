//! Cuts the ranked files into waves that the run can still afford.

use std::{ops::Range, time::Duration};

use super::risk::DueFile;
use crate::domain::{policy::Limits, role::Critic, spend::Spend};

/// The critics whose findings a test can show.
pub const CRITICS: [Critic; 2] = [Critic::Correctness, Critic::Security];

/// Models read a long listing less closely, and a wave is the most that an interruption loses.
const MAX_FILES: usize = 8;
const MAX_BYTES: usize = 40_000;

const BYTES_PER_TOKEN: u64 = 3;
const TOKENS_OF_INSTRUCTIONS: u64 = 2_000;

/// Until a wave has shown better, tool calls and the verifier are taken to triple the cost.
const FIRST_MARKUP: u64 = 3;

/// Plans each wave from what the earlier ones have cost.
#[derive(Debug, Clone)]
pub struct WavePlanner {
    limits: Limits,
    max_bytes: usize,
    /// The tokens that it took to show the earlier waves once to each critic.
    shown: u64,
    /// The tokens that they took in all.
    cost: u64,
    longest: Duration,
}

impl WavePlanner {
    /// `packet_bytes` is the most code that the model can be shown at once.
    pub fn new(limits: Limits, packet_bytes: usize) -> Self {
        let max_bytes = packet_bytes.min(MAX_BYTES);
        Self { limits, max_bytes, shown: 0, cost: 0, longest: Duration::ZERO }
    }

    /// The files of `due` that are next, or else the setting that leaves room for none. A file that
    /// is too dear is passed over, so that it cannot hold up the rest.
    pub fn next(
        &self,
        due: &[DueFile],
        spent: Spend,
        time_left: Duration,
    ) -> Result<Range<usize>, &'static str> {
        if time_left <= self.longest {
            return Err("limits.minutes");
        }
        let (tokens_left, limit) = self.tokens_left(spent);
        // A guess must not keep a sweep from reading anything.
        let least = |bytes| if self.shown == 0 { tokens_to_show(bytes) } else { self.price(bytes) };
        let start = due.iter().position(|file| least(file.bytes) <= tokens_left).ok_or(limit)?;
        let mut bytes = due[start].bytes;
        let more = due[start + 1..].iter().take(MAX_FILES - 1).take_while(|file| {
            bytes += file.bytes;
            bytes <= self.max_bytes && self.price(bytes) <= tokens_left
        });
        Ok(start..start + 1 + more.count())
    }

    pub fn record(&mut self, wave: &[DueFile], tokens: u64, took: Duration) {
        self.shown += tokens_to_show(wave.iter().map(|file| file.bytes).sum());
        self.cost = self.cost.saturating_add(tokens);
        self.longest = self.longest.max(took);
    }

    fn price(&self, bytes: usize) -> u64 {
        let once = tokens_to_show(bytes);
        let observed = once.saturating_mul(self.cost).checked_div(self.shown);
        observed.map_or(once * FIRST_MARKUP, |observed| observed.max(once))
    }

    /// The tokens that the tighter limit allows, and its name.
    fn tokens_left(&self, spent: Spend) -> (u64, &'static str) {
        let by_tokens = (self.limits.tokens.saturating_sub(spent.tokens()), "limits.tokens");
        match self.limits.dollars {
            Some(limit) if spent.dollars >= limit => (0, "limits.dollars"),
            Some(limit) if spent.dollars > 0.0 && spent.tokens() > 0 => {
                let tokens = (limit / spent.dollars - 1.0) * spent.tokens() as f64;
                by_tokens.min((tokens as u64, "limits.dollars"))
            }
            _ => by_tokens,
        }
    }
}

fn tokens_to_show(bytes: usize) -> u64 {
    CRITICS.len() as u64 * (TOKENS_OF_INSTRUCTIONS + bytes as u64 / BYTES_PER_TOKEN)
}
