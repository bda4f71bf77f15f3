// Imports the files that it is given, as CommonJS or else as ES modules.
'use strict';
const { existsSync } = require('fs');
const { pathToFileURL } = require('url');

const files = process.argv.splice(2);
const mark = (what, file) => existsSync(`/dev/null/${what}${file}`);

// One module's late error must not end the loading of the others.
process.on('uncaughtException', () => {});

// Node.js waits in a way that the tracer cannot cut short. An interval would never let it end.
const { setTimeout: after, setInterval: every } = globalThis;
const soon = (delay) => Math.min(delay || 0, 100);
globalThis.setTimeout = (work, delay, ...args) => after(work, soon(delay), ...args);
globalThis.setInterval = (work, delay, ...args) => {
	const timer = every(work, soon(delay), ...args);
	after(() => clearInterval(timer), 300);
	return timer;
};

async function load(file) {
	try {
		return require(file);
	} catch (error) {
		if (!(error instanceof SyntaxError) && !/^ERR_REQUIRE_/.test(error.code)) throw error;
		return import(pathToFileURL(file));
	}
}

exports.load = load;

(async () => {
	for (const file of files) {
		mark('loading', file);
		await load(file).then(() => mark('loaded', file), () => mark('failed', file));
	}
})();
