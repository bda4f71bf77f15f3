<?php
// Prints the syntax tree of each file that its input names. It works with versions 4 and 5 of PHP-Parser.

declare(strict_types=1);

use PhpParser\Node;
use PhpParser\Node\{Expr, Name, Scalar, Stmt};

require '/usr/share/php/PhpParser/autoload.php';

final class Translator
{
	private const MAX_DEPTH = 1000;
	private const MAX_GROWTH = 20;
	private const OPERATORS = [
		'===' => '==', '!==' => '!=', '>' => '<', '<=' => '<', '>=' => '<', '&&' => 'and', '||' => 'or', '??' => 'or',
	];

	private int $line = 1;
	private int $depth = 0;
	private int $budget;

	public function __construct(int $size)
	{
		$this->budget = 100 + self::MAX_GROWTH * $size;
	}

	/** Each byte of a text becomes one character. */
	public function node(string $kind, string $text = '', array $kids = []): array
	{
		$widen = static fn (array $byte): string => chr(0xc0 | ord($byte[0]) >> 6) . chr(0x80 | ord($byte[0]) & 0x3f);
		return ['k' => $kind, 'l' => $this->line]
			+ ($text === '' ? [] : ['t' => preg_replace_callback('/[\x80-\xff]/', $widen, $text)])
			+ ($kids ? ['c' => $kids] : []);
	}

	public function block(array $kids): array
	{
		$kept = array_filter($kids, fn (array $kid): bool => $kid['k'] !== 'block' || isset($kid['c']));
		return $this->node('block', '', array_values($kept));
	}

	/** Visits the trees among its arguments, however deep in arrays they are. */
	public function each(mixed ...$trees): array
	{
		$made = [];
		array_walk_recursive($trees, function (mixed $tree) use (&$made): void {
			if ($tree instanceof Node) {
				$made[] = $this->visit($tree);
			}
		});
		return $made;
	}

	private function visit(Node $tree, bool $isStatement = false): array
	{
		if (++$this->depth > self::MAX_DEPTH || --$this->budget < 0) {
			throw new RangeException('it nests too deeply');
		}
		$around = $this->line;
		$this->line = $tree->getStartLine() > 0 ? $tree->getStartLine() : $around;
		$made = ($isStatement ? $this->guard($tree) : null) ?? $this->translate($tree);
		$this->line = $around;
		$this->depth--;
		return $made;
	}

