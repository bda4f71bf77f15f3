# Prints the syntax tree of each file that its input names. PPI gives tokens and brackets; precedence is applied here.
use v5.36;
no warnings; ## no critic (ProhibitNoWarnings): broken input leaves parts undefined.
use PPI;

use constant {MAX_DEPTH => 2000, MAX_GROWTH => 20, MAX_GUESSES => 20};
use constant {COMMA => 4, ASSIGN => 5, CHOICE => 6, NAMED_UNARY => 16, UNARY => 20};

sub set ($words) { map { $_ => 1 } split ' ', $words }

my @LEVELS = (
	'', 'or xor', 'and', '', ', =>', '= += -= *= /= .= %= x= &= |= ^= **= <<= >>= ||= &&= //=', '?', '.. ...', '|| //', '&&',
	'| ^ |. ^.', '& &.', '== != eq ne <=> cmp ~~', '< > <= >= lt gt le ge', 'isa', '', '<< >>', '+ - .', '* / % x', '=~ !~', '', '**',
);
my %LEVEL = map { my $level = $_; map { $_ => $level } split ' ', $LEVELS[$level] } keys @LEVELS;
my %OPERATOR = (qw(eq == ne != || or // or && and ^. ^ ~~ in), map { $_ => '<' } qw(> <= >= lt gt le ge));
my %MODIFIER = set 'if unless while until for foreach when';
my %NO_OPERAND = set 'time times wantarray fork wait getppid getlogin getpwent __FILE__ __LINE__ __SUB__';
my %ON_TOPIC = set 'chr ord hex oct lc uc length defined eval unlink glob quotemeta readpipe require chomp';
my %ONE_OPERAND = (%ON_TOPIC, set 'ref scalar exists delete shift pop keys values each int rand exit chdir rmdir readline close
	caller undef localtime gmtime sleep stat lstat do abs umask readlink lcfirst ucfirst getpwuid getpwnam gethostbyname');
delete @ONE_OPERAND{qw(unlink chomp)};
my %LEAVE = set 'die exit next last redo goto croak confess Carp.croak Carp.confess';
my %RECEIVER = set '$self $this $class $proto';
my %ESCAPE = (n => "\n", t => "\t", r => "\r", f => "\f", a => "\a", e => "\e", b => "\b", map { $_ => '' } qw(Q E L U l u F));

# @REST is what remains of a statement, and $TAKEN its latest element.
our (@REST, $TAKEN, $LINE, $DEPTH, $SELF, $BASES, %SUBS, %METHODS, @SELF_CALLS, $LOADS_DATA, $BUDGET);

sub node ($kind, $text = '', @kids) { +{k => $kind, t => $text, l => @kids ? $kids[0]{l} : $LINE, c => \@kids} }
sub name ($text) { node('name', $text) }
sub text ($text) { node('text', $text) }
sub block (@kids) { node('block', '', grep { $_->{k} ne 'block' || $_->{c}->@* } @kids) }
sub list (@kids) { node('list', '', @kids) }
sub one (@kids) { @kids == 1 ? $kids[0] : block(@kids) }
sub assign ($to, $value) { node('assign', '', $to, $value) }
sub call ($name, @kids) { +{node('call', '', name($name), @kids)->%*, @kids ? (l => $kids[0]{l}) : ()} }
sub is ($node, $kind, $text) { $node && $node->{k} eq $kind && $node->{t} eq $text }
sub dotted ($word) { $word =~ s/::|'(?=\w)/./gr =~ s/^(\W?)(?:(?:main|CORE(?:\.GLOBAL)?)?\.)+(?=\w)/$1/r =~ s/(?<=\w)\.$//r }
sub items ($node) { !$node ? () : $node->{is_bare} ? map { items($_) } $node->{c}->@* : $node }
sub bare (@kids) { +{list(@kids)->%*, is_bare => 1} }
sub unpaired (@nodes) { map { $_->{k} eq 'pair' ? (text($_->{t}), items($_->{c}[0])) : $_ } @nodes }

sub branch ($test, $span, $is_negated, $then, $else = undef) {
	my @ways = $is_negated ? ($else // block(), $then) : ($then, $else // ());
	return {node('if', '', $test, map { $_->{k} eq 'block' ? $_ : block($_) } @ways)->%*, s => $span};
}

sub variable ($symbol) {
	return name('self') if $symbol eq '$self' || $symbol eq $SELF;
	return name($symbol =~ /^\$([1-9]\d*|&)$/ ? '$1' : dotted($symbol) =~ s/^[&*]//r);
}

# PPI ends a signature at the first ")", even in a default value.
sub PPI::Token::Prototype::__TOKENIZER__on_char ($, $tokenizer) {
	my $content = \$tokenizer->{token}{content};
	return $tokenizer->_finalize_token->__TOKENIZER__on_char($tokenizer) if $$content =~ tr/(// == $$content =~ tr/)//;
	my $end = index($tokenizer->{line}, ')', $tokenizer->{line_cursor}) + 1 || length $tokenizer->{line};
	$$content .= substr $tokenizer->{line}, $tokenizer->{line_cursor}, $end - $tokenizer->{line_cursor};
	$tokenizer->{line_cursor} = $end - 1;
	return 0;
}

# PPI reads the pictures of a format as code. This blanks them, and keeps the lines of values. It returns undef for no format.
sub without_format ($source, $line) {
	my @lines = split /^/, $source;
	return undef unless $lines[$line - 1] =~ /^\s*format\s*[\w:]*\s*=\s*$/;
	my $is_values = 0;
	for (@lines[$line - 1 .. $#lines]) {
		my ($is_last, $has_fields) = (scalar /^\.\s*$/, !$is_values && !/^#/ && tr/@^//);
		tr/\n/;/c unless $is_values && !$is_last;
		last if $is_last;
		$is_values = $has_fields;
	}
	return join '', @lines;
}

# Parses the source, and notes each token's line. With the offsets at which lines start, it notes the token's too.
sub document ($source, $line, $starts = undef, $formats = 0) {
	my $document = PPI::Document->new(\$source) or die PPI::Document->errstr . "\n";
	my ($column, $pending, $previous, @open) = (0, 0, '', reverse $document->children);
	while (my $element = pop @open) {
		if ($element->{children}) {
			my $is_unclosed = $element->{start} && !$element->{finish};
			die "a bracket has no match at line $line\n" if $is_unclosed || ref $element eq 'PPI::Statement::UnmatchedBrace';
			push @open, $element->{finish} // (), reverse($element->{children}->@*), $element->{start} // ();
			next;
		}
		my $content = $element->{content};
		if (ref $element ne 'PPI::Token::Whitespace') {
			@$element{qw(line from)} = ($line, $starts && $starts->[$line] + $column);
			if ($content eq 'format' && $starts && !$element->sprevious_sibling) {
				die "it has too many formats\n" if $formats > MAX_GUESSES;
				my $blanked = without_format($source, $line);
				return document($blanked, 1, $starts, $formats + 1) if defined $blanked;
			}
			$SUBS{$content} = 1 if $previous eq 'sub';
			$previous = $content;
			if ($element->{_heredoc}) {
				$element->{body_line} = $line + $pending + 1;
				$pending += $element->{_heredoc}->@* + 1;
			}
		}
		if (my $breaks = $content =~ tr/\n//) {
			($line, $pending, $column) = ($line + $breaks + $pending, 0, length($content) - rindex($content, "\n") - 1);
		} else {
			$column += length $content;
		}
		$element->{to} = $starts->[$line] + $column if defined $element->{from};
	}
	return $document;
}

sub snippet ($source) {
	local ($TAKEN, $LINE) = (undef, $LINE);
	my $document = document($source, $LINE);
	return one(statements($document));
}

sub peek ($at = 0) { my $element = $REST[$at] or return ''; ($element->{start} // $element)->{content} }
sub next_is ($class, $at = 0) { ref $REST[$at] eq "PPI::Token::$class" }
sub take () { $TAKEN = shift @REST; $LINE = ($TAKEN->{start} // $TAKEN)->{line} // $LINE; $TAKEN }
sub skip ($content) { peek() eq $content && take() }

sub span ($first, $last = $TAKEN) {
	my ($from, $to) = (($first->{start} // $first)->{from}, ($last->{finish} // $last)->{to});
	return defined $from && $to > $from ? [$from, $to] : undef;
}

# PPI takes the middle of "a ? b : c" for a label.
sub elements ($statement) {
	my @all = $statement->schildren;
	shift @all while ref $all[0] eq 'PPI::Token::Label';
	return map {
		ref($_) ne 'PPI::Token::Label' ? $_
			: (bless({%$_, content => $_->{content} =~ s/\s*:$//r, to => undef}, 'PPI::Token::Word'), PPI::Token::Operator->new(':'))
	} @all;
}

# Returns the expressions between a pair of brackets.
sub inside ($structure) {
	local ($TAKEN, @REST) = (undef, map { elements($_) } $structure->schildren);
	return sequence();
}

sub sequence () {
	my @parts;
	while (@REST) {
		my $left = @REST;
		push @parts, items(expression());
		take() if @REST == $left;
	}
	return @parts;
}

sub body () { peek() eq '{' ? block(statements(take())) : block() }

sub statements ($parent) {
	local ($TAKEN, $BASES) = (undef, $BASES);
	my $into = \my @all;
	for my $statement ($parent->schildren) {
		if (ref($statement) =~ /::(End|Data)$/) {
			push @$into, snippet($statement->content =~ s/^.*//r) if $LOADS_DATA && $1 eq 'Data';
			next;
		}
		local @REST = elements($statement);
		while (@REST) {
			if (peek() ne 'package' || !next_is('Word', 1)) {
				my $left = @REST;
				push @$into, statement();
				take() if @REST == $left;
				next;
			}
			take();
			my $class = node('class', dotted(take()->{content}), list(), block());
			take() while @REST && peek() ne '{';
			if (@REST) {
				local $BASES = $class->{c}[0]{c};
				$class->{c}[1] = body();
				push @$into, $class;
			} elsif ($class->{t} eq 'main') {
				$into = \@all;
			} else {
				push @all, $class;
				($BASES, $into) = map { $_->{c} } $class->{c}->@*;
			}
		}
	}
	return @all;
}

sub statement () {
	my ($word, $after) = (peek(), peek(1));
	return () if skip(';');
	return body() if $word eq '{' && $after ne '->';
	if (next_is('Word') && $after ne '=>') {
		return conditional() if $MODIFIER{$word} && $word !~ /^for/;
		return loop() if $word =~ /^(for|foreach|given)$/;
		return include() if $word eq 'use' || $word eq 'no';
		if ($after eq '{' && $word =~ /^(BEGIN|END|INIT|CHECK|UNITCHECK|continue|default|defer|try|catch|finally)$/) {
			take();
			return body();
		}
		if ($word eq 'catch' && $after eq '(' && peek(2) eq '{') {
			take();
			return branch(block(inside(take())), undef, 0, body());
		}
		take() if $after eq 'sub' && $word =~ /^(my|our|state|async)$/;
		if (peek() =~ /^(sub|method)$/ && next_is('Word', 1)) {
			take();
			my $name = dotted(take()->{content});
			return $name =~ /^(BEGIN|END|INIT|CHECK|UNITCHECK)$/ ? body() : function($name);
		}
		return function(take()->{content}) if $after eq '{' && $word =~ /^(AUTOLOAD|DESTROY)$/;
	}
	my $made = as_statement(expression() // return ());
	return $made unless $MODIFIER{peek()};
	my ($modifier, $first) = (take()->{content}, $REST[0]);
	my $test = expression() // block();
	return block(assign(name('$_'), block($test)), $made) if $modifier =~ /^for/;
	return test($modifier, $test, span($first), $made);
}

sub as_statement ($node) {
	return $node unless $node->{is_logic};
	return {branch($node->{c}[0], $node->{left}, $node->{t} eq 'or', as_statement($node->{c}[1]))->%*, logic => $node};
}

sub test ($word, $test, $span, @ways) {
	$test = assign(name('$_'), $test) if $word eq 'while' && $test->{k} eq 'call' && is($test->{c}[0], 'name', 'readline');
	$test = node('op', '==', name('$_'), $test) if $word eq 'when';
	return branch($test, $word =~ /^(if|elsif|unless)$/ ? $span : undef, scalar $word =~ /^un/, @ways);
}

sub conditional () {
	local $DEPTH = deeper();
	my $word = take()->{content};
	return () if peek() ne '(';
	my @parts = map { $_->schildren } $REST[0]->schildren;
	my ($test, $then) = (one(inside(take())), body());
	my $else = peek() eq 'elsif' ? conditional() : skip('else') ? body() : undef;
	return test($word, $test, @parts ? span(@parts[0, -1]) : undef, $then, $else);
}

sub loop () {
	take();
	take() if next_is('Word');
	skip('\\');
	my $variable = peek() ne '(' ? variable(take()->{content}) : peek(1) eq '(' ? list(inside(take())) : name('$_');
	my @over = peek() eq '(' ? inside(take()) : term();
	return block(ref $TAKEN eq 'PPI::Structure::For' ? @over : assign($variable, block(@over)), body());
}

sub include () {
	take();
	my $module = next_is('Word') ? dotted(take()->{content}) : '';
	take() if ref($REST[0]) =~ /Number/ && peek(1) ne ',';
	my $has_list = @REST && peek() ne ';';
	my @given = map { $_->{k} eq 'list' ? $_->{c}->@* : $_ } my @whole = items(expression());
	if ($module eq 'constant') {
		my ($first, @values) = unpaired(@whole);
		my @pairs = $first && $first->{k} eq 'text' ? node('pair', $first->{t}, @values == 1 ? @values : list(@values)) : @given;
		return map { $_->{k} eq 'pair' ? do { $SUBS{$_->{t}} = 0; assign(name($_->{t}), $_->{c}[0]) } : $_ } @pairs;
	}
	my @words = map { $_->{t} } grep { $_->{k} eq 'text' } @given;
	my @code = grep { $_->{k} ne 'text' } @given;
	$LOADS_DATA = 1 if $module eq 'SelfLoader';
	if ($module eq 'parent' || $module eq 'base') {
		push @$BASES, map { name(dotted($_)) } grep { !/^-/ } @words;
		return @code;
	}
	return @code if $module =~ /^(strict|warnings|utf8|feature|vars|lib|overload|integer|bytes|)$/;
	my @named = map { node('import', "$module.$_", name($_)) } map { /^&?(\w+)$/ } @words;
	return @code, @named, !$has_list || @named < @given ? node('import', $module) : ();
}

sub function ($name) {
	my ($line, @signature) = $LINE;
	local $SELF = $SELF;
	while (@REST && peek() ne '{' && peek() ne ';') {
		my $part = take();
		push @signature, inside($part) if $part->{start};
		push @signature, items(snippet($part->{content})) if ref $part eq 'PPI::Token::Prototype' && $part->{content} =~ /[\$\@%]_?[a-z]/i;
	}
	return block() if peek() ne '{';
	my $braces = take();
	my ($first) = $braces->schildren;
	my ($receiver) = grep { $_->{content} ne 'my' } $first ? $first->schildren : ();
	($receiver) = map { $_->schildren } $receiver->schildren if $receiver && $receiver->{start};
	$SELF = $receiver->{content} if $receiver && $RECEIVER{$receiver->{content}} && $first->isa('PPI::Statement::Variable');
	my @body = statements($braces);
	my @parameters = @signature ? map { $_->{k} eq 'assign' ? $_->{c}[0] : $_ } @signature : parameters(\@body);
	if (is($parameters[0], 'name', 'self')) {
		shift @parameters;
		$METHODS{$name} = 1;
	}
	my @defaults = map { $_->{k} eq 'assign' ? assign($_->{c}[0], block($_->{c}->@*)) : $_ } grep { $_->{k} ne 'name' } @signature;
	my $made = node('function', $name, list(grep { $_->{k} eq 'name' } @parameters), returning(block(@defaults, @body)));
	return {%$made, l => $line, e => $braces->{finish}{line}};
}

# Takes from the start of a body the statements that only name its arguments.
sub parameters ($body) {
	my @names;
	while (is($body->[0], 'assign', '')) {
		my ($to, $value) = $body->[0]{c}->@*;
		my @to = items($to);
		last if grep { $_->{k} ne 'name' } @to;
		if ($to->{k} eq 'name' && $value->{is_shift}) {
			push @names, $to;
			shift @$body;
		} elsif (is($value, 'name', '@_') && ($to->{is_bare} || $to->{t} =~ /^[\@%]/)) {
			# The arguments are still in @_ after this.
			$body->[0] = assign(name('@_'), block(@to, name('@_')));
			shift @$body unless grep { mentions_arguments($_) } @$body[1 .. $#$body];
			return @names, @to, $to[-1] && $to[-1]{t} =~ /^[\@%]/ ? () : name('@_');
		} else {
			last;
		}
	}
	return @names, name('@_');
}

sub mentions_arguments ($node) {
	die "it grows too large\n" if --$BUDGET < 0;
	return is($node, 'name', '@_') || $node->{k} ne 'function' && grep { mentions_arguments($_) } $node->{c}->@*;
}

sub returning ($node) {
	my ($kind, $kids, $logic) = @$node{qw(k c logic)};
	return $node if $kind eq 'return' || $kind eq 'leave' || $kind eq 'function' && $node->{t};
	if ($logic) {
		my $acts = $logic->{c}[1]{k} =~ /^(call|assign|leave|return|block)$/;
		return node('return', '', $logic) if !$acts;
		@$kids[0, 1] = (assign(name('left side'), $kids->[0]), block(name('left side'))) if $logic->{t} eq 'or';
	}
	return node('return', '', $node) if $kind ne 'if' && $kind ne 'block';
	$_ = returning($_) for @$kids[$kind eq 'if' ? 1 .. $#$kids : @$kids ? $#$kids : ()];
	return $node;
}

sub deeper () { $DEPTH < MAX_DEPTH ? $DEPTH + 1 : die "it nests too deeply\n" }

# Returns undef if no expression comes next.
sub expression ($least = 1) {
	local $DEPTH = deeper();
	my $first = $REST[0];
	my $left = term() // return undef;
	for (my $length = 0; (my $level = $LEVEL{my $op = peek()}) >= $least;) {
		if ($level == COMMA) {
			$left = commas($left);
			next;
		}
		my $span = span($first);
		take();
		if ($level == CHOICE) {
			my $then = expression(ASSIGN) // block();
			skip(':');
			$left = branch($left, $span, 0, $then, expression(CHOICE));
		} else {
			$left = binary($op, $left, expression($level == ASSIGN ? $level : $level + 1) // block(), $span);
		}
		die "it nests too deeply\n" if $op ne '.' && ++$length > MAX_DEPTH;
	}
	return $left;
}

sub commas (@parts) {
	while ($LEVEL{peek()} == COMMA) {
		my $is_pair = take()->{content} eq '=>' && $parts[-1]{k} eq 'text';
		my $value = expression(ASSIGN) // next;
		push @parts, $is_pair ? node('pair', pop(@parts)->{t}, $value) : $value;
	}
	return bare(@parts);
}

sub binary ($op, $left, $right, $span = undef) {
	if ($op eq '=') {
		push @$BASES, map { name(dotted($_->{t})) } grep { $_->{k} eq 'text' } items($right) if is($left, 'name', '@ISA');
		return assign($left, $right);
	}
	return assign($left, binary(substr($op, 0, -1), $left, $right)) if $LEVEL{$op} == ASSIGN;
	return node('op', 'not', binary('=~', $left, $right)) if $op eq '!~';
	return $right->{bind} ? $right->{bind}->($left) : node('op', 'match', $left, $right) if $op eq '=~';
	if ($op eq '.') {
		return {node('join', '', $left, $right)->%*, is_chain => 1} unless $left->{is_chain};
		push $left->{c}->@*, $right;
		return $left;
	}
	my $made = node('op', $OPERATOR{$op} // $op, $left, $right);
	@$made{qw(is_logic left)} = (1, $span) if $made->{t} eq 'and' || $made->{t} eq 'or';
	return $made;
}

sub term () {
	return undef unless @REST;
	my ($class, $content) = (ref($REST[0]) =~ s/^PPI::Token:://r, peek());
	if (peek(1) eq '=>' && $content =~ /^-?\w+$/) {
		take();
		return text($content);
	}
	if ($class eq 'Operator' && $content !~ /^([%&*]|<>|<<>>)$/ || $content eq '\\') {
		return undef unless $content =~ /^(not|[-+!~\\]|\+\+|--|-[a-zA-Z])$/;
		take();
		return variable(take()->{content}) if $content eq '\\' && next_is('Symbol') && peek() =~ /^&/ && peek(1) ne '(';
		my $is_test = $content =~ /^-\w/;
		my $operand = expression($content eq 'not' ? COMMA : $is_test ? NAMED_UNARY : UNARY) // name('$_');
		return call($content, $operand) if $is_test;
		return $operand if $content eq '+' || $content eq '\\';
		return node('op', $content eq '!' ? 'not' : $content, $operand);
	}
	return undef if $content eq ';' || $class eq 'Word' && $MODIFIER{$content};
	return postfix(primary($class, $content));
}

sub is_subscript () { peek() eq '[' || peek() eq '{' }

sub subscript ($of) {
	my $brackets = take();
	my @parts = map { $_->schildren } $brackets->schildren;
	my $is_word = @parts == 1 && $brackets->{start}{content} eq '{' && $parts[0]{content} =~ /^-?\w+$/;
	my $key = $is_word ? text($parts[0]{content}) : one(inside($brackets));
	# An object's field keeps its braces, to tell it from the method of that name.
	my $made = is($of, 'name', 'self') && $key->{k} eq 'text' ? node('member', "{$key->{t}}", $of) : node('index', '', $of, $key);
	return {%$made, is_element => 1};
}

sub primary ($class, $content) {
	my $element = take();
	if ($element->{start}) {
		return block(statements($element)) if $content eq '{' && $element->schildren > 1;
		my @parts = inside($element);
		return list(@parts) if $content ne '(';
		return subscript(list(@parts)) if peek() eq '[';
		return @parts == 1 && peek() ne '=' ? $parts[0] : bare(@parts);
	}
	if ($class eq 'Word') {
		my $is_negated = $content =~ s/^-//;
		return $is_negated ? node('op', '-', word(dotted($content))) : word(dotted($content));
	}
	return symbol($content) if $class eq 'Symbol' || $class eq 'Magic' && !($content eq '$$' && (next_is('Symbol') || peek() eq '{'));
	return node('op', '$#', variable($content =~ s/^\$#/\@/r)) if $class eq 'ArrayIndex';
	return node('number', $class =~ /Hex|Octal|Binary/ ? $element->literal : $content =~ tr/_//dr) if $class =~ /^Number/;
	return call('readline', name('ARGV')) if $content eq '<>' || $content eq '<<>>';
	return dereference($content) if $class =~ /^(Cast|Operator|Magic)$/;
	return quoted($element, $class);
}

sub symbol ($symbol) {
	return node('call', '', variable($symbol), peek() eq '(' ? inside(take()) : name('@_')) if $symbol =~ /^&/;
	return variable($symbol) unless is_subscript() && $symbol =~ /^[\$\@%]/;
	return subscript(variable((peek() eq '[' ? '@' : '%') . substr $symbol, 1));
}

sub dereference ($sigil) {
	take() while peek() eq '$' || peek() eq '$$';
	my $target;
	if (peek() eq '{') {
		my @parts = map { $_->schildren } $REST[0]->schildren;
		if (@parts == 1 && $parts[0]{content} =~ /^[\w:]+$/) {
			take();
			return symbol($sigil . $parts[0]{content});
		}
		$target = one(statements(take()));
	} else {
		$target = next_is('Symbol') || next_is('Magic') ? variable(take()->{content}) : block();
	}
	if ($target->{k} eq 'text' && $target->{t} =~ /^[\w:]+$/) {
		return symbol($sigil . $target->{t});
	}
	return node('call', '', callee($target), inside(take())) if $sigil eq '&' && peek() eq '(';
	return is_subscript() ? subscript($target) : $target;
}

# Text that is called names a function.
sub callee ($node) { $node->{k} eq 'text' || $node->{k} eq 'join' ? node('index', '', name('main'), $node) : $node }

sub postfix ($made) {
	for (1 .. MAX_DEPTH) {
		next if skip('++') || skip('--');
		return $made unless skip('->') || $made->{is_element} && (is_subscript() || peek() eq '(');
		if (is_subscript()) {
			$made = subscript($made);
		} elsif (peek() eq '(') {
			$made = {node('call', '', callee($made), inside(take()))->%*, is_element => 1};
		} elsif (next_is('Cast')) {
			$made = node('call', '', $made) if take()->{content} eq '&*';
			$made = subscript($made) if $TAKEN->{content} =~ /^[\@%]$/ && is_subscript();
		} elsif (@REST) {
			my $method = take()->{content};
			$made = name(dotted($made->{t})) if $made->{k} eq 'text';
			my $callee = $method =~ /^\$/ ? node('index', '', $made, variable($method))
				: $method eq 'new' && $made->{k} eq 'name' && $made->{t} =~ /^(?!self$)\w/ ? $made
				: node('member', $method =~ s/.*:://r, $made);
			$made = node('call', '', $callee, peek() eq '(' ? inside(take()) : ());
		}
	}
	die "it nests too deeply\n";
}

sub word ($word) {
	return name('self') if $word eq '__PACKAGE__';
	return function('') if $word eq 'sub';
	if ($word =~ /^(my|our|local|state)$/) {
		take() if next_is('Word');
		return peek() eq '(' ? bare(inside(take())) : term() // block();
	}
	return body() if peek() eq '{' && ($word eq 'do' || $word eq 'eval');
	if ($word eq 'return') {
		my $value = expression(COMMA);
		return node('return', '', $value // ());
	}
	if (next_is('Word') && !$MODIFIER{peek()} && peek(1) ne '->' && peek() =~ /^[A-Z]|::/ && ($word eq 'require' || $word eq 'new')) {
		my $class = dotted(take()->{content});
		return $word eq 'new' ? call($class, peek() eq '(' ? inside(take()) : ()) : node('import', $class, name($class));
	}
	my $is_constant = exists $SUBS{$word} ? !$SUBS{$word} : $word =~ /(^|\.)[A-Z][A-Z\d_]*$/ && !next_is('Symbol') && peek() !~ /^["']/;
	return name($word) if peek() ne '(' && $is_constant || peek() eq '->' && !$ONE_OPERAND{$word} && !($SUBS{$word} && $word =~ /^[a-z_]/);
	my ($line, @arguments) = $LINE;
	if (peek() eq '(') {
		my $parentheses = take();
		local ($TAKEN, @REST) = (undef, map { elements($_) } $parentheses->schildren);
		@arguments = (leading($word), sequence());
	} elsif (!$NO_OPERAND{$word}) {
		@arguments = (leading($word), items(expression($ONE_OPERAND{$word} ? NAMED_UNARY : COMMA)));
	}
	local $LINE = $line;
	my $made = builtin($word, unpaired(@arguments)) // call($word, @arguments);
	$made->{l} = $line;
	push @SELF_CALLS, $made if is($arguments[0], 'name', 'self') && $made->{k} eq 'call';
	return $made;
}

# Returns the block or the handle that comes before the arguments, with no comma.
sub leading ($word) {
	return body() if peek() eq '{' && $word =~ /^(map|grep|sort|print|printf|say|exec|system)$/;
	return function('') if peek() eq '{' && peek(1) ne ',' && !$ONE_OPERAND{$word} && $word ne 'bless';
	return () unless $word =~ /^(print|printf|say)$/ && $REST[1];
	my $is_handle = next_is('Word') ? peek() =~ /^[A-Z][A-Z\d_]*$/ && !$SUBS{peek()}
		: next_is('Symbol') && ref($REST[1]) =~ /Symbol|Quote|HereDoc|Cast|Number/;
	return $is_handle ? {variable(take()->{content})->%*, is_handle => 1} : ();
}

# Returns the tree for a function that assigns to an argument, or has its subject in an unusual place.
sub builtin ($word, @all) {
	my ($first, @others) = @all;
	return node('leave', '', @all) if $LEAVE{$word};
	if ($word eq 'shift' || $word eq 'pop') {
		my $from = $first // name('@_');
		return {node('index', '', $from, name('next element'))->%*, is_shift => $word eq 'shift' && is($from, 'name', '@_')};
	}
	return $ON_TOPIC{$word} ? call($word eq 'readpipe' ? '`' : $word, name('$_')) : undef unless $first;
	return node('call', '', node('member', $word, $first), @others) if $first->{is_handle};
	return call('`', @all) if $word eq 'readpipe';
	return call($word, @all) if $word eq 'system' || $word eq 'exec';
	return block(assign(name('$_'), block(@others)), $first) if $word eq 'map';
	return assign($first, block(@all)) if $word eq 'push' || $word eq 'unshift';
	return call('join', $first, @others == 1 ? @others : list(@others)) if $word eq 'join';
	if (($word eq 'pack' || $word eq 'unpack') && $first->{k} eq 'text' && $first->{t} =~ /^\s*\(?([HhuBbCcUW])[\d*]*\)?\*?\s*$/) {
		return call("$word.$1", @others > 1 ? list(@others) : @others ? @others : name('$_'));
	}
	return undef unless @others;
	return block(assign(name('$_'), block(@others)), $first) if $word eq 'grep';
	return assign($first, opening(@others)) if $word eq 'open';
	return assign($first, call($word eq 'sysopen' ? 'open' : $word, @others)) if $word =~ /^(sysopen|opendir|socket|accept)$/;
	return assign(shift @others, call($word, $first, @others)) if $word =~ /^(read|sysread|recv)$/;
	return call($word, @others, $first) if $word =~ /^(chmod|connect|bind)$/;
	return undef;
}

sub opening ($mode, @path) {
	if (@path) {
		return call('open', @path, $mode) if $mode->{k} ne 'text';
		my ($way) = $mode->{t} =~ /^\s*([^:\s]*)/;
		return $way =~ /\|/ ? call('`', @path) : $way =~ /&/ ? block(@path) : call('open', @path, text($way));
	}
	my @parts = map { +{%$_} } pieces($mode);
	my ($start, $end) = map { $_->{k} eq 'text' ? $_ : {} } @parts[0, -1];
	return call('fork') if @parts == 1 && $start->{t} =~ /^(-\||\|-)$/;
	return call('`', joined(@parts)) if $start->{t} =~ s/^\s*\|\s*// || $end->{t} =~ s/\s*\|\s*$//;
	my $way = $start->{t} =~ s/^\s*(\+?(?:<|>>?)&?)\s*// ? $1 : '<';
	return $way =~ /&/ ? block(@parts) : call('open', joined(@parts), text($way));
}

sub pieces ($node) { $node->{k} eq 'join' ? map { pieces($_) } $node->{c}->@* : $node }

sub joined (@parts) {
	@parts = grep { !is($_, 'text', '') } @parts;
	return !@parts ? text('') : @parts == 1 && $parts[0]{k} eq 'text' ? $parts[0] : node('join', '', @parts);
}

sub quoted ($token, $class) {
	if ($class eq 'HereDoc') {
		local $LINE = $token->{body_line};
		my $lines = join '', $token->heredoc;
		my $made = $token->{_mode} eq 'literal' ? text($lines) : interpolated($lines);
		return $token->{_mode} eq 'command' ? call('`', $made) : $made;
	}
	return block() unless $class =~ /^(Quote|Regexp)/;
	my $content = $token->{content};
	my @sections = $token->{sections} ? $token->{sections}->@* : {position => 1, size => length($content) - 2, type => substr $content, 0, 1};
	my $end = @sections ? $sections[-1]{position} + $sections[-1]{size} : 0;
	die "a quotation has no end at line $LINE\n" if !$end || $end >= length $content;
	my ($inner, $second) = map {
		my $marks = $_->{type};
		my $keeps = $class =~ /Regexp/ && $marks =~ /[({[]/;
		substr($content, $_->{position}, $_->{size}) =~ s/\\(.)/index($marks, $1) < 0 || $keeps ? "\\$1" : $1/gesr
	} @sections;
	my $is_literal = $sections[0]{type} =~ /'/;
	return text($inner =~ s/\\\\/\\/gr) if $class eq 'Quote::Single' || $class eq 'Quote::Literal';
	return bare(map { text($_) } split ' ', $inner) if $class eq 'QuoteLike::Words';
	return interpolated($inner) if $class =~ /^Quote::/;
	return call('`', $is_literal ? text($inner) : interpolated($inner)) if $class =~ /Backtick|Command/;
	return $inner =~ /^\$?[\w:]*$/ ? call('readline', variable($inner || 'ARGV')) : call('glob', interpolated($inner)) if $class =~ /Readline/;
	return interpolated($inner, 1) if $class eq 'QuoteLike::Regexp';
	my $bind = binder($class, $inner, $second, substr $content, $end + 1);
	return {$bind->(name('$_'))->%*, bind => $bind};
}

# Returns a function that applies m//, s/// or tr/// to a subject.
sub binder ($class, $from, $to, $flags) {
	my $change;
	if ($class eq 'Regexp::Transliterate') {
		my $is_rot13 = lc "$from $to" eq 'a-za-z n-za-mn-za-m';
		$change = sub ($subject) { $is_rot13 ? call('tr.rot13', $subject) : node('op', 'tr', $subject) };
	} else {
		my $pattern = interpolated($from, 1);
		my $captured = sub ($subject) { $from =~ /\((?!\?[:=!i])/ ? assign(name('$1'), $subject) : $subject };
		return sub ($subject) { node('op', 'match', $captured->($subject), $pattern) } if $class eq 'Regexp::Match';
		my $evaluations = $flags =~ tr/e//;
		my $replacement = $evaluations ? snippet($to) : interpolated($to);
		$replacement = call('eval', $replacement) if $evaluations > 1;
		$change = sub ($subject) { node('op', 's', $captured->($subject), $pattern, $replacement) };
	}
	return $flags =~ /r/ ? $change : sub ($subject) { assign($subject, $change->($subject)) };
}

sub unescaped ($escape) {
	return chr hex $1 if $escape =~ /^(?:x\{?\s*|N\{U\+)(\w{0,6})/;
	return chr oct $1 if $escape =~ /^(?:o\{)?([0-7]{1,7})/;
	return chr(ord(uc $1) ^ 64) if $escape =~ /^c(.)/;
	return $ESCAPE{$escape} // $escape;
}

sub interpolated ($source, $is_pattern = 0) {
	local $LINE = $LINE;
	my @parts = text('');
	my $subscript = $is_pattern ? qr/\G(?=->[\[{]|\{(?![\d,]+\})|\[(?:-?\d+\]|\$\w|\w+[ (]\S*["'`\$]))/ : qr/\G(?=(?:->)?[\[{])/;
	for ($source) {
		while ((my $start = pos() // 0) < length()) {
			if (/\G([\$\@]\$*(?:(?=\{)|(?:::)?\w+(?:::\w+)*))/gc || $is_pattern && /\G\((?:\?\??|\*)(?=\{)/gc) {
				my $code = $1 // 'do ';
				$code .= bracketed(\$_) if $code !~ /\w$/;
				$code .= (/\G->/gc ? '->' : '') . bracketed(\$_) while /$subscript/;
				push @parts, $code =~ /^[\$\@]\w+$/ ? variable($code) : snippet($code), text('');
			} elsif (!$is_pattern && /\G(\$[!\@&\$?])/gc) {
				push @parts, variable($1), text('');
			} elsif (/\G\\(x\{[\w ]*\}|x[\da-fA-F]{0,2}|[0-7]{1,3}|o\{\d+\}|N\{U\+\w+\}|c.|.)/gcs) {
				$parts[-1]{t} .= $is_pattern ? "\\$1" : unescaped("$1");
			} else {
				/\G(.[^\\\$\@(]*)/gcs;
				$parts[-1]{t} .= $1;
			}
			$LINE += substr($_, $start, pos() - $start) =~ tr/\n//;
		}
	}
	return joined(@parts);
}

# Takes from a quotation the code up to the bracket that closes it. Only PPI can tell which that is.
sub bracketed ($source) {
	return $1 if $$source =~ /\G(\{[\w\$ -]*\}|\[[\w\$ -]*\])/gc;
	my $start = my $end = pos $$source;
	my $closer = substr($$source, $start, 1) =~ tr/[{/]}/r;
	for (1 .. MAX_GUESSES) {
		$end = index($$source, $closer, $end) + 1 or last;
		my $code = substr $$source, $start, $end - $start;
		next unless eval { document($code, $LINE) };
		pos($$source) = $end;
		return $code;
	}
	die "a bracket in a quotation has no match at line $LINE\n";
}

sub json ($node, $out, $depth = 0) {
	die "it nests too deeply\n" if $depth > MAX_DEPTH;
	die "it grows too large\n" if --$BUDGET < 0;
	$$out .= qq({"k":"$node->{k}","l":$node->{l});
	$$out .= ',"t":"' . $node->{t} =~ s/([^ !#-\[\]-~])/sprintf '\u%04x', ord($1) > 0xffff ? 0xfffd : ord $1/ger . '"' if length $node->{t};
	$$out .= qq(,"e":$node->{e}) if $node->{e};
	$$out .= qq(,"s":[$node->{s}[0],$node->{s}[1]]) if $node->{s};
	my $before = ',"c":[';
	for my $kid ($node->{c}->@*) {
		$$out .= $before;
		$before = ',';
		json($kid, $out, $depth + 1);
	}
	$$out .= $before eq ',' ? ']}' : '}';
}

sub tree ($path) {
	open my $file, '<:raw', $path or die "$!\n";
	my $source = do { local $/; <$file> };
	$BUDGET += MAX_GROWTH * length $source;
	my @starts = (0, 0);
	push @starts, pos $source while $source =~ /\n/g;
	# PPI would end a comment at a lone carriage return, and Perl does not.
	my $document = document($source =~ s/\r\n/\n/gr =~ tr/\r/ /r, 1, \@starts);
	my $tree = block(statements($document));
	# A method that is called as a function is still given its receiver apart.
	for my $kids (grep { $METHODS{$_->[0]{t}} } map { $_->{c} } @SELF_CALLS) {
		splice @$kids, 0, 2, node('member', $kids->[0]{t}, $kids->[1]);
	}
	return $tree;
}

$| = 1;
while (my $path = <STDIN>) {
	chomp $path;
	local ($LINE, $DEPTH, $BASES, $BUDGET, $LOADS_DATA, %SUBS) = (1, 0, [], 100);
	local (%METHODS, @SELF_CALLS);
	my $printed = '';
	unless (eval { json(tree($path), \$printed); 1 }) {
		($printed, $BUDGET) = ('', 1);
		json(node('error', $@ =~ s/\n$//r), \$printed);
	}
	say $printed;
}
