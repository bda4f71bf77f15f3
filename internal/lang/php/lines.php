<?php
// Marks each statement of a changed file. A tick comes only when the statement has run.

register_tick_function(static function (): void {
	$frame = debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS, 1)[0];
	file_exists("/dev/null/past/{$frame['line']}{$frame['file']}");
});
