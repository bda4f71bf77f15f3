# Usage: call.rb FILE CLASS FUNCTION PARAMETERS
file, class_name, name, = ARGV.slice!(0..)
ARGV << file
load '/opt/ci/load.rb'
exit if name.empty?

# A text that also passes for any object.
class MadeUp < String
  def [](*keys) = keys.first.is_a?(String) || keys.first.is_a?(Symbol) ? self : super
  def method_missing(member, *) = member.start_with?('to_') ? super : self
  def respond_to_missing?(member, _) = !member.start_with?('to_')
end

name_of = Module.instance_method(:name)
modules = ObjectSpace.each_object(Module).select { |one| name_of.bind_call(one)&.split('::')&.last == class_name }
receivers = modules.flat_map do |one|
  [one, one.is_a?(Class) ? one.allocate : Object.new.extend(one)]
rescue StandardError
  [one]
end

(class_name.empty? ? [self] : receivers).each do |receiver|
  function = Kernel.instance_method(:method).bind_call(receiver, name)
  next unless function.source_location&.first == file

  sample = MadeUp.new('sample')
  File.read(file).scan(/@\w+/).uniq.each { |field| receiver.instance_variable_get(field) || receiver.instance_variable_set(field, sample) }
  named = function.parameters.filter_map { |kind, key| [key, sample] if kind == :keyreq }.to_h
  function.call(*[sample] * function.parameters.count { |kind, _| %i[req rest].include?(kind) }, **named) { sample }
rescue StandardError
  nil
end
sleep 0.1 if Thread.list.size > 1
