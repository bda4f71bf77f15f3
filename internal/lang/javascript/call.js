// @ts-check
// Usage: call.js FILE CLASS FUNCTION PARAMETERS
'use strict';
const [file, className, name, count] = process.argv.splice(2);

// What a CommonJS module keeps to itself can be reached from inside it.
const prototype = /** @type {any} */ (require('module')).prototype;
const compile = prototype._compile;
/** @type {(name: string) => any} */
let inside = () => undefined;
/** @param {string} source @param {string} path @param {unknown[]} rest */
prototype._compile = function (source, path, ...rest) {
	const result = compile.call(this, path === file ? `${source}\n;module.inside = (name) => eval(name);` : source, path, ...rest);
	if (path === file && this.inside) inside = this.inside;
	return result;
};

/** @type {any} It passes for any object. */
const anything = new Proxy(function () {}, {
	get: (_, key) => (key === 'then' ? undefined : key === Symbol.toPrimitive ? () => 'sample' : anything),
	apply: () => anything,
	construct: () => anything,
});

/** @param {() => any} work */
function attempt(work) {
	try {
		return work();
	} catch {
		return undefined;
	}
}

/** @param {any} exported @returns {Function | undefined} */
function find(exported) {
	/** @param {string} key */
	const named = (key) => attempt(() => inside(key)) ?? exported?.[key] ?? exported?.default?.[key];
	const owners = className ? [named(className), exported, exported?.default] : [exported, exported?.default, ...Object.values(exported ?? {})];
	const candidates = [
		name === 'constructor' ? owners[0] : className ? undefined : name === 'exports' ? exported : named(name),
		...owners.flatMap((owner) => [attempt(() => owner.prototype[name]), attempt(() => owner[name])]),
	];
	return candidates.find((candidate) => typeof candidate === 'function');
}

process.on('unhandledRejection', () => {});
require('/opt/ci/load.js').load(file).then((/** @type {any} */ exported) => {
	const found = name ? find(exported) : undefined;
	for (const sample of found ? ['sample', anything] : []) {
		const made = Array(Number(count)).fill(sample);
		attempt(() => (name === 'constructor' ? Reflect.construct(/** @type {Function} */ (found), made) : found?.apply(anything, made)));
	}
});
