// @ts-check
// Prints the syntax tree of each file that its input names.
'use strict';
const { readFileSync } = require('fs');
const { createInterface } = require('readline');
const acorn = require('/usr/share/nodejs/acorn');

/** @typedef {{k: string, l: number, t?: string, c?: Node[], e?: number, s?: number[]}} Node */
/** @typedef {{type: string, start: number, end: number, [field: string]: any}} Tree */

const MAX_DEPTH = 2000;
const MAX_GROWTH = 20;

/** @type {Record<string, string>} */
const OPERATORS = { '===': '==', '!==': '!=', '>': '<', '<=': '<', '>=': '<', '&&': 'and', '||': 'or', '??': 'or', '!': 'not' };

const REQUEST_PARTS = ['query', 'body', 'params', 'headers', 'url'];

/** The line of the tree that is being visited. */
let line = 1;
/** How many values have been put aside for a pattern to take apart. */
let temporaries = 0;

/** @type {(k: string, t?: string, c?: Node[]) => Node} */
const node = (k, t = '', c = []) => ({ k, l: line, t: t || undefined, c: c.length ? c : undefined });
/** @type {(t: string) => Node} */
const name = (t) => node('name', t);
/** @type {(kids: Node[]) => Node} */
const block = (kids) => node('block', '', kids.filter((kid) => kid.k !== 'block' || kid.c));
/** @type {(to: Node, value: Node) => Node} */
const assign = (to, value) => node('assign', '', [to, value]);
/** @type {(trees: (Tree | null)[]) => Node[]} */
const each = (trees) => trees.flatMap((tree) => (tree ? [visit(tree)] : []));
/** @type {(tree: Tree) => string | undefined} */
const keyOf = ({ computed, key }) => (key.type === 'Literal' ? String(key.value) : computed ? undefined : key.name);
/** @type {(path: string) => string} */
const dotted = (path) => path.replace(/^node:|\.[cm]?js$/g, '').replace(/^(\.\.?(\/|$))+/, '.').replaceAll('/', '.');

/** @type {(tree: Tree, make?: (tree: Tree) => Node) => Node} */
function visit(tree, make = VISITORS[tree.type] ?? parts) {
	const around = line;
	line = tree.loc.start.line;
	const made = make(tree);
	line = around;
	return made;
}

/** @type {(tree: Tree) => Node} */
function parts(tree) {
	const kids = each(Object.values(tree).flat().filter((part) => part instanceof acorn.Node));
	return kids.length === 1 ? kids[0] : block(kids);
}

/** @type {(test: Tree, ways: Node[]) => Node} */
function branch(test, ways) {
	const blocks = ways.map((way) => (way.k === 'block' ? way : block([way])));
	return { ...node('if', '', [visit(test), ...blocks]), s: [test.start, test.end] };
}

/**
 * In a statement, && and || are there to guard their right side.
 * @type {(tree: Tree) => Node}
 */
function statement(tree) {
	if (tree.type === 'SequenceExpression') return block(tree.expressions.map((/** @type {Tree} */ it) => visit(it, statement)));
	if (tree.type === 'ConditionalExpression') return branch(tree.test, [visit(tree.consequent, statement), visit(tree.alternate, statement)]);
	if (tree.type !== 'LogicalExpression') return visit(tree);
	const way = visit(tree.right, statement);
	return branch(tree.left, tree.operator === '&&' ? [way] : [block([]), way]);
}

/**
 * Assigns a value to each name of a pattern.
 * @type {(pattern: Tree, value: Node) => Node}
 */
function bind(pattern, value) {
	if (pattern.type === 'VariableDeclaration') return bind(pattern.declarations[0].id, value);
	if (pattern.type === 'RestElement') return bind(pattern.argument, value);
	if (pattern.type === 'AssignmentPattern') return bind(pattern.left, block([value, visit(pattern.right)]));
	if (pattern.type !== 'ObjectPattern' && pattern.type !== 'ArrayPattern') return assign(visit(pattern), value);
	/** @type {(Tree | null)[]} */
	const entries = pattern.properties ?? pattern.elements;
	if (pattern.elements && entries.every((entry) => entry?.type === 'Identifier')) return assign(node('list', '', each(entries)), value);
	const isShared = value.k !== 'name' && entries.length !== 1;
	const whole = isShared ? name(`value ${++temporaries}`) : value;
	const steps = entries.flatMap((entry, at) => {
		if (!entry) return [];
		if (entry.type === 'RestElement') return bind(entry, whole);
		if (entry.type !== 'Property') return bind(entry, node('index', '', [whole, node('number', String(at))]));
		const key = keyOf(entry);
		return bind(entry.value, key ? node('member', key, [whole]) : node('index', '', [whole, visit(entry.key)]));
	});
	return block(isShared ? [assign(whole, value), ...steps] : steps);
}

