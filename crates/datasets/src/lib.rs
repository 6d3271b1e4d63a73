//! Toy data sets, MNIST, file readers, splits and batches on ndarray.
