/* Unserializes the input, uses the value, and writes it out again in each format. */
#include "server.h"

static const char script[] =
	"class Plain { public $a; protected $b; private $c; public int $n = 0; }"
	"class Waking { public $a; function __wakeup() { $this->a = [$this->a]; } function __sleep() { return ['a']; } }"
	"class Packed { public $all; function __unserialize($all) { $this->all = $all; } function __serialize() { return (array)$this->all; } }"
#if PHP_VERSION_ID >= 80100
	"enum Suit: string { case Hearts = 'h'; case Spades = 's'; }"
#endif
	"try {"
	"  $value = unserialize($input, ['allowed_classes' => strlen($input) % 8 != 0]);"
	"  var_dump($value, $value == unserialize(serialize($value)));"
	"  print_r($value); var_export($value); echo json_encode($value);"
	"  if (is_object($value)) $copy = clone $value;"
	"  if (is_iterable($value)) { $n = 0; foreach ($value as $key => $item) if (++$n > 16) break; }"
	"  if (is_array($value)) { ksort($value); sort($value); array_unique($value, SORT_REGULAR); }"
	"} catch (Throwable $e) { echo $e->getMessage(); }"
	"gc_collect_cycles();";

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	start_server();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	serve(script, data, MIN(size, 1 << 14));
	return 0;
}
