//! JavaScript, TypeScript, JSX and JSON.

use std::ops::Range;

use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::{ObjectExpression, Program};
use oxc_ast_visit::Visit;
use oxc_parser::Parser;
use oxc_span::{GetSpan, SourceType, Span};

use super::{attribute, css};
use crate::mention::{Base, Marks, Role};
use crate::{Reason, words};

/// The parser and the visitor recurse. Code over these limits is not parsed, since it could use up the stack.
const STACK_BYTES: usize = 256 << 20;
const MAX_NESTING: usize = 500;
const MAX_OPERATORS: usize = 20_000;
/// Functions that take a URL and hand it on. Any other might open the file, or change the name.
const URL_FUNCTIONS: [&str; 9] =
    ["useBaseUrl", "withBase", "withPrefix", "asset", "staticFile", "useState", "ref", "signal", "writable"];

pub fn mark_module(text: &str, part: Range<usize>, marks: &mut Marks<'_>) {
    if marks.any(part.clone()) {
        parse(&text[part.clone()], |program| Marker::new(text, part.start as isize, "", marks).mark(program));
    }
}

/// `key` is the attribute whose value the expression is, if any.
pub fn mark_expression(text: &str, part: Range<usize>, key: &str, marks: &mut Marks<'_>) {
    let code = wrapped(&text[part.clone()]);
    parse(&code, |program| Marker::new(text, part.start as isize - 1, key, marks).mark(program));
}

pub fn is_expression(code: &str) -> bool {
    parse(&wrapped(code), |_| ()).is_some()
}

/// Each string of a JSON file that may have comments, with the keys that lead to it.
pub fn json_strings(text: &str) -> Vec<(Vec<String>, String)> {
    #[derive(Default)]
    struct Strings {
        keys: Vec<String>,
        found: Vec<(Vec<String>, String)>,
    }
    impl<'a> Visit<'a> for Strings {
        fn visit_object_property(&mut self, property: &oxc_ast::ast::ObjectProperty<'a>) {
            self.keys.push(property.key.static_name().unwrap_or_default().into_owned());
            self.visit_expression(&property.value);
            self.keys.pop();
        }

        fn visit_string_literal(&mut self, string: &oxc_ast::ast::StringLiteral<'a>) {
            self.found.push((self.keys.clone(), string.value.to_string()));
        }
    }
    let mut strings = Strings::default();
    parse(&wrapped(text), |program| strings.visit_program(program));
    strings.found
}

/// A program whose offsets are one more than those of the expression. A comment by itself is an expression in JSX.
fn wrapped(expression: &str) -> String {
    let is_comment = expression.trim().starts_with("/*") && expression.trim().ends_with("*/");
    if is_comment { format!(" {expression}") } else { format!("({expression}\n)") }
}