	private function translate(Node $tree): array
	{
		return match (rtrim($tree->getType(), '_')) {
			'Name', 'Name_FullyQualified', 'Name_Relative' => $this->name($this->qualified($tree)),
			'Identifier', 'VarLikeIdentifier' => $this->name($tree->name),
			'Expr_Variable' => is_string($tree->name)
				? $this->name($tree->name === 'this' ? 'self' : "\$$tree->name") : $this->element($this->name('$GLOBALS'), $tree->name),
			'Scalar_String', 'Scalar_EncapsedStringPart', 'InterpolatedStringPart' => $this->node('text', $tree->value),
			'Scalar_LNumber', 'Scalar_DNumber', 'Scalar_Int', 'Scalar_Float' => $this->node('number', (string) $tree->value),
			'Scalar_Encapsed', 'Scalar_InterpolatedString' => $this->node('join', '', $this->each($tree->parts)),
			'Scalar_MagicConst_Dir', 'Scalar_MagicConst_File', 'Scalar_MagicConst_Class' => $this->name($tree->getName()),
			'Expr_Array', 'Expr_List' => $this->node('list', '', $this->each($tree->items)),
			'Expr_ArrayItem', 'ArrayItem' => $tree->key instanceof Scalar\String_
				? $this->node('pair', $tree->key->value, $this->each($tree->value)) : $this->parts($tree),
			'Arg' => $tree->name ? $this->node('pair', "\$$tree->name", $this->each($tree->value)) : $this->visit($tree->value),
			'Expr_ArrayDimFetch' => $this->element($this->visit($tree->var), $tree->dim),
			'Expr_PropertyFetch', 'Expr_NullsafePropertyFetch' => $this->member($tree->var, $tree->name),
			'Expr_StaticPropertyFetch', 'Expr_ClassConstFetch' => $this->member($tree->class, $tree->name),
			'Expr_FuncCall' => $this->functionCall($tree),
			'Expr_MethodCall', 'Expr_NullsafeMethodCall' => $this->call($this->member($tree->var, $tree->name, true), $tree->args),
			'Expr_StaticCall' => $this->call($this->member($tree->class, $tree->name, true), $tree->args),
			'Expr_New' => $this->call($this->visit($tree->class), $tree->args),
			'Expr_Include' => $this->call($this->name('include'), $tree->expr),
			'Expr_Eval' => $this->call($this->name('eval'), $tree->expr),
			'Expr_ShellExec' => $this->node('call', '', [$this->name('`'), $this->node('join', '', $this->each($tree->parts))]),
			'Stmt_Echo' => $this->call($this->name('echo'), $tree->exprs),
			'Expr_Isset' => $this->call($this->name('isset'), $tree->vars),
			'Expr_Empty' => $this->node('op', 'not', $this->each($tree->expr)),
			'Expr_BooleanNot' => $this->node('op', 'not', $this->each($tree->expr)),
			'Expr_UnaryMinus' => $this->node('op', '-', $this->each($tree->expr)),
			'Expr_BitwiseNot' => $this->node('op', '~', $this->each($tree->expr)),
			'Expr_Cast_Int' => $this->call($this->name('intval'), $tree->expr),
			'Expr_BinaryOp_Concat' => $this->join($tree),
			'Expr_Assign', 'Expr_AssignRef' => $this->node('assign', '', $this->each($tree->var, $tree->expr)),
			'Expr_AssignOp_Concat'
				=> $this->assign($this->visit($tree->var), $this->node('join', '', $this->each($tree->var, $tree->expr))),
			'Expr_AssignOp_BitwiseXor'
				=> $this->assign($this->visit($tree->var), $this->node('op', '^', $this->each($tree->var, $tree->expr))),
			'Const' => $this->assign($this->name($tree->name->name), $this->visit($tree->value)),
			'Stmt_StaticVar', 'StaticVar' => $this->assign($this->visit($tree->var), $this->block($this->each($tree->default))),
			'Stmt_ClassConst' => $this->block(array_map(fn (Node $it): array => $this->field($it->name, $it->value), $tree->consts)),
			'Stmt_Property' => $this->block(array_map(fn (Node $it): array => $this->field($it->name, $it->default), $tree->props)),
			'Stmt_Expression' => $this->visit($tree->expr, true),
			'Stmt_Namespace' => $this->block($this->each($tree->stmts)),
			'Stmt_Use', 'Stmt_GroupUse', 'Stmt_InlineHTML', 'Stmt_Declare' => $this->block($this->each($tree->stmts ?? null)),
			'Stmt_Function' => $this->function($tree, strtolower($this->qualified($tree->namespacedName))),
			'Stmt_ClassMethod' => $this->function($tree, $tree->name->toLowerString()),
			'Expr_Closure', 'Expr_ArrowFunction', 'PropertyHook' => $this->function($tree, ''),
			'Stmt_Class', 'Stmt_Trait', 'Stmt_Interface', 'Stmt_Enum' => $this->class($tree),
			'Stmt_If' => $this->conditional([$tree, ...$tree->elseifs], $tree->else),
			'Expr_Ternary' => $tree->if
				? $this->branch($tree->cond, $this->each($tree->if), $this->each($tree->else))
				: $this->node('op', 'or', $this->each($tree->cond, $tree->else)),
			'Stmt_While' => $this->when($this->visit($tree->cond), $tree->stmts),
			'Stmt_For' => $this->block([
				...$this->each($tree->init),
				$this->when($this->block($this->each($tree->cond)), [$tree->stmts, $tree->loop]),
			]),
			'Stmt_Foreach' => $this->loop($tree),
			'Stmt_Switch' => $this->cases($tree->cond, $tree->cases),
			'Expr_Match' => $this->cases($tree->cond, $tree->arms),
			// What follows a catch is not skipped if the catch leaves.
			'Stmt_Catch' => $this->when($this->name('an exception'), $tree->stmts),
			'Stmt_Return' => $this->node('return', '', $this->each($tree->expr)),
			'Expr_Exit', 'Expr_Throw', 'Stmt_Throw', 'Stmt_Break', 'Stmt_Continue'
				=> $this->node('leave', '', $this->each($tree->expr ?? null)),
			default => match (true) {
				$tree instanceof Expr\BinaryOp => $this->node('op', $this->operator($tree), $this->each($tree->left, $tree->right)),
				$tree instanceof Expr\AssignOp => $this->assign($this->visit($tree->var), $this->parts($tree)),
				default => $this->parts($tree),
			},
		};
	}

	private function parts(Node $tree): array
	{
		$kids = $this->each(array_map(fn (string $field): mixed => $tree->$field, $tree->getSubNodeNames()));
		return count($kids) === 1 ? $kids[0] : $this->block($kids);
	}

	private function name(string $text): array
	{
		return $this->node('name', $text);
	}

