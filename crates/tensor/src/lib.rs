//! Dtypes, shapes and host tensors for gradflow.
