//! The largest input that is taken. Anything larger is refused as soon as it is met.

/// Columns in a table.
pub const MAX_COLUMNS: usize = 50_000;
/// Classes of a target.
pub const MAX_CLASSES: usize = 2_000;
/// Bytes in a cell.
pub const MAX_CELL_BYTES: usize = 1 << 20;
/// Bytes in a row.
pub const MAX_ROW_BYTES: usize = 16 << 20;
/// Rows in a table in memory. Predicting from a stream has no such limit.
pub const MAX_ROWS: usize = u32::MAX as usize;
/// Weights in one network of a model.
pub const MAX_WEIGHTS: usize = 50_000_000;
