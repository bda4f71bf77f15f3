local function counter(n) return function(...) n = n + select("#", ...) return n, ... end end
local function down(n) if n == 0 then return "done" end return down(n - 1) end
local object = {size = 1}
function object:grow(by) self.size = self.size + by end
object:grow(counter(1)("a", "b"))
return down(5), load("return 1 + ...", "chunk")(2), #string.dump(down, true)
