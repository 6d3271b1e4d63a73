//! Vectorized CPU kernels for gradflow: fused loops, reductions and matrix products.
