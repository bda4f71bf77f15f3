local t = {"pear", "apple", "fig", "date"}
table.insert(t, "plum") table.insert(t, 1, "kiwi") table.remove(t, 2)
table.sort(t) table.sort(t, function(a, b) return #a > #b end)
for i, v in ipairs(table.move(t, 1, 3, 2, {0})) do print(i, v) end
return table.concat(t, ", "), table.pack(table.unpack(t, 2, 3))