fn parse<R: Send>(code: &str, read: impl FnOnce(&Program<'_>) -> R + Send) -> Option<R> {
    if is_too_deep(code) {
        return None;
    }
    let work = || {
        let allocator = Allocator::default();
        // `<T>value` is a cast only where there is no JSX.
        let mut attempts =
            [SourceType::tsx(), SourceType::ts()].into_iter().map(|kind| Parser::new(&allocator, code, kind).parse());
        let parsed = attempts.find(|parsed| !parsed.panicked)?;
        Some(read(&parsed.program))
    };
    std::thread::scope(|scope| {
        let parser = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok()?;
        parser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Operators and tags nest without brackets, so their number since the last statement or item counts too.
fn is_too_deep(code: &str) -> bool {
    let (mut operators, mut outer) = (0, Vec::new());
    code.bytes().any(|byte| {
        match byte {
            b'(' | b'[' | b'{' => {
                operators += 1;
                outer.push(operators);
            }
            b')' | b']' | b'}' => operators = outer.pop().unwrap_or(operators),
            b';' | b',' => operators = outer.last().copied().unwrap_or(0),
            _ => operators += usize::from(byte.is_ascii_punctuation()),
        }
        outer.len() > MAX_NESTING || operators > MAX_OPERATORS
    })
}

struct Marker<'a, 'm, 'n> {
    text: &'m str,
    /// What to add to the parser's offsets.
    offset: isize,
    outer_key: &'m str,
    marks: &'m mut Marks<'n>,
    /// The nodes around the current one, outermost first.
    parents: Vec<AstKind<'a>>,
}

impl<'a> Visit<'a> for Marker<'a, '_, '_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        let range = self.range(node.span());
        if self.marks.any(range.clone()) {
            match node {
                AstKind::StringLiteral(_) | AstKind::TemplateLiteral(_) => self.mark_string(node.span()),
                AstKind::JSXText(_) if self.is_in_example() => self.marks.set(range, &Role::Inert),
                _ => {
                    let purpose = self.purpose(node);
                    self.marks.keep(range, purpose);
                }
            }
        }
        self.parents.push(node);
    }

    fn leave_node(&mut self, _: AstKind<'a>) {
        self.parents.pop();
    }
}

impl<'a, 'm, 'n> Marker<'a, 'm, 'n> {
    fn new(text: &'m str, offset: isize, outer_key: &'m str, marks: &'m mut Marks<'n>) -> Self {
        Self { text, offset, outer_key, marks, parents: Vec::new() }
    }

    fn mark(mut self, program: &Program<'a>) {
        let whole = self.range(program.span);
        self.marks.keep(whole, words::purpose(self.outer_key));
        self.visit_program(program);
        for comment in &program.comments {
            let range = self.range(comment.span);
            self.marks.set(range, &Role::Inert);
        }
    }

    fn range(&self, span: Span) -> Range<usize> {
        let place = |at: u32| (at as usize).saturating_add_signed(self.offset).min(self.text.len());
        place(span.start)..place(span.end)
    }

    fn code(&self, span: Span) -> &'m str {
        self.text.get(self.range(span)).unwrap_or_default()
    }

    /// Why the images below this node keep their names.
    fn purpose(&self, node: AstKind<'a>) -> Option<Reason> {
        match node {
            AstKind::ObjectProperty(property) => words::purpose(self.code(property.key.span())),
            AstKind::VariableDeclarator(variable)
                if !variable.init.as_ref().is_some_and(|value| value.is_function()) =>
            {
                words::purpose(self.code(variable.id.span()))
            }
            AstKind::AssignmentExpression(assignment) => words::purpose(self.code(assignment.left.span())),
            AstKind::JSXAttribute(attribute) => words::purpose(self.code(attribute.name.span())),
            AstKind::JSXOpeningElement(element) => {
                let name = self.code(element.name.span());
                let is_head = words::purpose(name).filter(|reason| *reason == Reason::SocialCard);
                is_head.or_else(|| attribute::element_purpose(name, self.code(element.span)))
            }
            AstKind::JSXElement(element) if self.code(element.opening_element.name.span()) == "picture" => {
                self.code(element.span).contains("type=").then_some(Reason::StatedType)
            }
            AstKind::ObjectExpression(object) => self.purpose_of_object(object),
            _ => None,
        }
    }

    /// `{ type: "image/png", … }`, and `{ property: "og:image", … }` for a page's head.
    fn purpose_of_object(&self, object: &ObjectExpression<'a>) -> Option<Reason> {
        object.properties.iter().filter_map(|property| property.as_property()).find_map(|property| {
            let value = Some(&property.value).filter(|value| value.is_string_literal())?;
            let value = self.code(value.span());
            let is_social = value[1..].starts_with("og:") || value[1..].starts_with("twitter:");
            super::stated_type(value).or(is_social.then_some(Reason::SocialCard))
        })
    }

    fn is_in_example(&self) -> bool {
        self.parents.iter().any(|parent| {
            matches!(parent, AstKind::JSXElement(element) if matches!(self.code(element.opening_element.name.span()), "pre" | "code" | "CodeBlock"))
        })
    }

    /// A string is a path only where it is used whole.
    fn mark_string(&mut self, span: Span) {
        let quoted = self.range(span);
        let inside = quoted.start + 1..quoted.end - 1;
        // This may be inside the expression of a template string, which was taken for one path.
        self.marks.set(inside.clone(), &Role::Unknown);
        let is_not = |other: Span| !other.contains_inclusive(span);
        let mut key = self.outer_key;
        for (depth, parent) in self.parents.iter().enumerate().rev() {
            match *parent {
                AstKind::ImportDeclaration(import) => {
                    let name =
                        import.specifiers.iter().flatten().next().map_or("", |name| self.code(name.local().span));
                    self.marks
                        .keep(inside.clone(), words::purpose(name).filter(|reason| *reason == Reason::SocialCard));
                    return self.marks.path(inside, Base::Module, name);
                }
                AstKind::ExportFromDeclaration(_) | AstKind::ImportExpression(_) => {
                    return self.marks.path(inside, Base::Module, "");
                }
                AstKind::CallExpression(call) if self.code(call.callee.span()) == "require" => {
                    return self.marks.path(inside, Base::Module, "");
                }
                AstKind::NewExpression(new)
                    if self.code(new.callee.span()) == "URL" && self.code(new.span).contains("import.meta.url") =>
                {
                    return self.marks.path(inside, Base::Module, "");
                }
                AstKind::TaggedTemplateExpression(tagged) => {
                    if words::has_any(self.code(tagged.tag.span()), &["css", "styled", "style", "keyframes"]) {
                        css::mark(self.text, inside, true, self.marks);
                    }
                    return;
                }
                AstKind::JSXAttribute(found) => {
                    let Some(AstKind::JSXOpeningElement(element)) = depth.checked_sub(1).map(|up| self.parents[up])
                    else {
                        return;
                    };
                    let (element, name) =
                        (self.code(element.name.span()), self.code(found.name.span()).to_ascii_lowercase());
                    return attribute::mark(self.text, element, &name, inside, Base::Page, self.marks);
                }
                AstKind::JSXElement(_) if self.is_in_example() => return self.marks.set(inside, &Role::Inert),
                AstKind::ObjectProperty(property) if is_not(property.key.span()) => {
                    key = self.code(property.key.span())
                }
                AstKind::VariableDeclarator(variable) => key = self.code(variable.id.span()),
                AstKind::AssignmentExpression(assignment) if assignment.operator.is_assign() => {}
                AstKind::AssignmentPattern(_)
                | AstKind::FormalParameter(_)
                | AstKind::PropertyDefinition(_)
                | AstKind::ReturnStatement(_)
                | AstKind::ExpressionStatement(_) => {}
                AstKind::CallExpression(call) if URL_FUNCTIONS.contains(&self.code(call.callee.span())) => continue,
                AstKind::BinaryExpression(sum)
                    if sum.operator.as_str() == "+" && is_not(sum.left.span()) && self.is_base_url(&sum.left) =>
                {
                    continue;
                }
                AstKind::ConditionalExpression(choice) if is_not(choice.test.span()) => continue,
                AstKind::LogicalExpression(_)
                | AstKind::ParenthesizedExpression(_)
                | AstKind::ArrayExpression(_)
                | AstKind::TSAsExpression(_)
                | AstKind::JSXExpressionContainer(_) => continue,
                _ => return,
            }
            break;
        }
        self.mark_value(inside, key.trim_matches(['"', '\'']));
    }

    fn is_base_url(&self, expression: &oxc_ast::ast::Expression<'a>) -> bool {
        (expression.is_identifier_reference() || expression.is_member_expression())
            && words::is_base_url(self.code(expression.span()))
    }

    fn mark_value(&mut self, inside: Range<usize>, key: &str) {
        let value = &self.text[inside.clone()];
        let name = key.to_ascii_lowercase();
        if name.ends_with("srcset") || name == "alt" {
            attribute::mark(self.text, "img", &name, inside, Base::Page, self.marks);
        } else if !value.contains("url(") {
            self.marks.path(inside, Base::Page, key);
        } else if !value.replace("${", "").contains(['{', '<', '\n']) {
            // A string with whole rules or tags in it may be an example.
            css::mark_urls_in_string(self.text, inside, self.marks);
        }
    }
}
