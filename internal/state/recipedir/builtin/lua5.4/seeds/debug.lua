local up = 1
local function f(a) debug.setlocal(1, 1, "new") return up, debug.getlocal(1, 1), debug.getinfo(1, "nSlutfrL") end
debug.setupvalue(f, 2, 2) debug.upvaluejoin(f, 1, f, 1) debug.sethook(print, "l")
print(debug.getupvalue(f, 1), debug.upvalueid(f, 1), debug.gethook(), debug.getmetatable(""), debug.getuservalue(io.stdin, 1))
return f("old"), debug.traceback("here"), type(debug.getregistry())
