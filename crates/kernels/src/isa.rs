//! The choice of instruction set.

use std::fmt;
use std::sync::OnceLock;

use fearless_simd::Level;

/// An instruction set that this CPU has.
#[derive(Debug, Clone, Copy)]
pub struct Isa(pub(crate) Token);

/// Holding a token proves that its instructions can run.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Token {
    Portable,
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
}

/// A name that is no instruction set.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("GRADFLOW_SIMD is `{0}`; set it to avx512, avx2, neon or portable, or unset it")]
pub struct UnknownIsa(pub String);

const WEAKEST_FIRST: [&str; 4] = ["portable", "neon", "avx2", "avx512"];

impl Isa {
    /// Plain Rust, which runs anywhere.
    pub const PORTABLE: Self = Self(Token::Portable);

    /// Every instruction set that this CPU has, the weakest first.
    pub fn available() -> Vec<Self> {
        let level = Level::new();
        #[cfg(target_arch = "x86_64")]
        let vector = [level.as_avx2().map(Token::Avx2), level.as_avx512().map(Token::Avx512)];
        #[cfg(target_arch = "aarch64")]
        let vector = [level.as_neon().map(Token::Neon)];
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let (vector, _) = ([None], level);
        [Token::Portable].into_iter().chain(vector.into_iter().flatten()).map(Self).collect()
    }

    /// The strongest instruction set that this CPU has.
    pub fn best() -> Self {
        Self::available().pop().unwrap_or(Self::PORTABLE)
    }

    /// The strongest that this CPU has, up to the one named: `avx512`, `avx2`, `neon` or `portable`.
    pub fn capped(name: &str) -> Result<Self, UnknownIsa> {
        let rank = |name: &str| WEAKEST_FIRST.iter().position(|known| known.eq_ignore_ascii_case(name));
        let cap = rank(name.trim()).ok_or_else(|| UnknownIsa(name.into()))?;
        Ok(Self::available().into_iter().rfind(|isa| rank(isa.name()) <= Some(cap)).unwrap_or(Self::PORTABLE))
    }

    /// [`best`](Self::best), capped by the environment variable `GRADFLOW_SIMD` as it was at first use.
    pub fn from_env() -> Result<Self, UnknownIsa> {
        static CHOICE: OnceLock<Result<Isa, UnknownIsa>> = OnceLock::new();
        let choose = || match std::env::var_os("GRADFLOW_SIMD").filter(|name| !name.is_empty()) {
            Some(name) => Self::capped(&name.to_string_lossy()),
            None => Ok(Self::best()),
        };
        CHOICE.get_or_init(choose).clone()
    }

    #[inline]
    fn traits(self) -> (&'static str, usize) {
        match self.0 {
            Token::Portable => ("portable", 16),
            #[cfg(target_arch = "aarch64")]
            Token::Neon(_) => ("neon", 16),
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(_) => ("avx2", 32),
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(_) => ("avx512", 64),
        }
    }

    /// The name, as `GRADFLOW_SIMD` spells it.
    pub fn name(self) -> &'static str {
        self.traits().0
    }

    /// The elements in one vector. Integer kernels are always portable.
    #[inline]
    pub fn lanes(self, elem: crate::Elem) -> usize {
        (if elem.is_float() { self } else { Self::PORTABLE }).traits().1 / elem.size()
    }
}

impl PartialEq for Isa {
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(&self.0) == std::mem::discriminant(&other.0)
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Evaluates `$body` with the token `$s` of an instruction set.
macro_rules! with_token {
    ($isa:expr, $s:ident => $body:expr) => {
        match $isa.0 {
            $crate::isa::Token::Portable => {
                let $s = fearless_simd::Fallback::new();
                $body
            }
            #[cfg(target_arch = "aarch64")]
            $crate::isa::Token::Neon($s) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::isa::Token::Avx2($s) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::isa::Token::Avx512($s) => $body,
        }
    };
}

/// Evaluates `$body` with a token `$s` and an element type `$T`. Integers are too rare in training
/// to be worth compiling for each instruction set.
macro_rules! dispatch {
    ($isa:expr, $elem:expr, $s:ident, $T:ident => $body:expr) => {
        match $elem {
            $crate::Elem::F32 => { type $T = f32; $crate::isa::with_token!($isa, $s => $body) }
            $crate::Elem::F64 => { type $T = f64; $crate::isa::with_token!($isa, $s => $body) }
            $crate::Elem::I32 => { type $T = i32; let $s = fearless_simd::Fallback::new(); $body }
            $crate::Elem::I64 => { type $T = i64; let $s = fearless_simd::Fallback::new(); $body }
        }
    };
}

pub(crate) use {dispatch, with_token};
