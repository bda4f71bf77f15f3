print(io.read("l", "n", "n", 3, "a"))
io.write("out", 1, 2.5) io.stderr:write("err") io.flush()
