// Imports the files that it is given, as CommonJS or else as ES modules.
'use strict';
const { existsSync } = require('fs');
const { pathToFileURL } = require('url');

const files = process.argv.splice(2);
/** @type {(what: string, file: string) => boolean} */
const mark = (what, file) => existsSync(`/dev/null/${what}${file}`);

// One module's late error must not end the loading of the others.
process.on('uncaughtException', () => {});

// Node.js waits in a way that the tracer cannot cut short. An interval would never let it end.
const { setTimeout: after, setInterval: every } = globalThis;
/** @type {(delay?: number) => number} */
const soon = (delay) => Math.min(delay || 0, 100);
/** @type {typeof after} */
globalThis.setTimeout = (work, delay, ...args) => after(work, soon(delay), ...args);
/** @type {typeof every} */
globalThis.setInterval = (work, delay, ...args) => {
	const timer = every(work, soon(delay), ...args);
	after(() => clearInterval(timer), 300);
	return timer;
};

/** @type {(file: string) => Promise<unknown>} */
async function load(file) {
	try {
		return require(file);
	} catch (error) {
		if (!(error instanceof SyntaxError) && !/^ERR_REQUIRE_/.test(/** @type {{code: string}} */ (error).code)) throw error;
		return import(pathToFileURL(file).href);
	}
}

exports.load = load;

(async () => {
	for (const file of files) {
		mark('loading', file);
		await load(file).then(() => mark('loaded', file), () => mark('failed', file));
	}
})();