	private function qualified(Name $name): string
	{
		return $name->isSpecialClassName() ? ($name->toLowerString() === 'parent' ? 'super' : 'self') : strtr($name->toString(), '\\', '.');
	}

	private function operator(Expr\BinaryOp $tree): string
	{
		return self::OPERATORS[$tree->getOperatorSigil()] ?? $tree->getOperatorSigil();
	}

	private function assign(array $to, array $value): array
	{
		return $this->node('assign', '', [$to, $value]);
	}

	private function field(Node $name, ?Node $value): array
	{
		return $value ? $this->assign($this->node('member', $name->name, [$this->name('self')]), $this->visit($value)) : $this->block([]);
	}

	private function element(array $of, ?Node $key): array
	{
		$index = $key ? $this->visit($key) : $this->name('next element');
		$isVariable = $of['k'] === 'name' && $of['t'] === '$GLOBALS' && $index['k'] === 'text';
		return $isVariable ? ['k' => 'name', 't' => '$' . ($index['t'] ?? '')] + $index : $this->node('index', '', [$of, $index]);
	}

	private function member(Node $of, Node $name, bool $isMethod = false): array
	{
		if (!$name instanceof Node\Identifier) {
			return $this->node('index', '', $this->each($of, $name));
		}
		return $this->node('member', $isMethod ? $name->toLowerString() : $name->name, $this->each($of));
	}

	private function join(Expr $tree): array
	{
		for ($terms = []; $tree instanceof Expr\BinaryOp\Concat; $tree = $tree->left) {
			$terms[] = $tree->right;
		}
		return $this->node('join', '', $this->each($tree, array_reverse($terms)));
	}

	private function call(array $callee, mixed $arguments): array
	{
		return $this->node('call', '', [$callee, ...$this->each($arguments)]);
	}

	private function functionCall(Expr\FuncCall $tree): array
	{
		$isNamed = $tree->name instanceof Name || $tree->name instanceof Scalar\String_;
		if (!$isNamed) {
			return $this->call($this->visit($tree->name), $tree->args);
		}
		$name = strtolower($tree->name instanceof Name ? $this->qualified($tree->name) : strtr(ltrim($tree->name->value, '\\'), '\\', '.'));
		$given = $this->each($tree->args);
		$first = ($given[0]['k'] ?? '') === 'text' ? $given[0]['t'] ?? '' : '';
		if ($name === 'define' && $first !== '' && count($given) === 2) {
			return $this->assign($this->name($first), $given[1]);
		}
		if ($name === 'pack' && preg_match('/^([HhCc])[\d*]*$/', $first, $format)) {
			$name = "pack.$format[1]";
			$given = count($given) > 2 ? [$this->node('list', '', array_slice($given, 1))] : array_slice($given, 1);
		} elseif (($name === 'str_replace' || $name === 'create_function') && count($given) > 1) {
			array_unshift($given, ...array_splice($given, $name === 'str_replace' ? 2 : 1, 1));
		} elseif ($name === 'preg_replace' && preg_match('/\W[a-zA-Z]*e[a-zA-Z]*$/', $first)) {
			[$name, $given] = ['eval', [$this->block($given)]];
		} elseif (preg_match('~^(https?|ftps?)://|^php://input$~', $given[0]['c'][0]['t'] ?? $first, $scheme) && $this->opens($name)) {
			$name = isset($scheme[1]) ? 'fopen.url' : 'fopen.input';
		}
		return $this->node('call', '', [$this->name($name), ...$given]);
	}

	/** These take a URL in place of a path. */
	private function opens(string $function): bool
	{
		return in_array($function, ['fopen', 'file', 'file_get_contents', 'readfile', 'copy'], true);
	}

	private function function(Node\FunctionLike $tree, string $name): array
	{
		$names = $steps = [];
		foreach ($tree->getParams() as $parameter) {
			$names[] = $variable = $this->visit($parameter->var);
			if ($parameter->default) {
				$steps[] = $this->assign($variable, $this->block([$variable, $this->visit($parameter->default)]));
			}
			if ($parameter->flags) {
				$steps[] = $this->assign($this->node('member', $parameter->var->name, [$this->name('self')]), $variable);
			}
			array_push($steps, ...$this->each($parameter->hooks ?? null));
		}
		$body = $this->block([...$steps, ...$this->each($tree->getStmts())]);
		return $this->node('function', $name, [$this->node('list', '', $names), $body]) + ['e' => $tree->getEndLine()];
	}

