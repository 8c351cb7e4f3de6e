//! Most requests change no wait. They are told from their text, before anything is parsed.

use waitknot_object::kinds::TABLE;

use crate::declares_waits;
use crate::json::Skimmer;

/// Whether it is for a subresource, or an update of only status, finalizers, labels or `spec.suspend`.
pub fn is_idle(payload: &[u8]) -> bool {
    let (mut operation, mut subresource) = (&[][..], &[][..]);
    let (mut new, mut old) = (None, None);
    let read = Skimmer::new(payload).field(b"request", |json| {
        json.fields(|key, json| match key {
            b"operation" => json.text(&mut operation),
            b"subResource" => json.text(&mut subresource),
            b"object" => read_waits(json, &mut new),
            b"oldObject" => read_waits(json, &mut old),
            _ => json.skip(),
        })
    });
    read.is_some()
        && (!subresource.is_empty() || (operation == b"UPDATE" && new.is_some() && new == old))
}

/// The fields of an object that can make a wait, each with its text. The API server writes equal values alike.
fn read_waits<'t>(json: &mut Skimmer<'t>, into: &mut Option<Vec<[&'t [u8]; 2]>>) -> Option<()> {
    if json.peek()? != b'{' {
        return json.skip();
    }
    let fields = into.insert(Vec::with_capacity(16));
    let mut keep = |is_kept: bool, key, json: &mut Skimmer<'t>| {
        let value = json.spanned(Skimmer::skip)?;
        fields.extend(is_kept.then_some([key, value]));
        Some(())
    };
    json.fields(|key, json| match key {
        b"spec" => json.fields(|key, json| keep(key != b"suspend", key, json)),
        b"metadata" => json.field(b"annotations", |json| {
            json.fields(|key, json| keep(declares_waits(key), key, json))
        }),
        b"apiVersion" | b"kind" | b"status" => json.skip(),
        _ => keep(is_listed_for(key), key, json),
    })
}

/// Whether the policy lists some kind for this key at its top, as it lists webhook configurations for `webhooks`.
fn is_listed_for(key: &[u8]) -> bool {
    let mut lists = TABLE.iter().filter_map(|row| row.admission).filter(|read| read.verb == "list");
    str::from_utf8(key).is_ok_and(|key| lists.any(|read| read.keeps(key)))
}
