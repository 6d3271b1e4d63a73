//! Figures, checked by reading back the PNG, SVG and GIF that they produce.

#[cfg(feature = "gif")]
mod animation;
mod axes;
mod bad_input;
mod layers;
mod rendered;
