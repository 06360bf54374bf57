//! A receipt's findings as SARIF 2.1.0.
