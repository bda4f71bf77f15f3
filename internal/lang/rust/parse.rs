//! Prints the syntax tree of each file that its input names.
//!
//! It compiles with syn 1 and 2. Where those name a construct differently, syn's own walk finds its parts.

use proc_macro2::{Delimiter, Group, LineColumn, Span, TokenStream, TokenTree};
use quote::ToTokens;
use std::fmt::Write;
use std::io::BufRead;
use std::mem::{replace, take};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Item, Lit, Pat, UseTree};

/// A file that nests too deeply for this ends the program, and its caller starts another.
const STACK: usize = 256 << 20;

/// Kinds in capitals are notes from a part to the construct around it. They are never printed.
#[derive(Clone, Default)]
struct Node {
    kind: &'static str,
    line: usize,
    text: String,
    kids: Vec<Node>,
    end: usize,
    span: Option<(usize, usize)>,
    steps: Vec<usize>,
}

fn leaf(kind: &'static str, at: Span, text: impl ToString) -> Node {
    Node { kind, line: at.start().line, text: text.to_string(), ..Node::default() }
}

fn node(kind: &'static str, text: &str, kids: Vec<Node>) -> Node {
    let line = kids.iter().map(|kid| kid.line).find(|&line| line > 0).unwrap_or(0);
    Node { kind, line, text: text.into(), kids, ..Node::default() }
}

fn block(kids: Vec<Node>) -> Node {
    node("block", "", kids)
}

fn one(mut parts: Vec<Node>) -> Node {
    if parts.len() == 1 {
        parts.remove(0)
    } else {
        block(parts)
    }
}

fn body(part: Node) -> Node {
    if part.kind == "block" {
        part
    } else {
        block(vec![part])
    }
}

fn assign(target: Node, value: Node) -> Node {
    node("assign", "", vec![target, value])
}

fn call(callee: Node, mut arguments: Vec<Node>) -> Node {
    arguments.insert(0, callee);
    node("call", "", arguments)
}

fn word(ident: &syn::Ident) -> String {
    ident.to_string().trim_start_matches("r#").into()
}

fn dotted(words: &[String]) -> String {
    let own = words.iter().take_while(|word| ["crate", "self", "super"].contains(&word.as_str())).count();
    format!("{}{}", if own > 0 { "." } else { "" }, words[own..].join("."))
}

fn binary(sign: &str, mut left: Node, right: Node) -> Node {
    let text = match sign {
        "+" if left.kind == "join" => {
            left.kids.push(right);
            return left;
        }
        "+" => return node("join", "", vec![left, right]),
        "==" | "!=" => sign,
        "<" | "<=" | ">" | ">=" => "<",
        "&&" => "and",
        "||" => "or",
        _ if sign.ends_with('=') => return assign(left.clone(), binary(&sign[..sign.len() - 1], left, right)),
        _ => sign,
    };
    if left.kind == "op" && left.text == text && ["and", "or", "|"].contains(&text) {
        left.kids.push(right);
        return left;
    }
    node("op", text, vec![left, right])
}

/// Spells a type with a space only after a keyword or a lifetime.
fn spelled(kind: TokenStream) -> String {
    let text = kind.to_string();
    let is_apart = |word: &str| ["impl", "dyn", "mut"].contains(&word) || word.contains('\'');
    text.split(' ').flat_map(|word| [word, if is_apart(word) { " " } else { "" }]).collect()
}

/// Returns the text of an attribute such as #[path = "text"].
fn setting(attributes: &[syn::Attribute], key: &str) -> Option<String> {
    attributes.iter().find_map(|attribute| match attribute.to_token_stream().into_iter().last() {
        Some(TokenTree::Group(group)) if group.stream().into_iter().next()?.to_string() == key => {
            syn::parse2::<syn::LitStr>(group.stream().into_iter().last()?.into()).ok().map(|text| text.value())
        }
        _ => None,
    })
}

fn is_sign(token: &TokenTree, signs: &str) -> bool {
    matches!(token, TokenTree::Punct(sign) if signs.contains(sign.as_char()))
}

/// Works out a condition of cfg, if it is the same in all that Debian ships.
fn holds(tokens: &[TokenTree]) -> Option<bool> {
    match tokens {
        [TokenTree::Ident(name)] if name == "test" || name == "windows" => Some(false),
        [TokenTree::Ident(key), _, value] if (key == "target_os" || key == "target_family") && value.to_string() == "\"windows\"" => {
            Some(false)
        }
        [TokenTree::Ident(way), TokenTree::Group(group)] => {
            let inner: Vec<TokenTree> = group.stream().into_iter().collect();
            let each: Vec<Option<bool>> = inner.split(|token| is_sign(token, ",")).filter(|part| !part.is_empty()).map(holds).collect();
            match way.to_string().as_str() {
                "not" => each.first()?.map(|it| !it),
                "all" | "cfg" if each.contains(&Some(false)) => Some(false),
                "any" if each.iter().all(|it| *it == Some(false)) => Some(false),
                _ => None,
            }
        }
        _ => None,
    }
}

