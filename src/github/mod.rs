//! Authentication, event payloads and the few API calls that we make.
