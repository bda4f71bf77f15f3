local f = assert(io.open("notes.lua", "w+"))
f:setvbuf("full") f:write("return ", 12, "\n") f:flush() f:seek("set")
print(f:read(6, "n", "a"), io.type(f), tostring(f), f:close())
for line in io.lines("notes.lua", "L") do io.write(line) end
print(dofile("notes.lua"), loadfile("notes.lua"), require("notes"), io.tmpfile())
return os.rename("notes.lua", "old"), os.remove("old")
