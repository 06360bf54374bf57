//! Handles one event: authorise, run, publish, and hold the OUTPUT gate.
