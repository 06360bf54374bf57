//! `fix`: from the last review's findings to a proposal that waits.

use anyhow::Result;

use super::Local;
use crate::app::{
    Exit,
    cli::{FixArgs, FixSubject},
};

impl Local<'_> {
    pub fn fix(&self, args: &FixArgs) -> Result<Exit> {
        let base = args.base.as_deref();
        let end = match &args.subject {
            Some(FixSubject::Coverage) => self.fix_coverage(base)?,
            Some(FixSubject::Conflicts) => return self.fix_conflicts(base, args.output.format),
            Some(FixSubject::Finding(_)) | None => todo!(),
        };
        self.present(end, args.output.format)
    }
}
