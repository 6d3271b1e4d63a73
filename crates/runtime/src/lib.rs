//! Compiles gradflow graphs into plans and runs them.
