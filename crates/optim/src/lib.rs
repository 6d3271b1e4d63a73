//! Optimizers for gradflow, written as graph expressions.
