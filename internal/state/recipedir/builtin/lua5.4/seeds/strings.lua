local s = "Hello world"
print(s:upper(), s:lower(), s:len(), s:sub(2, -2), s:rep(2, ","), s:reverse(), s:byte(1, 3), string.char(72, 105))
print(string.format("%5d %-8s %q %x %5.2f %g %c %a %%", 42, s, s, 255, 1.5, 1e20, 65, 0.5))
return string.unpack("<i4s2zd", string.pack("<i4s2zd", 7, s, "z", 1.5)), string.packsize("!8bXi8j")
