// Marks the innermost line of a changed file whenever a module that acts on the system is called.
'use strict';
const fs = require('fs');
const { existsSync } = fs;
const changed = new Set(fs.readFileSync('/opt/ci/changed', 'utf8').split('\n'));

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

for (const name of ['child_process', 'dgram', 'dns', 'dns/promises', 'fs', 'fs/promises', 'http', 'https', 'net', 'tls']) {
	wrap(require(name));
}
wrap(require('net').Socket.prototype, ['connect']);
wrap(require('net').Server.prototype, ['listen']);
wrap(require('dgram').Socket.prototype, ['bind', 'connect', 'send']);
wrap(process, ['dlopen', 'setuid']);
wrap(globalThis, ['fetch']);
require('module').syncBuiltinESMExports();