/// Reports whether an attribute has its item run with no call: before main, after it, or in the compiler.
fn starts_itself(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => starts_itself(group.stream()),
        TokenTree::Ident(name) => name == "ctor" || name == "dtor" || name.to_string().starts_with("proc_macro"),
        other => [".init_array", ".preinit_array", ".fini_array", ".ctors", ".dtors"].iter().any(|s| other.to_string().contains(s)),
    })
}

/// Drops the signs by which macro_rules! and quote! mark their variables, so that the code around those parses.
fn unmarked(tokens: TokenStream) -> Vec<TokenTree> {
    let mut kept: Vec<TokenTree> = Vec::new();
    for token in tokens {
        if matches!(token, TokenTree::Ident(_)) && kept.last().map_or(false, |last| is_sign(last, "$#")) {
            kept.pop();
        }
        kept.push(match token {
            TokenTree::Group(group) => {
                let mut made = Group::new(group.delimiter(), unmarked(group.stream()).into_iter().collect());
                made.set_span(group.span());
                made.into()
            }
            other => other,
        });
    }
    kept
}

#[derive(Default)]
struct Translator {
    /// The byte at which each character begins, and the character at which each line does.
    bytes: Vec<usize>,
    lines: Vec<usize>,
    class: String,
    out: Vec<Node>,
    /// The calls of what starts itself.
    started: Vec<Node>,
    /// Whether the code in hand runs with the program, so that a call may be put into it. That of a constant or a macro does not.
    runs: bool,
    steps: Vec<usize>,
}

impl Translator {
    fn offset(&self, at: LineColumn) -> Option<usize> {
        self.bytes.get(self.lines.get(at.line.checked_sub(1)?)? + at.column).copied()
    }

    fn parts(&mut self, walk: impl FnOnce(&mut Self)) -> Vec<Node> {
        let around = take(&mut self.out);
        walk(self);
        replace(&mut self.out, around)
    }

    /// Returns the parts of what may have attributes, or none if it is not compiled.
    fn compiled(&mut self, walk: impl FnOnce(&mut Self)) -> Vec<Node> {
        let started = self.started.len();
        let parts = self.parts(walk);
        if parts.iter().any(|part| part.kind == "ABSENT") {
            self.started.truncate(started);
            return Vec::new();
        }
        parts
    }

