local sum <const>, t = 0, {1, 2.5, "three", x = true, [10] = false}
for i = 10, 1, -3 do t[#t + 1] = i end
for f = 0.5, 2 do if f > 1 then break elseif f == 0.5 then goto skip end ::skip:: end
for k, v in pairs(t) do print(k, v) end
local n = 0
while n < 3 and not t.y do n = n + 1 end
repeat n = n - 1 until n <= sum or t.y
return t, n
