//! `fix coverage`.

use anyhow::Result;

use super::Local;
use crate::gate::RunEnd;

impl Local<'_> {
    pub(super) fn fix_coverage(&self, _base: Option<&str>) -> Result<RunEnd> {
        todo!()
    }
}