    fn fixed<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let around = replace(&mut self.runs, false);
        let made = walk(self);
        self.runs = around;
        made
    }

    /// Walks a part whose attributes say nothing of the whole.
    fn apart(&mut self, walk: impl FnOnce(&mut Self)) {
        let parts = self.fixed(|t| t.parts(walk));
        self.out.extend(parts.into_iter().filter(|part| !["ABSENT", "STARTS"].contains(&part.kind)));
    }

    fn expr(&mut self, tree: &Expr) -> Node {
        one(self.parts(|t| t.visit_expr(tree)))
    }

    fn each<'a>(&mut self, trees: impl IntoIterator<Item = &'a Expr>) -> Vec<Node> {
        trees.into_iter().map(|tree| self.expr(tree)).collect()
    }

    fn statements(&mut self, tree: &syn::Block) -> Node {
        one(self.parts(|t| t.visit_block(tree)))
    }

    fn name(&self, at: Span, mut words: Vec<String>) -> Node {
        if words[0] == "Self" && !self.class.is_empty() {
            words[0] = self.class.clone();
        }
        if words.len() > 1 && words[words.len() - 1] == "new" {
            words.pop();
        }
        leaf("name", at, if words.len() == 1 { words.remove(0) } else { dotted(&words) })
    }

    fn path(&self, path: &syn::Path) -> Node {
        self.name(path.segments[0].ident.span(), path.segments.iter().map(|part| word(&part.ident)).collect())
    }

    /// Returns what a pattern binds, and the constants that it tests for.
    fn pattern(&mut self, tree: &Pat) -> (Vec<Node>, Vec<Node>) {
        let (mut bound, tests): (Vec<Node>, Vec<Node>) =
            self.parts(|t| t.visit_pat(tree)).into_iter().partition(|part| part.kind == "BOUND");
        bound.iter_mut().for_each(|name| name.kind = "name");
        (bound, tests)
    }

    fn first_bound(&mut self, tree: &Pat) -> Node {
        self.pattern(tree).0.into_iter().next().unwrap_or_else(|| node("name", "_", vec![]))
    }

    /// Assigns a value to a pattern's names, and compares it with its constants.
    fn bind(&mut self, tree: &Pat, value: Node) -> Node {
        let (mut bound, mut tests) = self.pattern(tree);
        if let Pat::Tuple(tuple) = tree {
            if tuple.elems.iter().all(|part| matches!(part, Pat::Ident(_) | Pat::Wild(_))) {
                bound = vec![node("list", "", tuple.elems.iter().map(|part| self.first_bound(part)).collect())];
            }
        }
        let value = bound.into_iter().fold(value, |value, name| assign(name, value));
        match tests.len() {
            0 => value,
            1 => node("op", "==", vec![value, tests.remove(0)]),
            _ => node("op", "in", vec![value, node("list", "", tests)]),
        }
    }

    /// Returns a Function's parameters, and the assignments for those that are patterns of several names.
    fn parameters<'a>(&mut self, trees: impl Iterator<Item = &'a Pat>) -> Vec<Node> {
        let (mut names, mut steps) = (Vec::new(), Vec::new());
        for tree in trees {
            let first = self.first_bound(tree);
            steps.extend(self.pattern(tree).0.into_iter().skip(1).map(|name| assign(name, first.clone())));
            names.push(first);
        }
        vec![node("list", "", names), block(steps)]
    }

    /// Puts together a function, a constant or any other item from its parts.
    fn item(&mut self, whole: &dyn ToTokens, constant: Option<&syn::Ident>, walk: impl FnOnce(&mut Self)) {
        let mut parts = self.fixed(|t| t.compiled(walk));
        let starts = parts.iter().any(|part| part.kind == "STARTS");
        let returns = parts.iter().any(|part| part.kind == "RETURNS");
        let signature = parts.iter().position(|part| part.kind == "SIGNATURE").map(|i| parts.remove(i));
        parts.retain(|part| !["STARTS", "RETURNS"].contains(&part.kind));
        let value = if signature.is_some() || constant.is_some() { parts.pop() } else { None };
        let (name, made) = match (signature, constant, value) {
            (Some(mut made), _, Some(value)) => {
                let mut steps = body(value).kids;
                if returns && steps.last().map_or(false, |last| last.kind != "return") {
                    let last = steps.split_off(steps.len() - 1);
                    steps.push(node("return", "", last));
                }
                made.kids[1].kids.append(&mut steps);
                made.kind = "function";
                let tokens: Vec<TokenTree> = whole.to_token_stream().into_iter().collect();
                made.end = tokens.last().map_or(0, |last| last.span().end().line);
                if tokens.windows(2).any(|two| matches!(two, [TokenTree::Ident(first), TokenTree::Ident(_)] if first == "pub")) {
                    made.kids[0].text += " pub";
                }
                (Node { line: made.line, ..node("name", &made.text, vec![]) }, made)
            }
            (None, Some(ident), Some(value)) => {
                (leaf("name", ident.span(), word(ident)), assign(leaf("name", ident.span(), word(ident)), value))
            }
            _ => return self.out.append(&mut parts),
        };
        self.out.append(&mut parts);
        if starts {
            // A static's value names the function. The static itself may be out of the top level's sight.
            let callee = if made.kind == "assign" { made.kids[1].clone() } else { name };
            self.started.push(call(callee, vec![]));
        }
        self.out.push(made);
    }

    fn class(&mut self, name: Node, bases: Vec<Node>, walk: impl FnOnce(&mut Self)) {
        let around = replace(&mut self.class, name.text.rsplit('.').next().unwrap_or("").into());
        let started = self.started.len();
        let mut parts = self.compiled(walk);
        let class = replace(&mut self.class, around);
        for callee in self.started[started..].iter_mut().map(|made| &mut made.kids[0]).filter(|callee| callee.kind == "name") {
            callee.text = format!("{}.{}", class, callee.text);
        }
        parts.retain(|part| part.kind != "STARTS");
        for method in parts.iter_mut().filter(|part| part.kind == "function" && !bases.is_empty()) {
            method.kids[0].text += " pub"; // It is as public as its trait.
        }
        if !parts.is_empty() {
            self.out.push(Node { line: name.line, ..node("class", &class, vec![node("list", "", bases), block(parts)]) });
        }
    }

    fn import(&mut self, at: Span, from: &str, bound: Option<String>) {
        self.out.push(Node { kids: bound.into_iter().map(|name| leaf("name", at, name)).collect(), ..leaf("import", at, from) });
    }

    fn imports(&mut self, mut words: Vec<String>, tree: &UseTree) {
        let (last, alias) = match tree {
            UseTree::Path(path) => {
                words.push(word(&path.ident));
                return self.imports(words, &path.tree);
            }
            UseTree::Group(group) => return group.items.iter().for_each(|item| self.imports(words.clone(), item)),
            UseTree::Glob(glob) => return self.import(glob.span(), &dotted(&words), None),
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(name) => (&name.ident, Some(word(&name.rename))),
        };
        if last != "self" {
            words.push(word(last));
        }
        self.import(last.span(), &dotted(&words), alias.or_else(|| words.last().cloned()));
    }

    /// Reads tokens as expressions or statements, or else piece by piece.
    fn tokens(&mut self, tokens: &[TokenTree]) -> Vec<Node> {
        let stream = || tokens.iter().cloned().collect::<TokenStream>();
        if let Ok(list) = Punctuated::<Expr, syn::Token![,]>::parse_terminated.parse2(stream()) {
            if !list.iter().any(|tree| matches!(tree, Expr::Verbatim(_))) {
                return self.each(&list);
            }
        }
        if let Ok(list) = syn::Block::parse_within.parse2(stream()) {
            if !list.iter().any(|tree| matches!(tree, syn::Stmt::Item(Item::Verbatim(_)))) {
                return self.parts(|t| list.iter().for_each(|tree| t.visit_stmt(tree)));
            }
        }
        for signs in [";", ",", "="] {
            if tokens.iter().any(|token| is_sign(token, signs)) {
                return tokens.split(|token| is_sign(token, signs)).flat_map(|piece| self.tokens(piece)).collect();
            }
        }
        self.scan(tokens)
    }

    /// Finds the paths, calls and literals among tokens that do not parse.
    fn scan(&mut self, tokens: &[TokenTree]) -> Vec<Node> {
        let mut found: Vec<Node> = Vec::new();
        let after = |i: usize, back: usize, signs: &str| i >= back && is_sign(&tokens[i - back], signs);
        let after_word = |i: usize, back: usize| i >= back && matches!(tokens[i - back], TokenTree::Ident(_));
        for (i, token) in tokens.iter().enumerate() {
            let made = match token {
                TokenTree::Ident(name)
                    if after(i, 1, ":") && after(i, 2, ":") && after_word(i, 3) && found[found.len() - 1].kind == "name" =>
                {
                    let words = found.pop().map_or(vec![], |first| vec![first.text, word(name)]);
                    self.name(name.span(), words)
                }
                TokenTree::Ident(name) if after(i, 1, ".") => {
                    Node { kids: vec![found.pop().unwrap_or_else(|| block(vec![]))], ..leaf("member", name.span(), word(name)) }
                }
                TokenTree::Ident(name) => leaf("name", name.span(), word(name)),
                TokenTree::Literal(text) => one(self.parts(|t| t.visit_lit(&Lit::new(text.clone())))),
                TokenTree::Group(group) => {
                    let inner = self.tokens(&group.stream().into_iter().collect::<Vec<_>>());
                    let is_macro = after(i, 1, "!") && after_word(i, 2);
                    if is_macro || group.delimiter() == Delimiter::Parenthesis && after_word(i, 1) {
                        let mut callee = found.remove(found.len() - 1);
                        callee.text += if is_macro { "!" } else { "" };
                        call(callee, inner)
                    } else {
                        block(inner)
                    }
                }
                TokenTree::Punct(_) => continue,
            };
            found.push(made);
        }
        found
    }

    /// Reads what syn has left as tokens. In syn 1, "let PATTERN = VALUE else { ... }" is such.
    fn verbatim(&mut self, stream: &TokenStream) -> Node {
        let tokens: Vec<TokenTree> = stream.clone().into_iter().collect();
        if let Some(i) = tokens.iter().rposition(|token| matches!(token, TokenTree::Ident(name) if name == "else")) {
            let head = tokens[..i].iter().cloned().collect::<TokenStream>();
            if let Ok(test @ Expr::Let(_)) = syn::parse2(head) {
                return unless(self.expr(&test), one(self.scan(&tokens[i + 1..])));
            }
        }
        block(self.scan(&tokens))
    }

    fn arm(&mut self, arm: &syn::Arm, subject: &Node) -> Vec<Node> {
        let mut parts = self.compiled(|t| {
            arm.attrs.iter().for_each(|attribute| t.visit_attribute(attribute));
            let mut test = t.bind(&arm.pat, Node { line: arm.fat_arrow_token.span().start().line, ..subject.clone() });
            if let Some((_, guard)) = &arm.guard {
                test = binary("&&", test, t.expr(guard));
            }
            let made = node("if", "", vec![test, body(t.expr(&arm.body))]);
            t.out.push(made);
        });
        parts.retain(|part| part.kind == "if");
        parts
    }

    fn translate(&mut self, tree: &Expr) -> Node {
        match tree {
            Expr::Path(e) => match e.qself.as_ref().map(|own| &*own.ty) {
                Some(syn::Type::Path(own)) => {
                    let parts = own.path.segments.iter().chain(e.path.segments.last());
                    self.name(tree.span(), parts.map(|part| word(&part.ident)).collect())
                }
                _ => self.path(&e.path),
            },
            Expr::Call(e) => call(self.expr(&e.func), self.each(&e.args)),
            Expr::MethodCall(e) => {
                let method = Node { kids: vec![self.expr(&e.receiver)], ..leaf("member", e.method.span(), word(&e.method)) };
                call(method, self.each(&e.args))
            }
            Expr::Field(e) => node("member", &e.member.to_token_stream().to_string(), vec![self.expr(&e.base)]),
            Expr::Index(e) if matches!(*e.index, Expr::Range(_)) => {
                call(leaf("name", e.index.span(), "slice"), self.each([&*e.expr, &*e.index]))
            }
            Expr::Index(e) => node("index", "", self.each([&*e.expr, &*e.index])),
            Expr::Array(e) => node("list", "", self.each(&e.elems)),
            Expr::Tuple(e) => node("list", "", self.each(&e.elems)),
            Expr::Struct(e) => {
                let mut fields = Vec::new();
                for field in &e.fields {
                    fields.push(node("pair", &field.member.to_token_stream().to_string(), vec![self.expr(&field.expr)]));
                }
                fields.extend(self.each(e.rest.as_deref()));
                call(self.path(&e.path), fields)
            }
            Expr::Assign(e) => assign(self.expr(&e.left), self.expr(&e.right)),
            Expr::Unary(e) => match e.op {
                syn::UnOp::Not(_) => node("op", "not", vec![self.expr(&e.expr)]),
                syn::UnOp::Neg(_) => node("op", "-", vec![self.expr(&e.expr)]),
                _ => self.expr(&e.expr),
            },
            Expr::Cast(e) => one(self.parts(|t| {
                t.visit_type(&e.ty);
                t.visit_expr(&e.expr)
            })),
            Expr::Let(e) => {
                let value = self.expr(&e.expr);
                self.bind(&e.pat, value)
            }
            Expr::If(e) => {
                let mut kids = vec![self.expr(&e.cond), body(self.statements(&e.then_branch))];
                kids.extend(e.else_branch.iter().map(|(_, other)| body(self.expr(other))));
                let binds = e.cond.to_token_stream().into_iter().any(|token| matches!(token, TokenTree::Ident(name) if name == "let"));
                let test = e.cond.span();
                let span = self.offset(test.start()).zip(self.offset(test.end())).filter(|_| self.runs && !binds);
                Node { kids, span, ..leaf("if", e.if_token.span, "") }
            }
            Expr::While(e) => node("if", "", vec![self.expr(&e.cond), body(self.statements(&e.body))]),
            Expr::ForLoop(e) => {
                let each = block(vec![self.expr(&e.expr)]);
                block(vec![self.bind(&e.pat, each), self.statements(&e.body)])
            }
            Expr::Match(e) => {
                let at = e.match_token.span;
                let subject = leaf("name", at, format!("match {}:{}", at.start().line, at.start().column));
                let mut steps = vec![assign(subject.clone(), self.expr(&e.expr))];
                steps.extend(e.arms.iter().flat_map(|arm| self.arm(arm, &subject)));
                block(steps)
            }
            Expr::Closure(e) => {
                let mut kids = self.parameters(e.inputs.iter());
                kids[1].kids.push(node("return", "", vec![self.expr(&e.body)]));
                Node { kids, end: e.body.span().end().line, ..leaf("function", e.or1_token.span(), "") }
            }
            Expr::Return(e) => Node { kids: self.each(e.expr.as_deref()), ..leaf("return", e.return_token.span, "") },
            Expr::Break(e) => Node { kids: self.each(e.expr.as_deref()), ..leaf("leave", e.break_token.span, "") },
            Expr::Continue(e) => leaf("leave", e.continue_token.span, ""),
            Expr::Verbatim(tokens) => self.fixed(|t| t.verbatim(tokens)),
            Expr::Repeat(e) => block(vec![self.expr(&e.expr), self.fixed(|t| t.expr(&e.len))]),
            // Only syn 2 has a name for "const { ... }".
            _ if self.runs && is_const_block(tree) => self.fixed(|t| t.translate(tree)),
            _ => {
                let mut parts = self.compiled(|t| visit::visit_expr(t, tree));
                parts.retain(|part| part.kind != "STARTS");
                if parts.len() == 3 && parts[1].kind == "SIGN" {
                    let (right, sign, left) = (parts.remove(2), parts.remove(1), parts.remove(0));
                    return binary(&sign.text, left, right);
                }
                parts.retain(|part| part.kind != "SIGN");
                one(parts)
            }
        }
    }
}

