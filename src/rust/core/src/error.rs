//! Why a computation stopped. The caller words the message for users.

use std::fmt;

#[derive(Debug, Clone, PartialEq)]
pub enum Error {
    /// The caller asked to stop.
    Cancelled,
    /// The input breaks a precondition, which the text names.
    Invalid(String),
    /// The arithmetic broke down at the step that the text names.
    Numerical(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// `Ok` if the precondition holds, and otherwise `Invalid` with its description.
    pub fn require(holds: bool, precondition: &str) -> Result<()> {
        if holds {
            Ok(())
        } else {
            Err(Self::Invalid(precondition.into()))
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cancelled => formatter.write_str("cancelled"),
            Self::Invalid(text) | Self::Numerical(text) => formatter.write_str(text),
        }
    }
}

impl std::error::Error for Error {}