/** @type {(tree: Tree, text?: string) => Node} */
function func(tree, text = '') {
	/** @type {Node[]} */
	const steps = [];
	const names = tree.params.map((/** @type {Tree} */ pattern, /** @type {number} */ at) => {
		const inner = pattern.left ?? pattern.argument ?? pattern;
		const parameter = name(inner.name ?? `argument ${at}`);
		if (!inner.name || pattern.right) steps.push(bind(pattern, parameter));
		return parameter;
	});
	const body = tree.expression ? [node('return', '', [visit(tree.body)])] : each(tree.body.body);
	return { ...node('function', text, [node('list', '', names), block([...steps, ...body])]), e: tree.loc.end.line };
}

/** @type {(tree: Tree) => Node} */
function call(tree) {
	const [callee, ...given] = each([tree.callee, ...tree.arguments]);
	const isBuffer = (callee.k === 'member' && callee.t === 'from' ? callee.c?.[0] : callee)?.t === 'Buffer';
	if (isBuffer && given[1]?.k === 'text') return node('call', '', [name(`Buffer.from.${given[1].t?.toLowerCase()}`), given[0]]);
	return node('call', '', [callee, ...given]);
}

/** @type {(tree: Tree) => Node} */
function loop(tree) {
	const body = block(each([tree.body, tree.update]));
	return block([...each([tree.init]), tree.test ? node('if', '', [visit(tree.test), body]) : body]);
}

/** @type {(tree: Tree) => Node} */
const loopOver = (tree) => block([bind(tree.left, block([visit(tree.right)])), visit(tree.body)]);
/** @type {(tree: Tree) => Node} */
const choice = (tree) => branch(tree.test, each([tree.consequent, tree.alternate]));
/** @type {(tree: Tree) => Node} */
const leave = (tree) => node('leave', '', each([tree.argument]));
/** @type {(tree: Tree) => Node} */
const klass = (tree) => node('class', tree.id?.name, [node('list', '', each([tree.superClass])), block(each(tree.body.body))]);
/** @type {(tree: Tree) => Node} */
const operator = (tree) => node('op', OPERATORS[tree.operator] ?? tree.operator, each([tree.argument, tree.left, tree.right]));

/** @type {Record<string, (tree: Tree) => Node>} */
const VISITORS = {
	Program: (tree) => block(each(tree.body)),
	BlockStatement: (tree) => block(each(tree.body)),
	ExpressionStatement: (tree) => (tree.directive ? block([]) : statement(tree.expression)),
	LabeledStatement: (tree) => visit(tree.body),
	Identifier: (tree) => name(tree.name),
	PrivateIdentifier: (tree) => name(tree.name),
	ThisExpression: () => name('self'),
	Super: () => name('super'),
	Literal(tree) {
		if (tree.regex || typeof tree.value === 'string') return node('text', tree.regex?.pattern ?? tree.value);
		return node(tree.bigint || typeof tree.value === 'number' ? 'number' : 'name', String(tree.value));
	},
	TemplateLiteral(tree) {
		const pieces = tree.quasis.flatMap((/** @type {Tree} */ { value }, /** @type {number} */ at) => [
			...(value.raw ? [node('text', value.cooked ?? value.raw)] : []), ...each([tree.expressions[at]]),
		]);
		return tree.expressions.length ? node('join', '', pieces) : pieces[0] ?? node('text');
	},
	TaggedTemplateExpression: (tree) => node('call', '', each([tree.tag, tree.quasi])),
	ArrayExpression: (tree) => node('list', '', each(tree.elements)),
	ObjectExpression: (tree) => node('list', '', each(tree.properties)),
	Property: (tree) => (keyOf(tree) ? node('pair', keyOf(tree), [visit(tree.value)]) : block(each([tree.key, tree.value]))),
	MemberExpression({ computed, object, property }) {
		if (computed) return node('index', '', each([object, property]));
		// Nothing but its usual name tells a handler's parameter from any other.
		const isRequest = ['req', 'request'].includes(object.name) && REQUEST_PARTS.includes(property.name);
		return node('member', property.name, [isRequest ? name('IncomingMessage') : visit(object)]);
	},
	CallExpression: call,
	NewExpression: call,
	ImportExpression: (tree) => node('call', '', [name('import'), ...each([tree.source, tree.options])]),
	UnaryExpression: operator,
	LogicalExpression: operator,
	BinaryExpression(tree) {
		const terms = [];
		let first = tree;
		for (; first.type === 'BinaryExpression' && first.operator === '+'; first = first.left) terms.push(first.right);
		return terms.length ? node('join', '', each([first, ...terms.reverse()])) : operator(tree);
	},
	AssignmentExpression(tree) {
		if (tree.operator === '=') return bind(tree.left, visit(tree.right));
		const [op, both] = [tree.operator.slice(0, -1), each([tree.left, tree.right])];
		return assign(both[0], op === '+' ? node('join', '', both) : node('op', OPERATORS[op] ?? op, both));
	},
	VariableDeclarator: (tree) => (tree.init ? bind(tree.id, visit(tree.init)) : block([])),
	FunctionDeclaration: (tree) => func(tree, tree.id?.name),
	FunctionExpression: (tree) => (tree.id ? assign(name(tree.id.name), func(tree)) : func(tree)),
	ArrowFunctionExpression: (tree) => func(tree),
	ClassDeclaration: klass,
	ClassExpression: klass,
	MethodDefinition: (tree) => (keyOf(tree) ? func(tree.value, keyOf(tree)) : block([visit(tree.key), func(tree.value)])),
	PropertyDefinition: (tree) => (keyOf(tree) && tree.value
		? assign(node('member', keyOf(tree), [name('self')]), visit(tree.value)) : parts(tree)),
	IfStatement: choice,
	ConditionalExpression: choice,
	WhileStatement: loop,
	ForStatement: loop,
	DoWhileStatement: (tree) => block([visit(tree.body), visit(tree.test)]),
	ForInStatement: loopOver,
	ForOfStatement: loopOver,
	SwitchStatement(tree) {
		const subject = name(`value ${++temporaries}`);
		const arm = (/** @type {Tree} */ { test, consequent }) => node('if', '', [
			test ? node('op', '==', [subject, visit(test)]) : name('no other case'),
			block(each(consequent.filter((/** @type {Tree} */ step) => step.type !== 'BreakStatement'))),
		]);
		return block([assign(subject, visit(tree.discriminant)), ...tree.cases.map((/** @type {Tree} */ it) => visit(it, arm))]);
	},
	// What follows a catch is not skipped if the catch leaves.
	CatchClause: (tree) => node('if', '', [name('an exception'), block([...(tree.param ? [bind(tree.param, block([]))] : []), visit(tree.body)])]),
	ReturnStatement: (tree) => node('return', '', each([tree.argument])),
	ThrowStatement: leave,
	BreakStatement: leave,
	ContinueStatement: leave,
	ImportDeclaration(tree) {
		const module = dotted(tree.source.value);
		if (!tree.specifiers.length) return node('import', module, [name('no name')]);
		return block(tree.specifiers.map((/** @type {Tree} */ { imported, local }) => imports(module, imported, local)));
	},
	ExportNamedDeclaration(tree) {
		const exports = tree.specifiers.map((/** @type {Tree} */ { local, exported }) => (tree.source
			? imports(dotted(tree.source.value), local, exported) : assign(name(exported.name ?? exported.value), visit(local))));
		return block([...each([tree.declaration]), ...exports]);
	},
	ExportAllDeclaration: (tree) => node('import', dotted(tree.source.value), each([tree.exported])),
};

