local mt = {__index = function(t, k) return k end, __newindex = rawset, __len = function() return 2 end,
  __call = function(_, x) return x end, __add = rawequal, __lt = rawequal, __eq = rawequal,
  __concat = type, __close = print, __tostring = function() return "object" end}
local a <close> = setmetatable({}, mt)
a.key = a.other
return a(1), a + 1, a < a, a == {}, a .. "s", #a, rawlen(a), rawget(a, "key"), next(a), getmetatable(a)
