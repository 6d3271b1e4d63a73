//! Train and serve small and mid-sized neural networks, fast on a CPU.
