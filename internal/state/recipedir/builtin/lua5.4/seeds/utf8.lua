local s = utf8.char(72, 228, 8364, 128512) .. "text"
for at, code in utf8.codes(s) do print(at, code) end
return utf8.len(s), utf8.offset(s, 3), utf8.codepoint(s, 1, -1), s:match(utf8.charpattern)
