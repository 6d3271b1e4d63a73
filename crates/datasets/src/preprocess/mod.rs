//! Encoders and scalers.

mod one_hot;
mod scaler;

pub use one_hot::{OneHotEncoder, UnknownCategory, one_hot};
pub use scaler::StandardScaler;

use crate::error::require;
use crate::{Error, Result};

fn require_rows_to_fit(rows: usize) -> Result<()> {
    require(rows > 0, "the number of rows to fit on", "at least 1", rows)
}

fn require_columns(expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::ColumnMismatch { expected, found }) }
}
