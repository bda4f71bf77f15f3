local pipe = io.popen("true", "r")
return pipe:read("a"), pipe:close(), os.execute("true")