fn is_const_block(tree: &Expr) -> bool {
    let is_common = matches!(tree, Expr::Lit(_) | Expr::Binary(_) | Expr::Block(_) | Expr::Reference(_) | Expr::Try(_));
    !is_common && matches!(tree.to_token_stream().into_iter().next(), Some(TokenTree::Ident(word)) if word == "const")
}

fn unless(test: Node, otherwise: Node) -> Node {
    node("if", "", vec![node("op", "not", vec![test]), body(otherwise)])
}

impl<'a> Visit<'a> for Translator {
    fn visit_expr(&mut self, tree: &'a Expr) {
        let attributes: &[syn::Attribute] = match tree {
            Expr::Call(e) => &e.attrs,
            Expr::MethodCall(e) => &e.attrs,
            Expr::If(e) => &e.attrs,
            Expr::Match(e) => &e.attrs,
            Expr::Return(e) => &e.attrs,
            _ => &[],
        };
        let is_absent = self.parts(|t| attributes.iter().for_each(|it| t.visit_attribute(it))).iter().any(|part| part.kind == "ABSENT");
        let made = if is_absent { block(vec![]) } else { self.translate(tree) };
        self.out.push(made);
    }

    fn visit_type(&mut self, tree: &'a syn::Type) {
        self.apart(|t| visit::visit_type(t, tree));
    }

