# Prints the syntax tree of each file that its input names.
require 'json'

# Turns Ruby's own tree into the common one. Each on_ method is given the children of one type of node.
class Translator
  Tree = RubyVM::AbstractSyntaxTree::Node
  OPERATORS = { :=== => '==', :> => '<', :<= => '<', :>= => '<', :! => 'not', :=~ => 'match', :-@ => '-' }.freeze
  LEAVES = %i[raise fail throw exit exit! abort].freeze
  HANDLERS = Hash.new { |known, type| known[type] = method_defined?(name = :"on_#{type.downcase}") ? name : :parts }
  MAX_GROWTH = 20

  def initialize(source)
    @source = source.delete_prefix("\xEF\xBB\xBF".b)
    @starts = [0, source.size - @source.size]
    @source.each_line { |line| @starts << @starts.last + line.size }
    @budget = 100 + MAX_GROWTH * source.size
    @line = 1
    @logic = {}.compare_by_identity # The Ifs that were written with "and" or "or".
  end

  def tree = block(visit(RubyVM::AbstractSyntaxTree.parse(@source.force_encoding('UTF-8')).children.last))

  def visit(tree)
    return block unless tree.is_a?(Tree)
    raise RangeError, 'it grows too large' if (@budget -= 1).negative?

    around, @line = [@tree, @line], tree.first_lineno
    made = send(HANDLERS[(@tree = tree).type], *tree.children)
    @tree, @line = around
    made
  end

  def node(kind, text = '', kids = [])
    made = { k: kind, l: @line }
    made[:t] = printable(text.to_s) unless text == ''
    made[:c] = kids unless kids.empty?
    made
  end

  def printable(text)
    return text if text.ascii_only? || text.encoding == Encoding::UTF_8 && text.valid_encoding?

    text.b.encode('UTF-8', 'ISO-8859-1')
  end

  def each(trees) = trees.grep(Tree).map { |tree| visit(tree) }
  def name(text) = node(:name, text)
  def temporary = name("value #{@budget}")
  def text(value) = node(:text, value)
  def block(*kids) = node(:block, '', kids.reject { |kid| kid[:k] == :block && !kid[:c] })
  def body(made) = made[:k] == :block ? made : block(made)
  def list(kids) = node(:list, '', kids)
  def op(text, *kids) = node(:op, text, kids)
  def call(callee, *arguments) = node(:call, '', [callee, *arguments])
  def assign(to, value) = node(:assign, '', [to, value])
  def member(text, of) = node(:member, text, [of])
  def constant(made) = made && made[:k] == :text ? made.fetch(:t, '') : nil
  def parts(*trees) = (kids = each(trees)).one? ? kids.first : block(*kids)

  def span(tree) = [@starts[tree.first_lineno] + tree.first_column, @starts[tree.last_lineno] + tree.last_column]

  def branch(test, span, *ways)
    made = node(:if, '', [test, *ways.compact.map { |way| body(way) }])
    span && span[0] < span[1] ? made.merge!(s: span) : made
  end

  # In a statement, "and" and "or" are there to guard their right side.
  def statement(tree)
    tree = tree.children.first while tree.is_a?(Tree) && tree.type == :BLOCK && tree.children.size == 1
    return visit(tree) unless tree.is_a?(Tree) && %i[AND OR].include?(tree.type)

    *tests, last = tree.children
    around, @line = @line, tree.first_lineno
    made = tests.reverse.inject(statement(last)) do |way, test|
      branch(visit(test), span(test), (block if tree.type == :OR), way).tap { |it| @logic[it] = tree.type }
    end
    @line = around
    made
  end

  def returning(made)
    kids = made[:c]
    case made[:k]
    when :return, :leave then made
    when :block then kids ? made.merge(c: [*kids[0...-1], returning(kids.last)]) : made
    when :if
      test, *ways = kids
      return returning_logic(made, test, ways.last) if @logic.key?(made)

      made.merge(c: [test, *ways.map { |way| returning(way) }])
    else { k: :return, l: made[:l], c: [made] }
    end
  end

  def returning_logic(made, test, way)
    acts = way[:c]&.any? { |kid| %i[call assign leave return if].include?(kid[:k]) }
    return returning(op(@logic[made].to_s.downcase, test, way).merge(l: made[:l])) unless acts
    return made.merge(c: [test, returning(way)]) if @logic[made] == :AND

    made.merge(c: [assign(left = temporary, test), returning(block(left)), returning(way)])
  end

  # From Ruby 3.3 on, parentheses make a block of one.
  def on_block(*trees) = trees.size == 1 ? visit(trees.first) : block(*trees.map { |tree| statement(tree) })
  def on_scope(_locals, _parameters, tree) = body(statement(tree))
  def on_if(test, yes, no) = branch(visit(test), span(test), statement(yes), no && statement(no))
  def on_unless(test, no, yes) = branch(visit(test), span(test), statement(yes), statement(no))
  def on_while(test, tree, *) = branch(visit(test), nil, statement(tree))
  def on_until(test, tree, *) = branch(visit(test), nil, block, statement(tree))
  def on_and(*trees) = op('and', *each(trees))
  def on_or(*trees) = op('or', *each(trees))
  def on_return(value) = node(:return, '', each([value]))
  def on_break(*trees) = node(:leave, '', each(trees))
  alias on_next on_break
  alias on_redo on_break
  alias on_retry on_break

  # What is tried runs first, but gives the value.
  def on_rescue(tried, *others) = block(assign(result = temporary, statement(tried)), *each(others), result)
  alias on_ensure on_rescue

  # What follows a rescue is not skipped if the rescue leaves.
  def on_resbody(*trees) = branch(name('an exception'), nil, block(*trees.map { |tree| statement(tree) }))

  def on_case(subject, arm)
    return arms(arm) { |test| test } unless subject

    block(assign(held = temporary, visit(subject)), arms(arm) { |value| op('==', held, value) })
  end
  alias on_case2 on_case
  alias on_case3 on_case

  def arms(arm, &comparison)
    return statement(arm) unless arm.is_a?(Tree) && %i[WHEN IN].include?(arm.type)

    values, tree, rest = arm.children
    tests = arguments(values).map(&comparison)
    test = (tests.one? ? tests.first : op('or', *tests)).merge(l: arm.first_lineno)
    branch(test, nil, statement(tree), rest && arms(rest, &comparison)).merge!(l: arm.first_lineno)
  end

  def on_for(over, scope)
    _, parameters, tree = scope.children
    targets = parameters.children[1]
    target = targets.type == :MASGN ? list(targets(*targets.children.drop(1))) : target(targets) if targets
    block(assign(target || block, block(visit(over))), statement(tree))
  end

  def on_lit(value)
    case value
    when Numeric then node(:number, value)
    when Regexp then text(value.source)
    else text(value.to_s)
    end
  end
  %i[str sym integer float rational imaginary regx match].each { |type| alias_method :"on_#{type}", :on_lit }

  def on_dstr(first, second, rest) = node(:join, '', (first.to_s.empty? ? [] : [text(first)]) + each([second]) + arguments(rest))
  alias on_dsym on_dstr
  alias on_dregx on_dstr
  def on_xstr(command) = call(name('`'), text(command))
  def on_dxstr(*pieces) = call(name('`'), on_dstr(*pieces))
  def on_match2(pattern, subject, *) = matching(visit(subject), visit(pattern))
  alias on_match3 on_match2
  def matching(subject, pattern) = op('match', assign(name('$1'), subject), pattern)

  def on_list(*trees) = list(each(trees))
  alias on_zlist on_list
  alias on_values on_list

  def on_hash(entries)
    list((entries ? entries.children[0...-1] : []).each_slice(2).map do |key, value|
      key = visit(key)
      constant(key) ? node(:pair, constant(key), [visit(value)]) : block(key, visit(value))
    end)
  end

  def on_lvar(variable) = name(variable || '_')
  %i[dvar gvar const colon3].each { |type| alias_method :"on_#{type}", :on_lvar }
  def on_ivar(variable) = member(variable.to_s.delete('@'), name('self'))
  alias on_cvar on_ivar
  def on_self = name(@tree.type.to_s.downcase)
  %i[nil true false].each { |type| alias_method :"on_#{type}", :on_self }
  def on_nth_ref(_) = name('$1')
  alias on_back_ref on_nth_ref
  def on_defined(tree) = op('defined?', visit(tree))

  def on_colon2(scope, last)
    return name(last) unless scope

    (outer = visit(scope))[:k] == :name ? name("#{outer[:t]}.#{last}") : member(last, outer)
  end

  def variable(it) = it.is_a?(Tree) ? visit(it) : it.to_s.start_with?('@') ? on_ivar(it) : on_lvar(it)
  def target(tree) = (made = visit(tree))[:k] == :assign ? made[:c].first : made
  def targets(*trees) = trees.grep(Tree).flat_map { |tree| tree.type == :LIST ? targets(*tree.children) : [target(tree)] }
  def on_lasgn(to, *, value) = assign(variable(to), visit(value))
  %i[dasgn dasgn_curr iasgn gasgn cvasgn cdecl].each { |type| alias_method :"on_#{type}", :on_lasgn }
  def on_masgn(value, *to) = assign(list(targets(*to)), visit(value))
  def on_op_asgn_or(old, _, tree) = (made = visit(tree))[:k] == :assign ? assign(made[:c][0], block(visit(old), made[:c][1])) : made
  alias on_op_asgn_and on_op_asgn_or
  def on_op_asgn1(of, _, keys, value) = update(value) { node(:index, '', [visit(of), *arguments(keys)]) }
  def on_op_asgn2(of, _, field, *, value) = update(value) { member(field, visit(of)) }
  def update(value) = assign(yield, block(yield, visit(value)))

  def on_attrasgn(of, method, given)
    *keys, value = arguments(given)
    return assign(member(method.to_s.chomp('='), visit(of)), value || block) unless method == :[]=

    assign(node(:index, '', [visit(of), *keys]), value || block)
  end

  def on_alias(new, old) = assign(*each([new, old]).map { |it| constant(it) ? name(constant(it)) : it })

  def arguments(tree)
    return [] unless tree.is_a?(Tree)

    case tree.type
    when :LIST then tree.children.grep(Tree).flat_map { |it| it.type == :HASH ? visit(it).fetch(:c, []) : [visit(it)] }
    when :ARGSCAT, :ARGSPUSH, :BLOCK_PASS then arguments(tree.children[0]) + each(tree.children.drop(1))
    else [visit(tree)]
    end
  end

  # Tells apart the uses of a method that has two: with a block or with text, and on any object or on a socket.
  def sense(method, given)
    first, second = given&.children
    return :instance_exec if %i[instance_eval class_eval module_eval].include?(method) && !first

    method == :send && second.is_a?(Tree) && second.children == [0] ? :sendmsg : method
  end

  def on_fcall(method, given = nil)
    method, given = sense(method, given), arguments(given)
    LEAVES.include?(method) ? node(:leave, '', given) : opening(name(method), method, given)
  end
  alias on_vcall on_fcall
  def on_super(given = nil) = call(name('super'), *arguments(given))
  alias on_zsuper on_super
  def on_yield(given) = call(name('yield'), *arguments(given))

  def on_call(receiver, method, given)
    of, method, given = visit(receiver), sense(method, given), arguments(given)
    is_constant = %i[CONST COLON2 COLON3].include?(receiver.type)
    return opening(of, of[:t] == 'File' ? :new : nil, given) if method == :new && is_constant
    return call(of, *given) if method == :call && %i[LVAR DVAR LAMBDA].include?(receiver.type)
    return call(name(method), *given) if of[:t] == 'Kernel' && is_constant && method.end_with?('send', 'send__')
    return node(:index, '', [of, *given]) if method == :[]
    return opening(member(method, of), (method if %w[Kernel IO File].include?(of[:t])), given) if is_constant

    formatted(of, method, given.map { |it| constant(it) }) || call(member(method, of), *given)
  end
  alias on_qcall on_call

  # A path may be a command or a URL, and the encoding in a mode says nothing of writing.
  def opening(callee, method, given)
    return call(callee, *given) unless %i[open new read readlines].include?(method) && (path = given.first)

    pieces = path[:k] == :join ? path[:c] : [path]
    if constant(pieces.first)&.start_with?('|')
      command = [text(constant(pieces.first)[1..].lstrip), *pieces.drop(1)]
      return call(name('`'), command.one? ? command.first : node(:join, '', command), *given.drop(1))
    end
    return call(member('open', name('URI')), *given) if constant(pieces.first)&.start_with?('http://', 'https://')

    given[1] = text(constant(given[1]).partition(':').first) if constant(given[1])
    call(callee, *given)
  end

  def formatted(of, method, constants)
    return call(name('tr.rot13'), of) if method == :tr && constants.join(' ').casecmp?('a-za-z n-za-mn-za-m')
    return unless %i[pack unpack unpack1].include?(method) && constants.one? && constants.first =~ /\A\s*([mHhuBbCcU])[\d*]*\s*\z/

    letter = Regexp.last_match(1)
    of = of[:c].first if of[:k] == :list && of[:c]&.one?
    call(name("#{method.to_s.chomp('1')}.#{letter}"), of)
  end

  def on_opcall(receiver, operator, given)
    left, right = visit(receiver), arguments(given)
    case operator
    when :+ then node(:join, '', [*(left[:k] == :join ? left[:c] : [left]), *right])
    when :=~ then matching(left, right.first || block)
    when :!~ then op('not', op('match', left, *right))
    when :<< then %i[LVAR DVAR IVAR].include?(receiver.type) ? assign(left, node(:join, '', [left, *right])) : op('<<', left, *right)
    else op(OPERATORS.fetch(operator, operator), left, *right)
    end
  end

  def on_iter(head, scope)
    made, function = visit(head), function('', scope)
    return function if head.type == :FCALL && %i[lambda proc].include?(head.children.first)

    made[:k] == :call ? made.merge(c: [*made[:c], function]) : block(made, function)
  end

  def on_lambda(scope) = function('', scope)
  def on_defn(method, scope) = function(method, scope)
  def on_defs(receiver, method, scope) = receiver.type == :SELF ? function(method, scope) : block(visit(receiver), function(method, scope))

  def function(method, scope)
    locals, parameters, tree = scope.children
    before, first, optional, _, after, last, rest, keywords, others, given_block = parameters&.children
    defaults = [optional, keywords].flat_map { |link| chain(link) }
    count = before.to_i + defaults.size + after.to_i + (rest ? 1 : 0)
    names = locals.first(count).each_with_index.map { |local, at| name(local || "argument #{at}") }
    names << visit(others) if others.is_a?(Tree) && others.children.first
    names << name(given_block) if given_block
    steps = each([first, last]) + each(defaults).map { |it| assign(it[:c][0], block(*it[:c])) }
    result = returning(body(statement(tree)))
    node(:function, method, [list(names), block(*steps, *result[:c])]).merge!(e: @tree.last_lineno)
  end

  def chain(link) = link.is_a?(Tree) ? [link.children[0], *chain(link.children[1])] : []

  def on_class(path, base = nil, scope)
    named = visit(path)
    made = node(:class, named[:t], [list(each([base])), visit(scope)])
    named[:k] == :name ? made : block(named, made)
  end
  alias on_module on_class
end

$stdout.sync = true
$stdin.each_line(chomp: true) do |path|
  puts JSON.generate(Translator.new(File.binread(path)).tree, max_nesting: 4000)
rescue StandardError, SyntaxError, SystemStackError, NoMemoryError => e
  puts JSON.generate({ k: :error, l: 1, t: e.message.dup.force_encoding('UTF-8').scrub[0, 200] })
end
