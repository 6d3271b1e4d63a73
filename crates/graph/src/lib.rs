//! Computation graphs with placeholders, variables and shape inference.
