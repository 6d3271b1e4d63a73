//! NumPy's legacy random stream.

use std::convert::Infallible;
use std::ops::Range;

use ndarray::{Array, Array2, IntoDimension, aview1};
use rand_mt::Mt;

use crate::Result;
use crate::error::{require, require_non_negative};

/// A Mersenne Twister that draws the same numbers as `np.random.RandomState`.
///
/// Every shuffle and generator in this crate draws from it, so a seed's results never change between
/// releases. Arrays are filled in row-major order, and allocated as by `Array::zeros`. It is also a
/// [`rand::Rng`].
///
/// ```
/// use gradflow_datasets::RandomState;
///
/// // np.random.seed(10); np.random.randn(2)
/// let mean = RandomState::new(10).standard_normal(2);
/// assert!((mean[0] - 1.3315865).abs() < 1e-7);
/// assert_eq!(RandomState::new(0).permutation(5), [2, 0, 1, 3, 4]);
/// ```
#[derive(Clone, Debug)]
pub struct RandomState {
    bits: Mt,
    /// The polar method makes normals in pairs, and NumPy keeps the second for the next draw.
    spare_normal: Option<f64>,
}

impl RandomState {
    /// `RandomState(seed)`. NumPy refuses seeds past 32 bits; here they act as `RandomState([low, high])`.
    pub fn new(seed: u64) -> Self {
        let bits = match u32::try_from(seed) {
            Ok(seed) => Mt::new(seed),
            Err(_) => Mt::new_with_key([seed as u32, (seed >> 32) as u32]),
        };
        Self { bits, spare_normal: None }
    }

    /// `rand()`: one value in `[0, 1)`.
    pub fn next_uniform(&mut self) -> f64 {
        let high = u64::from(self.bits.next_u32() >> 5);
        let low = u64::from(self.bits.next_u32() >> 6);
        (high << 26 | low) as f64 / (1u64 << 53) as f64
    }

    /// `randn()`: one standard normal value.
    pub fn next_normal(&mut self) -> f64 {
        if let Some(spare) = self.spare_normal.take() {
            return spare;
        }
        loop {
            let x = 2.0 * self.next_uniform() - 1.0;
            let y = 2.0 * self.next_uniform() - 1.0;
            let squared_radius = x * x + y * y;
            if squared_radius < 1.0 && squared_radius != 0.0 {
                let stretch = (-2.0 * squared_radius.ln() / squared_radius).sqrt();
                self.spare_normal = Some(stretch * x);
                return stretch * y;
            }
        }
    }

    /// `randint(end)`: one number in `0..end`, such as an index. Fails if `end` is 0.
    pub fn next_below(&mut self, end: usize) -> Result<usize> {
        require(end > 0, "the end of the range", "at least 1", end)?;
        Ok(self.below(end))
    }

    /// `uniform(range.start, range.end, shape)`. Over `0.0..1.0` this is also `rand` and `random_sample`.
    pub fn uniform<S: IntoDimension>(&mut self, range: Range<f64>, shape: S) -> Array<f64, S::Dim> {
        let width = range.end - range.start;
        Array::from_shape_simple_fn(shape, || range.start + width * self.next_uniform())
    }

    /// `standard_normal(shape)`, which is also `randn(*shape)`.
    pub fn standard_normal<S: IntoDimension>(&mut self, shape: S) -> Array<f64, S::Dim> {
        Array::from_shape_simple_fn(shape, || self.next_normal())
    }

    /// `normal(mean, deviation, shape)`. Fails if `deviation` is negative or not finite.
    pub fn normal<S: IntoDimension>(
        &mut self,
        mean: f64,
        deviation: f64,
        shape: S,
    ) -> Result<Array<f64, S::Dim>> {
        require_non_negative("the standard deviation", deviation)?;
        Ok(Array::from_shape_simple_fn(shape, || mean + deviation * self.next_normal()))
    }

    /// `multivariate_normal(mean, np.eye(len(mean)), rows)`.
    ///
    /// The covariance is always the identity: for any other, NumPy's points depend on the signs that its
    /// LAPACK library gives to singular vectors. Multiply [`standard_normal`](Self::standard_normal) rows by
    /// a square root of the covariance to draw from that distribution.
    pub fn multivariate_normal(&mut self, mean: &[f64], rows: usize) -> Array2<f64> {
        self.standard_normal((rows, mean.len())) + aview1(mean)
    }

    /// `randint(range.start, range.end, shape)`. Fails if the range is empty.
    pub fn randint<S: IntoDimension>(&mut self, range: Range<i64>, shape: S) -> Result<Array<i64, S::Dim>> {
        require(!range.is_empty(), "the range", "non-empty", format_args!("{range:?}"))?;
        let largest_offset = range.end.abs_diff(range.start) - 1;
        Ok(Array::from_shape_simple_fn(shape, || {
            range.start.wrapping_add_unsigned(self.up_to(largest_offset))
        }))
    }

    /// `shuffle(items)`.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// `permutation(len)`: the numbers `0..len`, shuffled.
    pub fn permutation(&mut self, len: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..len).collect();
        self.shuffle(&mut order);
        order
    }

    /// `randint(end)`, for an `end` above zero.
    pub(crate) fn below(&mut self, end: usize) -> usize {
        self.up_to(end as u64 - 1) as usize
    }

    /// Masks and rejects, taking as many words from the stream as NumPy does: none, one or two a try.
    fn up_to(&mut self, largest: u64) -> u64 {
        if largest == 0 {
            return 0;
        }
        let mask = u64::MAX >> largest.leading_zeros();
        loop {
            let bits = if mask > u32::MAX.into() { self.two_words() } else { self.bits.next_u32().into() };
            if bits & mask <= largest {
                return bits & mask;
            }
        }
    }

    fn two_words(&mut self) -> u64 {
        u64::from(self.bits.next_u32()) << 32 | u64::from(self.bits.next_u32())
    }
}

impl rand::TryRng for RandomState {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.bits.next_u32())
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.two_words())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.bits.fill_bytes(bytes);
        Ok(())
    }
}
