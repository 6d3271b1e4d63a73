//! Training, scores, callbacks and files, through the public API.

mod augmenting;
mod callbacks;
mod checkpoints;
mod crashes;
mod divergence;
mod fitting;
mod logs;
mod pitfalls;
mod scores;
mod support;
mod weighting;
mod weights;