    fn visit_generics(&mut self, tree: &'a syn::Generics) {
        self.apart(|t| visit::visit_generics(t, tree));
    }

    fn visit_bin_op(&mut self, sign: &'a syn::BinOp) {
        self.out.push(node("SIGN", &sign.to_token_stream().to_string(), vec![]));
    }

    fn visit_lit(&mut self, tree: &'a Lit) {
        let (kind, text) = match tree {
            Lit::Str(text) => ("text", text.value()),
            Lit::ByteStr(text) => ("text", text.value().into_iter().map(char::from).collect()),
            Lit::Char(text) => ("text", text.value().into()),
            Lit::Byte(number) => ("number", number.value().to_string()),
            Lit::Int(number) => ("number", number.base10_digits().into()),
            Lit::Float(number) => ("number", number.base10_digits().into()),
            Lit::Bool(truth) => ("name", truth.value.to_string()),
            other => {
                let written = other.to_token_stream().to_string();
                let bytes = syn::parse_str::<syn::LitByteStr>(&written.replacen('c', "b", 1));
                ("text", bytes.map_or(written, |text| text.value().into_iter().map(char::from).collect()))
            }
        };
        self.out.push(leaf(kind, tree.span(), text));
    }

    fn visit_pat(&mut self, tree: &'a Pat) {
        match tree {
            Pat::Ident(name) if name.ident == "None" => {}
            Pat::Ident(name) => {
                let text = word(&name.ident);
                if text.starts_with(char::is_uppercase) {
                    self.out.push(leaf("name", name.ident.span(), &text));
                } else {
                    self.out.push(leaf("BOUND", name.ident.span(), text));
                }
                name.subpat.iter().for_each(|(_, inner)| self.visit_pat(inner));
            }
            Pat::Path(name) => self.out.push(self.path(&name.path)),
            _ => self.apart(|t| visit::visit_pat(t, tree)),
        }
    }

