//! Storage quotas.

pub struct Account {
    pub quota: u64,
    /// May exceed the quota after a downgrade.
    pub used: u64,
}

impl Account {
    pub fn is_full(&self) -> bool {
        self.used >= self.quota
    }
}
