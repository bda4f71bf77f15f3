// Marks the innermost line of a changed file whenever a module that acts on the system is called,
// and in the end each line that V8 says has run.
'use strict';
const fs = require('fs');
const { existsSync, readFileSync } = fs;
const changed = new Set(readFileSync('/opt/ci/changed', 'utf8').split('\n'));

function mark() {
	const { prepareStackTrace, stackTraceLimit } = Error;
	/** @type {typeof prepareStackTrace} */
	const keep = (_, frames) => frames;
	Object.assign(Error, { prepareStackTrace: keep, stackTraceLimit: 100 });
	const frames = /** @type {CallSite[]} */ (/** @type {unknown} */ (new Error().stack));
	Object.assign(Error, { prepareStackTrace, stackTraceLimit });
	for (const frame of frames) {
		const file = (frame.getFileName() || '').replace(/^file:\/\//, '');
		if (changed.has(file)) return existsSync(`/dev/null/line/${frame.getLineNumber()}${file}`);
	}
}

/** @type {(owner: Record<string, any>, names?: string[]) => void} */
function wrap(owner, names = Object.keys(owner)) {
	for (const name of names) {
		const { value, writable } = Object.getOwnPropertyDescriptor(owner, name) || {};
		if (typeof value !== 'function' || !writable || /^[A-Z]/.test(name)) continue;
		owner[name] = new Proxy(value, {
			apply(target, self, args) {
				mark();
				return Reflect.apply(target, self, args);
			},
		});
	}
}

/** @typedef {{url: string, functions: {ranges: {startOffset: number, endOffset: number, count: number}[]}[]}} Script */

/**
 * Takes a line to have run if its first word has. A range comes after those that it lies in.
 * @param {Script} script
 */
function markCovered({ url, functions }) {
	const file = decodeURIComponent(url.replace(/^file:\/\//, '').replace(/%(?![\dA-F]{2})/g, '%25'));
	if (!changed.has(file)) return;
	const source = readFileSync(file, 'utf8');
	const ran = new Uint8Array(source.length);
	for (const range of functions.flatMap((one) => one.ranges)) ran.fill(Math.min(range.count, 1), range.startOffset, range.endOffset);
	let start = 0;
	source.split('\n').forEach((line, at) => {
		const isCode = /\w/.test(line) && !/^\s*(\/[/*]|\*|#!)/.test(line);
		if (isCode && ran[start + line.search(/\w/)]) existsSync(`/dev/null/line/${at + 1}${file}`);
		start += line.length + 1;
	});
}

const session = new (require('inspector').Session)();
session.connect();
session.post('Profiler.enable');
session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
process.on('exit', () => session.post('Profiler.takePreciseCoverage', (/** @type {unknown} */ _, /** @type {{result: Script[]}} */ taken) => {
	taken?.result.forEach(markCovered);
}));

for (const name of ['child_process', 'dgram', 'dns', 'dns/promises', 'fs', 'fs/promises', 'http', 'https', 'net', 'tls']) {
	wrap(require(name));
}
wrap(require('net').Socket.prototype, ['connect']);
wrap(require('net').Server.prototype, ['listen']);
wrap(require('dgram').Socket.prototype, ['bind', 'connect', 'send']);
wrap(process, ['dlopen', 'setuid']);
wrap(globalThis, ['fetch']);
require('module').syncBuiltinESMExports();
