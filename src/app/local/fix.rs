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
        let end = match &args.subject {
            Some(FixSubject::Coverage) => return self.fix_coverage(base, args.output.format),
            Some(FixSubject::Conflicts) => self.fix_conflicts(base)?,
            Some(FixSubject::Finding(id)) => return self.fix_findings(Some(id), base, format),
            None => return self.fix_findings(None, base, format),
        };
        self.present(end, format)
    }
}
