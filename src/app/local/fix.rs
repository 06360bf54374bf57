//! `fix`: from something to repair to a proposal that waits.

use anyhow::Result;

use super::Local;
use crate::app::{
    Exit,
    cli::{FixArgs, FixSubject},
};

impl Local<'_> {
    pub fn fix(&self, args: &FixArgs) -> Result<Exit> {
        let (base, format) = (args.base.as_deref(), args.output.format);
        match &args.subject {
            Some(FixSubject::Coverage) => self.fix_coverage(base, format),
            Some(FixSubject::Conflicts) => self.fix_conflicts(base, format),
            Some(FixSubject::Finding(id)) => self.fix_findings(Some(id), base, format),
            None => self.fix_findings(None, base, format),
        }
    }
}
