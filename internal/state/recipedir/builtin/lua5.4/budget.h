/* Bounds the work of one script, in a way that the script cannot undo. */
#include <stdlib.h>

#include <lua.h>

enum { MAX_STEPS = 20000, HOOK_STEPS = 50, MAX_ALLOCATED = 4 << 20 };
/* What one full garbage collection costs, in steps. */
enum { COLLECTION_STEPS = 500 };

static long steps_left;
/* Freeing gives nothing back, so this bounds time as well as memory. */
static size_t bytes_left;

static void *allocate(void *unused, void *block, size_t old_size, size_t size)
{
	(void)unused;
	if (size == 0) {
		free(block);
		return NULL;
	}
	if (!block || size > old_size) {
		if (steps_left <= 0 || size > bytes_left) {
			steps_left -= COLLECTION_STEPS; /* Lua collects, and asks again. */
			return NULL;
		}
		bytes_left -= size;
	}
	return realloc(block, size);
}

/* Once the steps are spent, every instruction fails, so pcall gains nothing.
 * It fails for lack of memory, the one error that skips xpcall's handler,
 * which would run with hooks off. A coroutine inherits the hook, and yields
 * instead: one that died in a hook would close its variables with hooks off. */
static void count(lua_State *L, lua_Debug *unused)
{
	(void)unused;
	steps_left -= HOOK_STEPS;
	if (steps_left <= 0) {
		lua_sethook(L, count, LUA_MASKCOUNT, 1);
		if (lua_isyieldable(L))
			lua_yield(L, 0);
		else
			lua_newuserdata(L, 1);
	}
}

static void watch(lua_State *L)
{
	lua_sethook(L, count, LUA_MASKCOUNT, HOOK_STEPS);
}

static void start_budget(lua_State *L)
{
	steps_left = MAX_STEPS;
	bytes_left = MAX_ALLOCATED;
	lua_setallocf(L, allocate, NULL);
	watch(L);
}