    fn visit_block(&mut self, tree: &'a syn::Block) {
        let steps = self.parts(|t| visit::visit_block(t, tree));
        self.out.push(block(steps));
    }

    fn visit_stmt(&mut self, tree: &'a syn::Stmt) {
        if self.runs && !matches!(tree, syn::Stmt::Item(_)) {
            let first = tree.to_token_stream().into_iter().next().filter(|token| !is_sign(token, ";"));
            self.steps.extend(first.and_then(|token| self.offset(token.span().start())));
        }
        let parts = self.compiled(|t| visit::visit_stmt(t, tree));
        self.out.extend(parts.into_iter().filter(|part| part.kind != "STARTS"));
    }

    fn visit_local(&mut self, tree: &'a syn::Local) {
        let before = self.parts(|t| {
            tree.attrs.iter().for_each(|attribute| t.visit_attribute(attribute));
            t.visit_pat(&tree.pat)
        });
        let mut rest = self.parts(|t| visit::visit_local(t, tree)).into_iter().skip(before.len());
        self.out.extend(before.into_iter().filter(|part| part.kind == "ABSENT"));
        if let Some(value) = rest.next() {
            let made = self.bind(if let Pat::Type(typed) = &tree.pat { &typed.pat } else { &tree.pat }, value);
            self.out.push(rest.fold(made, unless));
        }
    }

