//! Mirrors, worktrees, diffs, commits and pushes.
