//! Vectorized CPU kernels, and the [`Program`] that runs a fixed list of them with no allocation.
//!
//! Each kernel is written once and compiled for AVX-512, AVX2, NEON and plain Rust; the best one
//! that the CPU has is chosen at run time. This is the only gradflow crate with `unsafe` code. Its
//! interface is safe: a [`Builder`] checks every step against the sizes of its buffers.
//!
//! ```
//! use gradflow_kernels::{Binary, Builder, Elem, Instruction, Isa, Slice, SliceMut, Source, Unary, Workspace};
//!
//! // out = sqrt(x * x + x), in one pass.
//! let mut builder = Builder::new(Isa::best());
//! let (x, out) = (builder.input(Elem::F32, 3), builder.output(Elem::F32, 3));
//! let x = Source::full(x);
//! let code = [
//!     Instruction::Load(x),
//!     Instruction::Unary(Unary::Square),
//!     Instruction::Binary(Binary::Add, x),
//!     Instruction::Unary(Unary::Sqrt),
//!     Instruction::Store(out),
//! ];
//! builder.map(Elem::F32, [1, 1, 3], &code);
//!
//! let mut result = [0.0f32; 3];
//! let inputs = [Slice::F32(&[0.0, 0.125, 0.5625])];
//! builder.finish().run(&mut Workspace::default(), &mut [], &inputs, &mut [SliceMut::F32(&mut result)])?;
//! assert_eq!(result, [0.0, 0.375, 0.9375]);
//! # Ok::<(), gradflow_kernels::Failure>(())
//! ```

#![allow(unsafe_code, reason = "kernels address their checked buffers through raw pointers")]
#![allow(clippy::needless_range_loop, reason = "indexed loops of constant length unroll into registers")]

mod buffer;
mod copy;
mod elem;
mod index;
mod isa;
mod map;
mod matmul;
mod pace;
mod pool;
mod program;
mod random;
mod scan;
mod simd;
mod slow_build;
mod split;
mod team;
mod windows;

pub use buffer::{Buffer, OutOfMemory};
pub use copy::{CopyAxis, Strided};
pub use elem::{Elem, Number, Slice, SliceMut};
pub use index::{Picks, duplicates_scratch_len};
pub use isa::{Isa, UnknownIsa};
pub use map::{Binary, Instruction, MAX_TEMPS, Reduction, Source, Spans, Unary};
pub use matmul::{Convolution, Factor, Product, Spread};
pub use pool::{Flow, Pool};
pub use program::{Builder, Cause, Failure, HostFn, Program, Routine, Slot, Workspace};
pub use random::{Draw, mix};
pub use scan::Axis;
pub use team::Threads;
pub use windows::{Slide, Windows};
