// What the scripts use of Node.js. Debian ships the full types only inside its own build of nodejs, which a machine may not have.

declare class Buffer extends Uint8Array {}

declare const process: {
	argv: string[];
	stdin: unknown;
	on(event: 'exit' | 'uncaughtException' | 'unhandledRejection', listener: (error: unknown) => void): void;
};

interface ErrorConstructor {
	prepareStackTrace?: (error: Error, frames: CallSite[]) => unknown;
	stackTraceLimit: number;
}

interface CallSite {
	getFileName(): string | null;
	getLineNumber(): number | null;
}

declare module 'fs' {
	function existsSync(path: string): boolean;
	function readFileSync(path: string): Buffer;
	function readFileSync(path: string, encoding: 'utf8'): string;
}

declare module 'readline' {
	function createInterface(options: { input: unknown }): { on(event: 'line', listener: (line: string) => void): void };
}

declare module 'url' {
	function pathToFileURL(path: string): URL;
}

declare module '*';
