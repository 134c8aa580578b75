//! What a running sender does by itself. [`run`] has two loops: one takes [turns](turn) at the queue,
//! and the other does the [chores] that are too long for a request.

mod chores;
mod claim;
mod retention;
mod review;
mod run;
mod sweep;
mod turn;
