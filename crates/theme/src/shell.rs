//! The document around a page's content. It stays in the theme, while the content goes to the database.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::dom::{self, Element, Node};
use crate::naming::document_title;
use crate::site::Page;

/// Read by `runtime/php/Shell.php`.
#[derive(Debug, Serialize)]
pub struct Shell {
    doctype: String,
    html: BTreeMap<String, String>,
    body: BTreeMap<String, String>,
    title: String,
    /// What the page's relative URLs started from.
    base: String,
    head: String,
    /// The part of the head that the editor needs in order to look like the page.
    styles: String,
    /// The scripts that end the body, where no edit can remove them.
    foot: String,
    scripted: bool,
}

/// Parts a page into its shell and the nodes of its content.
pub fn split(page: Page) -> (Shell, Vec<Node>) {
    let title = document_title(&page);
    let base = page.base.path().unwrap_or("/").to_owned();
    let html = page.document.html;
    let scripted = html
        .descendants()
        .any(|element| element.name == "script" || element.attributes.iter().any(|(name, _)| name.starts_with("on")));
    let (mut head, mut body) = (Element::default(), Element::default());
    for part in html.children {
        match part {
            Node::Element(part) if part.name == "head" => head = part,
            Node::Element(part) => body = part,
            Node::Text(_) => {}
        }
    }
    let head: Vec<_> = head.elements().filter(|element| !is_replaced(element)).collect();
    let in_editor = head.iter().copied().chain(body.descendants()).filter(|element| gives_style(element));
    let styles = in_editor.map(Element::to_html).collect();

    let is_foot = |node: &&Node| node.is_blank() || node.element().is_some_and(|element| element.name == "script");
    let foot = body.children.split_off(body.children.len() - body.children.iter().rev().take_while(is_foot).count());
    let shell = Shell {
        doctype: page.document.doctype,
        html: html.attributes.into_iter().collect(),
        body: body.attributes.into_iter().collect(),
        title,
        base,
        head: head.iter().map(|element| element.to_html() + "\n").collect(),
        styles,
        foot: dom::to_html(&foot),
        scripted,
    };
    (shell, body.children)
}

/// WordPress prints its own title, charset and canonical link.
fn is_replaced(element: &Element) -> bool {
    element.name == "title"
        || (element.name == "meta" && element.get("charset").is_some())
        || element.has_word("http-equiv", "content-type")
        || element.has_word("rel", "canonical")
        || is_policy(element)
}

/// A Content-Security-Policy written for the static site would block WordPress's scripts and the theme's.
pub fn is_policy(element: &Element) -> bool {
    element.has_word("http-equiv", "content-security-policy")
}

fn gives_style(element: &Element) -> bool {
    match element.name.as_str() {
        "style" => !element.foreign,
        "link" => element.has_word("rel", "stylesheet") || element.get("as") == Some("style"),
        // Tailwind's CDN build is a script that writes the stylesheet.
        "script" => {
            element.get("src").is_some_and(|url| url.contains("tailwind"))
                || element.own_text().contains("tailwind.config")
        }
        _ => false,
    }
}
