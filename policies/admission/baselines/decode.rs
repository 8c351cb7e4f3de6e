//! Only decodes the release record in a Secret: base64 twice, gzip and JSON. The manifest stays text.

mod guest;

use std::hint::black_box;
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

fn work(payload: &[u8]) -> guest::Outcome {
    let payload: Value = serde_json::from_slice(payload)?;
    let stored = payload["request"]["object"]["data"]["release"].as_str().ok_or("no record")?;
    let packed = BASE64_STANDARD.decode(BASE64_STANDARD.decode(stored)?)?;
    let mut json = Vec::new();
    flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut json)?;
    black_box(serde_json::from_slice::<Value>(&json)?);
    Ok(())
}
