//! The twenty runs and what each must show.

mod basics;
mod hidden;
mod mnist;
mod regression;

use super::trial::Trial;

pub struct Run {
    pub name: &'static str,
    pub about: &'static str,
    pub judge: fn(&mut Trial) -> anyhow::Result<()>,
}

macro_rules! runs {
    ($($name:literal, $judge:path, $about:literal;)*) => {
        pub const RUNS: &[Run] = &[$(Run { name: $name, about: $about, judge: $judge }),*];
    };
}

runs! {
    "hello", basics::hello, "Two placeholders and their product";
    "tensors", basics::tensors, "Names, dtypes and shapes";
    "arithmetic", basics::arithmetic, "A placeholder of unknown rank and a variable";
    "matmul", basics::matmul, "The matrix product of two variables";
    "one-hot", basics::one_hot, "Categories as zeros and ones";
    "losses", basics::losses, "The common losses and penalties";
    "logistic-moons", regression::moons, "Logistic regression on two moons";
    "logistic-circles", regression::circles, "Logistic regression fails on circles";
    "logistic-linear", regression::linear, "Logistic regression on separable clusters";
    "logistic-moons-as-published", regression::as_published, "Moons with the original's extra steps";
    "mlp-toy-sets", hidden::toy_sets, "A hidden layer on moons and circles";
    "tumour-binary", regression::tumour_binary, "A sigmoid unit on two classes";
    "tumour-multiclass", regression::tumour_multiclass, "Softmax regression on three classes";
    "contour", basics::contour, "Filled contours of a function";
    "xor", hidden::xor, "The smallest network for XOR, and a wider one";
    "xor-dropout", hidden::xor_dropout, "Dropout with a fed keep probability";
    "regularization", hidden::regularization, "Five cures for overfitting";
    "mnist-digits", mnist::digits, "Reading and drawing MNIST";
    "mnist-softmax", mnist::softmax, "Softmax regression on MNIST";
    "mnist-mlp", mnist::mlp, "A hidden layer on MNIST";
}
