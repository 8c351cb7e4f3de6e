//! A chart's templates and values.

/// A chart's templates and values.
#[derive(Clone, Debug)]
pub struct Chart {}
