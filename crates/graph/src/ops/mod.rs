//! The methods that add ops to a graph, by family.

mod control;
mod elementwise;
mod images;
mod index;
mod layout;
mod operators;
mod random;
mod reduce;
mod sources;
mod stable;

pub use control::Mode;
