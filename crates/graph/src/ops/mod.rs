//! The methods that add ops to a graph, by family, each beside the rule for its dtype and shape.

mod control;
mod custom;
mod elementwise;
mod images;
mod index;
mod layout;
mod matmul;
mod operators;
mod random;
mod reduce;
mod shapes;
mod sources;
mod stable;
mod variable;

pub use control::Mode;
pub use custom::{BoxError, CustomOp};
pub use variable::Variable;

use crate::infer::Inferred;
use crate::{Op, TensorType};

pub(crate) const SHAPE_RULES: &[fn(&Op, &[&TensorType]) -> Inferred] = &[
    elementwise::infer,
    sources::infer,
    shapes::infer,
    reduce::infer,
    matmul::infer,
    variable::infer,
    layout::infer,
    index::infer,
    images::infer,
    control::infer,
    random::infer,
    custom::infer,
];
