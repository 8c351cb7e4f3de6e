//! Reads a long stream of YAML documents on all cores.

use std::thread;

use crate::document::{Document, MOST_DOCUMENTS, read_all};

const SMALLEST_PIECE: usize = 1 << 20;

/// `None` for a short text, and for a faulty one: reading that in one go tells the first fault.
pub(super) fn read_side_by_side(text: &str, is_outer: bool) -> Option<Vec<Document>> {
    // YAML also breaks lines at a carriage return alone.
    let has_other_breaks = || text.split('\r').skip(1).any(|rest| !rest.starts_with('\n'));
    if text.len() < 2 * SMALLEST_PIECE || has_other_breaks() {
        return None;
    }
    let cores = thread::available_parallelism().ok()?.get();
    read_pieces(&pieces(text, text.len().div_ceil(cores).max(SMALLEST_PIECE)), is_outer)
}

/// At the start of a line, `---` starts a document wherever it stands.
fn pieces(mut text: &str, size: usize) -> Vec<&str> {
    let mut pieces = Vec::new();
    loop {
        let from = text.ceil_char_boundary(size);
        let is_marker = |&at: &usize| text[at + 3..].starts_with([' ', '\n', '\r']);
        let mut starts = text[from..].match_indices("\n---").map(|(at, _)| from + at + 1);
        let Some(start) = starts.find(is_marker) else { break };
        pieces.push(&text[..start]);
        text = &text[start..];
    }
    pieces.push(text);
    pieces
}

fn read_pieces(pieces: &[&str], is_outer: bool) -> Option<Vec<Document>> {
    let read = |number: usize| {
        let above: usize = pieces[..number].iter().map(|piece| piece.matches('\n').count()).sum();
        let mut documents = read_all(pieces[number], is_outer).ok()?;
        documents.iter_mut().for_each(|document| document.move_down(above as u64));
        Some(documents)
    };
    let (_, others) = pieces.split_first().filter(|(_, others)| !others.is_empty())?;
    thread::scope(|scope| {
        let start = |number| thread::Builder::new().spawn_scoped(scope, move || read(number)).ok();
        let running: Vec<_> = (1..=others.len()).map(start).collect::<Option<_>>()?;
        let mut documents = read(0)?;
        for thread in running {
            documents.append(&mut thread.join().ok()??);
        }
        (documents.len() <= MOST_DOCUMENTS).then_some(documents)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_give_the_documents_and_lines_of_the_whole() {
        let text = "a: é\n--- # one\nb: |\n  ---\n  x\n----: 1\n---\r\n---\nc:\n- &d 1\n- *d\n---";
        let shown = |documents: Vec<Document>| {
            let show = |one: Document| (one.lines.own, one.lines.of("c[1]"), one.body.into_value());
            documents.into_iter().map(show).collect::<Vec<_>>()
        };
        let whole = shown(read_all(text, true).ok().unwrap());
        assert_eq!((whole.len(), pieces(text, 1).len()), (3, 4));
        for size in 1..30 {
            assert_eq!(shown(read_pieces(&pieces(text, size), true).unwrap()), whole, "{size}");
        }
        assert!(read_pieces(&pieces("a: 1\n---\nb: [\n", 1), true).is_none());
    }
}
