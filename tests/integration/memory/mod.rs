//! Memory, from one fresh Action run to the next and on the command line.

mod action;
mod local;
