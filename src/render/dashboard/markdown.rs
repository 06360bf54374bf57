//! Turns the Markdown of our comments into HTML, so that a page shows what GitHub shows.
//!
//! Every tag is written here. HTML in the input is shown as text, except for the folds and the
//! small print that our comments use. Only web addresses become links, and nothing becomes an image.

use maud::{Markup, PreEscaped, Render, html};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::render::comment::Markdown;

/// Folds are open, since a page has the room that a conversation lacks.
pub fn blocks(markdown: &str) -> Markup {
    let (mut out, mut closing_tags) = (String::new(), Vec::new());
    let mut events = Parser::new_ext(markdown, Options::ENABLE_TABLES);
    let mut is_in_header = false;
    while let Some(event) = events.next() {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                let lines = events.by_ref().map_while(|event| match event {
                    Event::Text(text) => Some(text.into_string()),
                    _ => None,
                });
                out += &code_block(&kind, &String::from_iter(lines)).0;
            }
            Event::Start(Tag::Link { dest_url, .. }) if is_web_address(&dest_url) => {
                out += &format!(r#"<a href="{}">"#, dest_url.render().0);
                closing_tags.push("</a>");
            }
            Event::Start(tag) => {
                is_in_header |= tag == Tag::TableHead;
                let (opening, closing) = tags(&tag, is_in_header);
                out += opening;
                closing_tags.push(closing);
            }
            Event::End(tag) => {
                is_in_header &= tag != TagEnd::TableHead;
                out += closing_tags.pop().unwrap_or_default();
            }
            // Comments break up mentions with this character, which would spoil copying.
            Event::Text(text) => text.replace('\u{200b}', "").render_to(&mut out),
            Event::Code(code) => {
                out += &html! { code.copy[code.starts_with('/')] { (&*code) } }.0;
            }
            Event::Html(line) | Event::InlineHtml(line) => out += &own_html(&line).0,
            Event::SoftBreak | Event::HardBreak => out += "<br>",
            Event::Rule => out += "<hr>",
            _ => {}
        }
    }
    PreEscaped(out)
}

/// One line of Markdown, without a paragraph around it.
pub fn inline(markdown: &str) -> Markup {
    PreEscaped(blocks(markdown).0.replace("<p>", "").replace("</p>", ""))
}

/// Anyone's text on one line, with its `code spans` formatted.
pub fn text(text: &str) -> Markup {
    inline(Markdown::long_text(text).as_str())
}

pub fn is_web_address(url: &str) -> bool {
    url.starts_with("https://") || url.starts_with("http://")
}

fn tags(tag: &Tag, is_in_header: bool) -> (&'static str, &'static str) {
    match tag {
        Tag::Paragraph => ("<p>", "</p>"),
        Tag::Heading { .. } => ("<h3>", "</h3>"),
        Tag::BlockQuote(_) => ("<blockquote>", "</blockquote>"),
        Tag::List(Some(_)) => ("<ol>", "</ol>"),
        Tag::List(None) => ("<ul>", "</ul>"),
        Tag::Item => ("<li>", "</li>"),
        Tag::Table(_) => ("<table>", "</table>"),
        Tag::TableHead | Tag::TableRow => ("<tr>", "</tr>"),
        Tag::TableCell if is_in_header => ("<th>", "</th>"),
        Tag::TableCell => ("<td>", "</td>"),
        Tag::Emphasis => ("<em>", "</em>"),
        Tag::Strong => ("<strong>", "</strong>"),
        _ => ("", ""),
    }
}

fn own_html(line: &str) -> Markup {
    let tag = match line.trim_end() {
        "<details>" => "<details open>",
        "</details>" => "</details>",
        "<sub>" => "<small>",
        "</sub>" => "</small>",
        other => {
            let label =
                other.strip_prefix("<summary>").and_then(|it| it.strip_suffix("</summary>"));
            return match label.filter(|label| !label.contains('<')) {
                Some(label) => html! { summary { (inline(label)) } },
                None => line.render(),
            };
        }
    };
    PreEscaped(tag.to_owned())
}

fn code_block(kind: &CodeBlockKind, code: &str) -> Markup {
    let is = |language: &str| matches!(kind, CodeBlockKind::Fenced(info) if **info == *language);
    let class = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'@', ..] => "place",
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        _ => "kept",
    };
    html! {
        @if is("diff") {
            pre.diff { code { @for line in code.split_inclusive('\n') { span class=(class(line)) { (line) } } } }
        } @else if is("mermaid") {
            details { summary { "The diagram that GitHub draws here" } pre { code { (code) } } }
        } @else {
            pre { code { (code) } }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::{
        testing::{seeded, soup},
        text::pattern,
    };

    #[test]
    fn a_comments_folds_diffs_and_links_become_html() {
        let link = Markdown::link(&Markdown::code("a<b"), "https://example.com/?a=1&b=\"");
        let content = Markdown::blocks([link, Markdown::fence("diff", "-old\n+<new>\n")]);
        assert_eq!(
            blocks(Markdown::fold(&Markdown::text("<b> @you"), &content).as_str()).0,
            "<details open><summary>&lt;b&gt; @you</summary>\
             <p><a href=\"https://example.com/?a=1&amp;b=&quot;\"><code class=\"\">a&lt;b</code></a></p>\
             <pre class=\"diff\"><code><span class=\"removed\">-old\n</span>\
             <span class=\"added\">+&lt;new&gt;\n</span></code></pre></details>"
        );
    }

    const HOSTILE: &str = "<script>¦<img src=x>¦<details ontoggle=x>¦<summary>¦</summary>¦![a](¦[a](¦\
        javascript:x¦https://example.com¦<javascript:x>¦)¦\"¦`¦```¦diff¦\n¦\n\n¦|¦|-|¦&lt;¦- ¦word";

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn no_markdown_yields_a_tag_or_a_link_that_is_not_ours(markdown in soup(HOSTILE, 30)) {
            let ours = pattern(concat!(
                r#"</?(p|h3|blockquote|[ou]l|li|table|t[rhd]|em|strong|[bh]r|small|summary|details|a|pre|code|span)"#,
                r#"( open| class="[a-z]*"| href="https?://[^"<>]*")?>"#,
            ));
            let html = blocks(&markdown).0;
            prop_assert!(!ours.replace_all(&html, "").contains('<'), "{html}");
            prop_assert!(!text(&markdown).0.contains("<a "));
        }
    }
}