    fn visit_attribute(&mut self, tree: &'a syn::Attribute) {
        let inner = match tree.to_token_stream().into_iter().last() {
            Some(TokenTree::Group(group)) => group.stream(),
            _ => return,
        };
        let tokens: Vec<TokenTree> = inner.clone().into_iter().collect();
        match tokens.first().map(ToString::to_string).as_deref() {
            Some("doc") => {}
            Some("test") if tokens.len() == 1 => self.out.push(node("ABSENT", "", vec![])),
            Some("cfg") if holds(&tokens) == Some(false) => self.out.push(node("ABSENT", "", vec![])),
            _ if starts_itself(inner) => self.out.push(node("STARTS", "", vec![])),
            _ => {}
        }
    }

    fn visit_macro(&mut self, tree: &'a syn::Macro) {
        let mut name = self.path(&tree.path);
        name.text = format!("{}!", name.text.trim_start_matches("std.").trim_start_matches("core."));
        let mut arguments = self.fixed(|t| t.tokens(&unmarked(tree.tokens.clone())));
        if ["format!", "format_args!", "write!", "writeln!"].contains(&name.text.as_str()) {
            for argument in arguments.iter_mut().filter(|it| it.kind == "assign" && it.kids[0].kind == "name") {
                *argument = node("pair", &argument.kids[0].text.clone(), argument.kids.split_off(1));
            }
            // "{x}" uses the variable x.
            let template = arguments.iter().find(|it| it.kind == "text").map_or(String::new(), |it| it.text.replace("{{", ""));
            for used in template.split('{').skip(1).filter_map(|rest| rest.split(['}', ':']).next()) {
                if used.starts_with(|c: char| c.is_alphabetic() || c == '_')
                    && !arguments.iter().any(|it| it.kind == "pair" && it.text == used)
                {
                    arguments.push(node("pair", used, vec![Node { text: used.into(), ..name.clone() }]));
                }
            }
        }
        self.out.push(match name.text.as_str() {
            "vec!" => node("list", "", arguments),
            "concat!" => node("join", "", arguments),
            "panic!" | "unreachable!" => Node { line: name.line, ..node("leave", "", arguments) },
            _ => call(name, arguments),
        });
    }

    fn visit_signature(&mut self, tree: &'a syn::Signature) {
        let typed = tree.inputs.iter().filter_map(|input| match input {
            syn::FnArg::Typed(typed) if typed.pat.to_token_stream().to_string() != "self" => Some(typed),
            _ => None,
        });
        let mut kids = self.parameters(typed.clone().map(|typed| &*typed.pat));
        for (name, typed) in kids[0].kids.iter_mut().zip(typed) {
            name.kids = vec![node("text", &spelled(typed.ty.to_token_stream()), vec![])];
        }
        kids[0].text = if kids[0].kids.len() < tree.inputs.len() { "self".into() } else { String::new() };
        self.out.push(Node { kids, ..leaf("SIGNATURE", tree.ident.span(), word(&tree.ident)) });
        if !matches!(tree.output, syn::ReturnType::Default) {
            self.out.push(node("RETURNS", "", vec![]));
        }
        self.runs = tree.constness.is_none(); // The body is walked next.
    }

    fn visit_impl_item(&mut self, tree: &'a syn::ImplItem) {
        match tree {
            syn::ImplItem::Verbatim(tokens) => self.visit_item(&Item::Verbatim(tokens.clone())),
            syn::ImplItem::Const(e) => self.item(tree, Some(&e.ident), |t| visit::visit_impl_item(t, tree)),
            _ => self.item(tree, None, |t| visit::visit_impl_item(t, tree)),
        }
    }

    fn visit_trait_item(&mut self, tree: &'a syn::TraitItem) {
        match tree {
            syn::TraitItem::Verbatim(tokens) => self.visit_item(&Item::Verbatim(tokens.clone())),
            _ => self.item(tree, None, |t| visit::visit_trait_item(t, tree)),
        }
    }

    /// A function of another language is most often the C library's.
    fn visit_foreign_item(&mut self, tree: &'a syn::ForeignItem) {
        match tree {
            syn::ForeignItem::Fn(e) => {
                let own = word(&e.sig.ident);
                let symbol = setting(&e.attrs, "link_name").unwrap_or_else(|| own.clone());
                self.import(e.sig.ident.span(), &format!("libc.{}", symbol), Some(own.clone()));
            }
            _ => self.item(tree, None, |t| visit::visit_foreign_item(t, tree)),
        }
    }

    fn visit_item_use(&mut self, tree: &'a syn::ItemUse) {
        tree.attrs.iter().for_each(|attribute| self.visit_attribute(attribute));
        self.imports(Vec::new(), &tree.tree);
    }

    fn visit_field(&mut self, tree: &'a syn::Field) {
        self.visit_type(&tree.ty);
    }

