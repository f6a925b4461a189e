//! The caller's sparse matrix.

use std::ops::Range;

use crate::Result;
use crate::error::require;

/// A matrix in compressed sparse rows.
#[derive(Debug, Clone, Copy)]
pub struct Csr<'a> {
    /// Where each row starts, and then where the last one ends.
    pub starts: &'a [i64],
    /// The column of each entry.
    pub columns: &'a [i32],
    /// The value of each entry.
    pub values: &'a [f64],
}

impl Csr<'_> {
    /// The number of rows. Without a number of `columns`, the matrix must be square.
    pub(crate) fn check_shape(&self, columns: Option<usize>) -> Result<usize> {
        let (n, stored) = (self.starts.len().saturating_sub(1), self.columns.len());
        require!(
            (1..1 << 31).contains(&n)
                && self.starts[0] == 0
                && self.starts.is_sorted()
                && self.starts[n] as usize <= stored
                && self.values.len() == stored,
            "the sparse matrix is empty or malformed"
        );
        let is_inside = |&column: &i32| (column as usize) < columns.unwrap_or(n);
        let used = &self.columns[..self.starts[n] as usize];
        require!(used.iter().all(is_inside), "the sparse matrix has too many columns");
        Ok(n)
    }

    /// The entries of a row.
    pub(crate) fn span(&self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }

    /// Names an entry in an error.
    pub(crate) fn place(&self, entry: usize) -> String {
        let row = self.starts.partition_point(|&start| start as usize <= entry) - 1;
        format!("row {row}, column {}", self.columns[entry])
    }
}
