# Marks each line of a changed file as it is about to run.
changed = File.readlines('/opt/ci/changed', chomp: true).to_h { |file| [file, true] }
once = File.exist?('/opt/ci/once')
seen = {}

TracePoint.new(:line, :c_call, :return) do |point|
  next unless changed[point.path]

  # After a return, it is the caller's line that goes on.
  at = point.event == :return ? caller_locations(2, 1)&.first : point
  mark = at && changed[at.path] && "/dev/null/line/#{at.lineno}#{at.path}"
  next if !mark || seen[mark]

  seen.clear unless once
  seen[mark] = true
  File.exist?(mark)
end.enable(target_thread: nil)
