//! Dishonest and honest changes, put through the gate.
