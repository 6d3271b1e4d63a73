/// Rows of one width, back to back. By default they have a value for each input of a schema.
#[derive(Debug, Clone)]
pub(crate) struct Rows<T = f64> {
    pub(crate) values: Vec<T>,
    pub(crate) width: usize,
}

impl<T: Copy> Rows<T> {
    /// There must be a column, and all must be of one length.
    pub(crate) fn from_columns(columns: &[impl AsRef<[T]>]) -> Self {
        let rows = columns[0].as_ref().len();
        let mut values = Vec::with_capacity(rows * columns.len());
        (0..rows).for_each(|row| values.extend(columns.iter().map(|column| column.as_ref()[row])));
        Self { values, width: columns.len() }
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len() / self.width
    }

    #[cfg(feature = "train")]
    pub(crate) fn row(&self, row: usize) -> &[T] {
        &self.values[row * self.width..][..self.width]
    }

    #[cfg(feature = "train")]
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let mut values = Vec::with_capacity(rows.len() * self.width);
        rows.iter().for_each(|&row| values.extend_from_slice(self.row(row)));
        Self { values, width: self.width }
    }
}
