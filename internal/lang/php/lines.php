<?php
// Marks each statement of a changed file. A tick comes only when the statement has run.

register_tick_function(static function (): void {
	$frame = debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS, 1)[0];
	static $once, $seen = [];
	$mark = "/dev/null/past/{$frame['line']}{$frame['file']}";
	if (!isset($seen[$mark])) {
		$seen[$mark] = ($once ??= file_exists('/opt/ci/once')) ?: null;
		file_exists($mark);
	}
});
