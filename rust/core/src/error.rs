//! Everything that can go wrong.

/// Why a call gave no result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The data or a parameter is unusable; the text names the cause.
    #[error("{0}")]
    Invalid(String),
    /// An allocation of this many bytes was refused.
    #[error("unable to allocate {} for this request", readable(*.0))]
    OutOfMemory(u128),
    /// [`Job::cancel`](crate::Job::cancel) was called.
    #[error("cancelled")]
    Cancelled,
}

/// The result of any fallible call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

fn readable(bytes: u128) -> String {
    match bytes as f64 / f64::from(1 << 20) {
        mib if mib < 1024.0 => format!("{mib:.1} MiB"),
        mib => format!("{:.1} GiB", mib / 1024.0),
    }
}

/// Returns [`Error::Invalid`] with the formatted text unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    }};
}
pub(crate) use require;