/** @type {(module: string, imported: Tree | undefined, local: Tree) => Node} */
function imports(module, imported, local) {
	const member = imported?.name ?? imported?.value ?? 'default';
	return node('import', member === 'default' ? module : `${module.replace(/\.$/, '')}.${member}`, [name(local.name ?? local.value)]);
}

/**
 * A module reads "<!--" as operators and a script as a comment, so such a file is read as both.
 * @type {(source: string) => Tree[]}
 */
function parse(source) {
	const options = { ecmaVersion: 'latest', locations: true, allowHashBang: true, allowReturnOutsideFunction: true };
	const readings = [];
	for (const sourceType of ['module', 'script']) {
		try {
			readings.push(acorn.parse(source, { ...options, sourceType }));
			if (!source.includes('<!--')) break;
		} catch (error) {
			if (sourceType === 'script' && !readings.length) throw error;
		}
	}
	return readings;
}

/**
 * Returns the offset in bytes of each UTF-16 unit of a text.
 * @type {(source: string) => Uint32Array}
 */
function offsets(source) {
	const all = new Uint32Array(source.length + 1);
	for (let at = 0; at < source.length; at++) {
		const unit = source.charCodeAt(at);
		all[at + 1] = all[at] + (unit < 0x80 ? 1 : unit < 0x800 || (unit >= 0xd800 && unit < 0xe000) ? 2 : 3);
	}
	return all;
}

/** @type {(data: Buffer) => Node} */
function translate(data) {
	const source = data.toString();
	const tree = block(each(parse(source)).flatMap((reading) => reading.c ?? []));
	const bytes = source.length === data.length ? undefined : offsets(source);
	// Where the file is not UTF-8, offsets cannot be told.
	const hasSpans = !bytes || bytes[source.length] === data.length;
	const converted = new Set();
	let budget = 100 + MAX_GROWTH * data.length;
	/** @type {(made: Node, depth: number) => void} */
	const finish = (made, depth) => {
		if (depth > MAX_DEPTH || --budget < 0) throw new RangeError('it nests too deeply');
		if (bytes && made.s && !converted.has(made)) {
			converted.add(made);
			made.s = hasSpans ? made.s.map((at) => bytes[at]) : undefined;
		}
		for (const kid of made.c ?? []) finish(kid, depth + 1);
	};
	finish(tree, 0);
	return tree;
}

createInterface({ input: process.stdin }).on('line', (path) => {
	[line, temporaries] = [1, 0];
	try {
		console.log(JSON.stringify(translate(readFileSync(path))));
	} catch (error) {
		console.log(JSON.stringify(node('error', String(error))));
	}
});
