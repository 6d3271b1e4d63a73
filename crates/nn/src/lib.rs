//! Layers, initializers, losses and penalties for gradflow.
