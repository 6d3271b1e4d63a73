//! What the tests that span crates share with `cargo xtask`.

pub mod conformance;
pub mod exports;

/// Runs the Rust snippets of each page in `docs/` as doc tests.
macro_rules! pages {
    ($($page:ident)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../docs/", stringify!($page), ".md"))]
        mod $page {}
    )*};
}

pages!(architecture datasets graphs images layers onnx optimizers plots serving tables training);

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
mod readme {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/image-data.md")]
mod image_data {}
