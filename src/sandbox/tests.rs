//! Real processes under each back end.
