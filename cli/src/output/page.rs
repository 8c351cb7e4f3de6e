//! A rule's page, for a terminal.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{BOLD, DIM, width};

pub fn render(markdown: &str) -> String {
    let (mut page, mut text) = (String::new(), String::new());
    let (mut headings, mut cells) = (Vec::new(), Vec::new());
    let mut add = |text: &str, first: &str, further: &str| {
        let options = textwrap::Options::new(width()).break_words(false);
        page += &textwrap::fill(text, options.initial_indent(first).subsequent_indent(further));
        page.push('\n');
    };
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        let end = match event {
            Event::Text(more) | Event::InlineHtml(more) => {
                text += &more;
                continue;
            }
            Event::Code(code) => {
                text += &format!("{BOLD}{code}{BOLD:#}");
                continue;
            }
            Event::SoftBreak => {
                text.push(' ');
                continue;
            }
            Event::Start(Tag::TableHead) => {
                headings.clear();
                continue;
            }
            Event::End(TagEnd::Link | TagEnd::Emphasis | TagEnd::Strong) => continue,
            Event::End(end) => end,
            _ => continue,
        };
        let text = std::mem::take(&mut text);
        match end {
            TagEnd::Heading(_) => add(&format!("{BOLD}{}{BOLD:#}\n", text.to_uppercase()), "", ""),
            TagEnd::Paragraph => add(&(text + "\n"), "", ""),
            TagEnd::Item => add(&text, "  - ", "    "),
            TagEnd::CodeBlock => {
                text.lines().for_each(|line| add(line, "    ", "        "));
                add("", "", "");
            }
            TagEnd::TableCell => cells.push(text),
            TagEnd::TableHead => headings.append(&mut cells),
            // Cells hold whole sentences, so a row is written downwards.
            TagEnd::TableRow => {
                for (column, (heading, cell)) in headings.iter().zip(cells.drain(..)).enumerate() {
                    let first = if column == 0 { "  - " } else { "    " };
                    add(&format!("{DIM}{heading}:{DIM:#} {cell}"), first, "      ");
                }
            }
            TagEnd::Table | TagEnd::List(_) => add("", "", ""),
            _ => {}
        }
    }
    page.trim_end().to_owned() + "\n"
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_page_loses_its_marks_and_keeps_its_words() {
        let markdown = "# Rule\n\nSee [`this`](a.md).\n\n| When | Then |\n|---|---|\n| a | b |\n\n```yaml\na:\n  b: c\n```\n";
        let page = anstream::adapter::strip_str(&super::render(markdown)).to_string();
        assert_eq!(page, "RULE\n\nSee this.\n\n  - When: a\n    Then: b\n\n    a:\n      b: c\n");
    }
}
