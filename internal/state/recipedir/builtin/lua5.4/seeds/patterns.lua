local s = "key = (value) 42, other = 7"
print(s:find("value", 1, true), s:find("%d+"), s:match("^(%w+)%s*=%s*(%b())()"))
for k, v in s:gmatch("(%a+) = ([^,]-)$") do print(k, v) end
return s:gsub("%f[%w](.)", "<%1>"), s:gsub("%a+", {key = "k"}), s:gsub("%d", tonumber, 1)
