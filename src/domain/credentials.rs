//! Recognises credentials, and keeps them out of what we write.
