# Requires the files that it is given, each with its gem or its lib folder in the load path.
files = ARGV.slice!(0..)
mark = ->(what, file) { File.exist?("/dev/null/#{what}#{file}") }

# Ruby sleeps in a way that the tracer cannot cut short.
Object.prepend(Module.new { private def sleep(seconds = nil) = seconds ? super([seconds, 0.1].min) : super() })

# Most files of a gem expect that its main one has been required.
prepare = lambda do |file|
  root = file[%r{\A.*?/(vendor_ruby|gems/[^/]+/lib)(?=/)}] || file[%r{\A/usr/.+/lib(?=/)}] || File.dirname(file)
  $LOAD_PATH << root unless $LOAD_PATH.include?(root)
  main = "#{root}/#{file.delete_prefix("#{root}/")[%r{\A[^/]+(?=/)}]}.rb"
  require main if File.file?(main)
rescue StandardError, ScriptError
  nil
end

files.each do |file|
  mark.call('loading', file)
  if file.end_with?('.gemspec')
    load file
  else
    prepare.call(file)
    require file
  end
  mark.call('loaded', file)
rescue Exception # rubocop:disable Lint/RescueException -- a file may exit, or not parse.
  mark.call('failed', file)
end

# The other threads would die with this one, before their work.
10.times { sleep 0.1 if Thread.list.size > 1 }
