//! Critics, refine passes and rollback.
