<?php
// Usage: call.php FILE CLASS FUNCTION PARAMETERS

(static function (string $file, string $class, string $name): void {
	$argv = ['php', $file];
	require '/opt/ci/load.php';

	$madeUp = static function (?ReflectionType $type): mixed {
		$name = $type instanceof ReflectionNamedType ? $type->getName() : 'string';
		return match (true) {
			$name === 'int', $name === 'float' => 1,
			$name === 'bool' => true,
			$name === 'array', $name === 'iterable' => ['sample'],
			$name === 'callable', $name === 'Closure' => static fn (): string => 'sample',
			class_exists($name) => (new ReflectionClass($name))->newInstanceWithoutConstructor(),
			default => 'sample',
		};
	};
	$isNamed = static fn (string $full, string $last): bool => strcasecmp(basename(strtr($full, '\\', '/')), $last) === 0;

	foreach ($class === '' ? get_defined_functions()['user'] : get_declared_classes() as $full) {
		try {
			if ($name === '' || !$isNamed($full, $class ?: $name)) {
				continue;
			}
			$function = $class === '' ? new ReflectionFunction($full) : new ReflectionMethod($full, $name);
			$required = array_slice($function->getParameters(), 0, $function->getNumberOfRequiredParameters());
			$arguments = array_map(static fn (ReflectionParameter $p): mixed => $madeUp($p->getType()), $required);
			if ($function instanceof ReflectionFunction) {
				$function->invokeArgs($arguments);
			} else {
				$receiver = $function->isStatic() ? null : (new ReflectionClass($full))->newInstanceWithoutConstructor();
				$function->invokeArgs($receiver, $arguments);
			}
		} catch (Throwable) {
		}
	}
})($argv[1], $argv[2], $argv[3]);
