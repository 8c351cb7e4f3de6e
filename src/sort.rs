//! One stable sort for all types. The standard one is compiled anew for each use, at 4 kB of a module each time.

use std::cmp::Ordering;

/// Like `sort_by_cached_key`.
pub(crate) fn sort_by_key<T, K: Ord>(items: &mut Vec<T>, key: impl Fn(&T) -> K) {
    let keys: Vec<K> = items.iter().map(key).collect();
    let mut unsorted: Vec<Option<T>> = items.drain(..).map(Some).collect();
    for position in order(keys.len(), &|a, b| keys[a].cmp(&keys[b])) {
        items.extend(unsorted[position].take());
    }
}

fn order(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions = Vec::from_iter(0..count);
    positions.sort_by(|&a, &b| compare(a, b));
    positions
}

#[cfg(test)]
mod tests {
    #[test]
    fn equal_keys_keep_their_order() {
        let mut words = vec!["ccc", "bb", "z", "aa", "y"];
        super::sort_by_key(&mut words, |word| word.len());
        assert_eq!(words, ["z", "y", "bb", "aa", "ccc"]);
    }
}
