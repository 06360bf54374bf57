//! What is said on a pull request: commands, markers and where findings go.
