<?php
// Includes the files that it is given, each after the autoloader that Debian ships nearest above it.

(static function (array $files): void {
	$_SERVER['argv'] = $GLOBALS['argv'] = ['php'];
	$_SERVER['argc'] = $GLOBALS['argc'] = 1;
	$include = static function (): void {
		include_once func_get_arg(0);
	};
	foreach ($files as $file) {
		file_exists("/dev/null/loading$file");
		for ($folder = dirname($file); $folder !== '/' && !is_file("$folder/autoload.php");) {
			$folder = dirname($folder);
		}
		try {
			$folder === '/' || $include("$folder/autoload.php");
		} catch (Throwable) {
		}
		try {
			// A page expects to be run from its own folder.
			chdir(dirname($file));
			str_ends_with($file, '.so') ? extension_loaded(basename($file, '.so')) || dl(basename($file)) : $include($file);
			file_exists("/dev/null/loaded$file");
		} catch (Throwable) {
			file_exists("/dev/null/failed$file");
		}
	}
})(array_slice($argv, 1));
