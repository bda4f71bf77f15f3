local co = coroutine.create(function(a) print(pcall(coroutine.yield, a, coroutine.isyieldable())) coroutine.yield() end)
print(coroutine.resume(co, "first"), coroutine.resume(co, "second"), coroutine.status(co), coroutine.close(co))
for word in coroutine.wrap(function() coroutine.yield("word") end) do print(word, coroutine.running()) end