    fn visit_item(&mut self, tree: &'a Item) {
        let walk = |t: &mut Self| visit::visit_item(t, tree);
        match tree {
            Item::Const(e) => self.item(tree, Some(&e.ident), walk),
            Item::Static(e) => self.item(tree, Some(&e.ident), walk),
            Item::Mod(e) if e.content.is_some() => self.class(leaf("name", e.ident.span(), word(&e.ident)), vec![], walk),
            Item::Mod(e) => self.item(tree, None, |t| {
                walk(t);
                if let Some(file) = setting(&e.attrs, "path") {
                    t.out.push(call(leaf("name", e.ident.span(), "include!"), vec![leaf("text", e.ident.span(), file)]))
                }
                t.import(e.ident.span(), &format!(".{}", word(&e.ident)), Some(word(&e.ident)))
            }),
            Item::ExternCrate(e) => {
                e.rename.iter().for_each(|(_, alias)| self.import(alias.span(), &dotted(&[word(&e.ident)]), Some(word(alias))))
            }
            Item::Type(e) => match &*e.ty {
                syn::Type::Path(to) if to.path.segments.last().map_or(false, |last| last.ident != e.ident) => self.item(tree, None, |t| {
                    walk(t);
                    t.out.push(assign(leaf("name", e.ident.span(), word(&e.ident)), t.path(&to.path)))
                }),
                _ => self.item(tree, None, walk),
            },
            Item::Trait(e) => self.class(leaf("name", e.ident.span(), word(&e.ident)), vec![], walk),
            Item::Impl(e) => {
                let bases = e.trait_.iter().map(|(_, path, _)| self.path(path)).collect();
                let name =
                    if let syn::Type::Path(own) = &*e.self_ty { self.path(&own.path) } else { leaf("name", e.impl_token.span, "impl") };
                self.class(name, bases, walk)
            }
            Item::Verbatim(tokens) => {
                let made = self.verbatim(tokens);
                self.out.push(made)
            }
            _ => self.item(tree, None, walk),
        }
    }
}

fn translate(source: &str) -> Result<Node, String> {
    let file = syn::parse_file(source).map_err(|error| format!("line {}: {}", error.span().start().line, error))?;
    let mut translator = Translator { lines: vec![0], ..Translator::default() };
    for (byte, character) in source.char_indices().skip_while(|&at| at == (0, '\u{feff}')) {
        translator.bytes.push(byte);
        if character == '\n' {
            translator.lines.push(translator.bytes.len());
        }
    }
    let mut steps = translator.compiled(|t| t.visit_file(&file));
    steps.retain(|step| step.kind != "STARTS");
    steps.append(&mut translator.started);
    Ok(Node { steps: translator.steps, ..block(steps) })
}

/// A node with no line of its own is on that of the one around it.
fn print(tree: &Node, around: usize, out: &mut String) -> std::fmt::Result {
    let line = if tree.line > 0 { tree.line } else { around };
    let kind = if tree.kind.starts_with(char::is_uppercase) { "block" } else { tree.kind };
    write!(out, "{{\"k\":\"{}\",\"l\":{}", kind, line)?;
    if !tree.text.is_empty() {
        out.push_str(",\"t\":\"");
        for character in tree.text.chars() {
            match character {
                '"' | '\\' | '\0'..='\x1f' => write!(out, "\\u{:04x}", character as u32)?,
                _ => out.push(character),
            }
        }
        out.push('"');
    }
    if tree.end > 0 {
        write!(out, ",\"e\":{}", tree.end)?;
    }
    if let Some((from, to)) = tree.span {
        write!(out, ",\"s\":[{},{}]", from, to)?;
    }
    if !tree.steps.is_empty() {
        write!(out, ",\"p\":{:?}", tree.steps)?;
    }
    for (i, kid) in tree.kids.iter().enumerate() {
        out.push_str(if i == 0 { ",\"c\":[" } else { "," });
        print(kid, line, out)?;
    }
    out.write_str(if tree.kids.is_empty() { "}" } else { "]}" })
}

fn json(tree: Result<Node, String>) -> String {
    let mut out = String::new();
    print(&tree.unwrap_or_else(|why| node("error", &why, vec![])), 1, &mut out).expect("a string can be written to");
    out
}

fn main() -> std::io::Result<()> {
    for path in std::io::stdin().lock().split(b'\n') {
        let path: std::ffi::OsString = std::os::unix::ffi::OsStringExt::from_vec(path?);
        let read = move || json(std::fs::read_to_string(path).map_err(|error| error.to_string()).and_then(|source| translate(&source)));
        // proc-macro2 keeps all that a thread has parsed, until that ends.
        let printed = std::thread::Builder::new().stack_size(STACK).spawn(read)?.join();
        println!("{}", printed.unwrap_or_else(|_| json(Err("the parser failed".into()))));
    }
    Ok(())
}
