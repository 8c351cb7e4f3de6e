//! Kubernetes' quantities, such as `100m` and `2Gi`.

use serde_json::Value;

const SUFFIXES: [(&str, f64); 15] = [
    ("Ki", 1024.0),
    ("Mi", 1_048_576.0),
    ("Gi", 1_073_741_824.0),
    ("Ti", 1_099_511_627_776.0),
    ("Pi", 1_125_899_906_842_624.0),
    ("Ei", 1_152_921_504_606_846_976.0),
    ("n", 1e-9),
    ("u", 1e-6),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("E", 1e18),
];

/// In thousandths, so that sums are exact.
pub(super) fn parse(value: &Value) -> Option<i128> {
    let amount = match value {
        Value::String(text) => {
            let scaled = SUFFIXES
                .iter()
                .find_map(|&(suffix, scale)| Some((text.strip_suffix(suffix)?, scale)));
            let (number, scale) = scaled.unwrap_or((text, 1.0));
            number.parse::<f64>().ok()? * scale
        }
        other => other.as_f64()?,
    };
    // No cluster has more, and sums of these cannot overflow.
    (amount.abs() < 1e21).then(|| (amount * 1e3).round() as i128)
}
