//! Ranges of versions, as Go's tools write them.

use semver::{Version, VersionReq};

pub fn is_exact(version: &str) -> bool {
    Version::parse(version.trim_start_matches('v')).is_ok()
}

/// Whether a revision is a range, and no branch or tag.
pub fn is_range(revision: &str) -> bool {
    revision.contains(['*', '<', '>', '~', '^']) || revision.ends_with(".x")
}

/// The highest of the tags that the range allows.
pub fn newest<'t>(range: &str, tags: impl Iterator<Item = &'t str>) -> Option<&'t str> {
    let choices: Vec<VersionReq> = range.split("||").filter_map(requirement).collect();
    // A registry's tags have `_` for `+`.
    let parse = |tag: &'t str| {
        Some((Version::parse(&tag.trim_start_matches('v').replace('_', "+")).ok()?, tag))
    };
    let allowed = tags
        .filter_map(parse)
        .filter(|(version, _)| choices.iter().any(|one| one.matches(version)));
    allowed.max().map(|(_, tag)| tag)
}

/// There, spaces separate the parts, and a bare version means only itself.
fn requirement(range: &str) -> Option<VersionReq> {
    let (mut parts, mut sign) = (Vec::new(), "");
    for word in range.split([' ', ',']).filter(|word| !word.is_empty()) {
        let (own, version) =
            word.split_at(word.find(|c| !"<>=~^".contains(c)).unwrap_or(word.len()));
        sign = if own.is_empty() { sign } else { own };
        if !version.is_empty() {
            let is_bare = sign.is_empty() && !version.contains(['*', 'x']);
            parts.push(format!(
                "{}{}",
                if is_bare { "=" } else { sign },
                version.trim_start_matches('v')
            ));
            sign = "";
        }
    }
    VersionReq::parse(&parts.join(",")).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_range_takes_the_newest_tag_that_it_allows() {
        let tags = ["latest", "v1.2.0", "1.10.1", "v2.0.0", "3.0.0-rc.1"];
        for (range, newest) in [
            ("*", Some("v2.0.0")),
            ("1.x", Some("1.10.1")),
            (">= 1.0.0 <v1.5", Some("v1.2.0")),
            ("1.2.0 || 9.x", Some("v1.2.0")),
            ("^4", None),
        ] {
            assert_eq!(super::newest(range, tags.into_iter()), newest, "{range}");
        }
    }
}
