//! The engine through its public API. One binary, since each takes seconds to link.

mod bad_input;
mod calls;
mod conformance;
mod conveniences;
mod epochs;
mod handles;
mod images;
mod layering;
mod layers;
mod messages;
mod ops;
mod optimizers;
mod pitfalls;
mod plans;
mod random_graphs;
mod randomness;
mod support;
mod threads;
