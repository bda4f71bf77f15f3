local weak = setmetatable({{}, [{}] = 1}, {__mode = "k"})
setmetatable({}, {__gc = function(o) weak[o] = "back" end})
collectgarbage("generational")
for i = 1, 20 do weak[i] = {tostring(i)} end
collectgarbage("step") collectgarbage("incremental") collectgarbage()
return collectgarbage("count") > 0
