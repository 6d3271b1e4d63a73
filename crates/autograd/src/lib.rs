//! Reverse-mode differentiation of gradflow graphs, to any order.
