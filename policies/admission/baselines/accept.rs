//! Accepts at once.

mod guest;

fn work(_: &[u8]) -> guest::Outcome {
    Ok(())
}