	private function class(Stmt\ClassLike $tree): array
	{
		$bases = $this->each($tree->extends ?? null, array_column($tree->getTraitUses(), 'traits'));
		$name = $tree->name ? $this->qualified($tree->namespacedName) : '';
		return $this->node('class', $name, [$this->node('list', '', $bases), $this->block($this->each($tree->stmts))]);
	}

	private function when(array $test, array $body): array
	{
		return $this->node('if', '', [$test, $this->block($this->each($body))]);
	}

	private function branch(Expr $test, array ...$ways): array
	{
		return $this->node('if', '', [$this->visit($test), ...array_map($this->block(...), $ways)])
			+ ['s' => [$test->getStartFilePos(), $test->getEndFilePos() + 1]];
	}

	/** In a statement, "and" and "or" are there to guard their right side. */
	private function guard(Node $tree): ?array
	{
		return match ($tree instanceof Expr\BinaryOp ? $this->operator($tree) : '') {
			'and' => $this->branch($tree->left, [$this->visit($tree->right, true)]),
			'or' => $this->branch($tree->left, [], [$this->visit($tree->right, true)]),
			default => null,
		};
	}

	private function conditional(array $arms, ?Stmt\Else_ $else): array
	{
		if (count($arms) > self::MAX_DEPTH) {
			throw new RangeException('it nests too deeply');
		}
		$rest = $else ? [$this->each($else->stmts)] : [];
		foreach (array_reverse($arms) as $arm) {
			$this->line = $arm->getStartLine();
			$rest = [[$this->branch($arm->cond, $this->each($arm->stmts), ...$rest)]];
		}
		return $rest[0][0];
	}

	private function loop(Stmt\Foreach_ $tree): array
	{
		[$over, $value] = $this->each($tree->expr, $tree->valueVar);
		$key = $tree->keyVar ? [$this->assign($this->visit($tree->keyVar), $this->block([$value]))] : [];
		return $this->block([$this->assign($value, $this->block([$over])), ...$key, $this->block($this->each($tree->stmts))]);
	}

	private function cases(Expr $subject, array $arms): array
	{
		$name = $this->name('subject ' . $subject->getStartFilePos());
		$made = [$this->assign($name, $this->visit($subject))];
		foreach ($arms as $arm) {
			$this->line = $arm->getStartLine();
			$values = $this->each($arm->cond ?? $arm->conds ?? null);
			$tests = array_map(fn (array $value): array => $this->node('op', '==', [$name, $value]), $values);
			$body = array_filter($arm->stmts ?? [$arm->body], fn (Node $step): bool => !$step instanceof Stmt\Break_);
			$made[] = $this->when(count($tests) > 1 ? $this->node('op', 'or', $tests) : $tests[0] ?? $this->name('no other case'), $body);
		}
		return $this->block($made);
	}
}

$factory = new PhpParser\ParserFactory();
$parser = method_exists($factory, 'createForNewestSupportedVersion') ? $factory->createForNewestSupportedVersion() : $factory->create(
	PhpParser\ParserFactory::PREFER_PHP7,
	new PhpParser\Lexer\Emulative(['usedAttributes' => ['startLine', 'endLine', 'startFilePos', 'endFilePos']]),
);
$resolver = new PhpParser\NodeTraverser();
$resolver->addVisitor(new PhpParser\NodeVisitor\NameResolver());

$report = static fn (string $why): string => json_encode((new Translator(0))->node('error', $why)) . "\n";
$translate = static function (string $source) use ($parser, $resolver, $report): string {
	$translator = new Translator(strlen($source));
	try {
		$tree = $translator->block($translator->each($resolver->traverse($parser->parse($source))));
		return json_encode($tree, JSON_THROW_ON_ERROR | JSON_UNESCAPED_SLASHES, 8000) . "\n";
	} catch (Throwable $error) {
		return $report($error->getMessage());
	}
};

// PHP overflows its stack as it frees a very deep tree, so a file that could hold one is read by a child.
const LARGEST_SHALLOW = 16 << 10;
$inChild = static function (string $source) use ($translate, $report): string {
	[$reader, $writer] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
	if (($child = pcntl_fork()) === 0) {
		fwrite($writer, $translate($source));
		posix_kill(getmypid(), SIGKILL);
	}
	fclose($writer);
	$printed = stream_get_contents($reader);
	pcntl_waitpid($child, $status);
	return str_ends_with($printed, "\n") ? $printed : $report('the parser died of it');
};

ini_set('default_socket_timeout', '-1');
while (($line = fgets(STDIN)) !== false) {
	$source = @file_get_contents(rtrim($line, "\n"));
	echo $source === false ? $report('it cannot be read') : (strlen($source) > LARGEST_SHALLOW ? $inChild : $translate)($source);
}
