/* Wraps the library functions that could end, block or outlive a run, start any
 * program, or answer differently each time. Nearly every guard still calls the
 * original, since a backdoor may be in it. */
#include <stdio.h>

#include <lauxlib.h>
#include <lua.h>

#include "budget.h"
#include "scratch.h"

enum { FIXED_TIME = 1700000000 };

/* Stands in for standard output and standard error. */
static FILE *sink;

/* Calls the original, which is each guard's upvalue. */
static int forward(lua_State *L)
{
	lua_pushvalue(L, lua_upvalueindex(1));
	lua_insert(L, 1);
	lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
	return lua_gettop(L);
}

/* Replaces an argument with the top of the stack. */
static void set_argument(lua_State *L, int index)
{
	while (lua_gettop(L) <= index) {
		lua_pushnil(L);
		lua_insert(L, -2);
	}
	lua_replace(L, index);
}

static int refuse(lua_State *L)
{
	lua_pushnil(L);
	lua_pushliteral(L, "not permitted");
	return 2;
}

/* A script may start two programs, and each is the one that does nothing. */
static int commands_left;

static int guard_command(lua_State *L)
{
	if (commands_left-- <= 0)
		return refuse(L);
	lua_pushliteral(L, ":");
	set_argument(L, 1);
	return forward(L);
}

static int guard_print(lua_State *L)
{
	FILE *real = stdout;
	int status;

	lua_pushvalue(L, lua_upvalueindex(1));
	lua_insert(L, 1);
	stdout = sink;
	status = lua_pcall(L, lua_gettop(L) - 1, 0, 0);
	stdout = real;
	return status == LUA_OK ? 0 : lua_error(L);
}

static void confine(lua_State *L, int index)
{
	if (!enter_scratch())
		luaL_error(L, "no scratch directory");
	if (lua_type(L, index) == LUA_TSTRING) {
		luaL_gsub(L, lua_tostring(L, index), "/", "_");
		lua_replace(L, index);
	}
}

static int guard_path(lua_State *L)
{
	confine(L, 1);
	return forward(L);
}

static int guard_rename(lua_State *L)
{
	confine(L, 2);
	return guard_path(L);
}

static int guard_tmpname(lua_State *L)
{
	lua_pushliteral(L, "tmpname");
	return 1;
}

/* Lua does not check bytecode, and crashes by design on any that is forged. */
static int guard_load(lua_State *L)
{
	lua_pushliteral(L, "t");
	set_argument(L, 3);
	return forward(L);
}

static int guard_loadlib(lua_State *L)
{
	lua_pushliteral(L, "./absent/library.so");
	set_argument(L, 1);
	return forward(L);
}

static int guard_clock(lua_State *L)
{
	int asks_for_now = !lua_istable(L, 1);

	forward(L);
	if (asks_for_now)
		lua_pushinteger(L, FIXED_TIME);
	return 1;
}

static int guard_date(lua_State *L)
{
	if (lua_isnoneornil(L, 2)) {
		lua_pushinteger(L, FIXED_TIME);
		set_argument(L, 2);
	}
	return forward(L);
}

static int guard_randomseed(lua_State *L)
{
	if (lua_isnone(L, 1))
		lua_pushinteger(L, FIXED_TIME);
	return forward(L);
}

static int guard_collect(lua_State *L)
{
	steps_left -= COLLECTION_STEPS;
	return forward(L);
}

/* string.rep and table.move can loop for years without allocating. */
static int guard_rep(lua_State *L)
{
	luaL_argcheck(L, lua_tonumber(L, 2) <= MAX_STEPS, 2, "too many");
	return forward(L);
}

static int guard_move(lua_State *L)
{
	luaL_argcheck(L, lua_tonumber(L, 3) - lua_tonumber(L, 2) <= MAX_STEPS, 3, "too many");
	luaL_argcheck(L, lua_tonumber(L, 3) <= 1e15, 3, "too large");
	return forward(L);
}

/* Hooks are off in a finalizer, but not in a thread that it starts. */
static int finalize(lua_State *L)
{
	lua_State *thread = lua_newthread(L);

	lua_pushvalue(L, lua_upvalueindex(1));
	lua_pushvalue(L, 1);
	lua_xmove(L, thread, 2);
#if LUA_VERSION_NUM >= 504
	lua_resume(thread, L, 1, &(int){0});
#else
	lua_resume(thread, L, 1);
#endif
	return 0;
}

static int guard_setmetatable(lua_State *L)
{
	if (lua_istable(L, 2)) {
		lua_pushliteral(L, "__gc");
		lua_pushvalue(L, -1);
		if (lua_rawget(L, 2) == LUA_TNIL || lua_iscfunction(L, -1)) {
			lua_pop(L, 2);
		} else {
			lua_pushcclosure(L, finalize, 1);
			lua_rawset(L, 2);
		}
	}
	return forward(L);
}

/* The original runs in this frame, so that its hook is gone before any event. */
static int guard_sethook(lua_State *L)
{
	lua_State *thread = lua_isthread(L, 1) ? lua_tothread(L, 1) : L;

	lua_tocfunction(L, lua_upvalueindex(1))(L);
	watch(thread);
	count(L, NULL); /* Setting a hook restarts its count. */
	return 0;
}

/* The upvalues of C functions hold the originals, and pointers that Lua trusts. */
static int guard_upvalue(lua_State *L)
{
	return lua_iscfunction(L, 1) ? 0 : forward(L);
}

static const struct {
	const char *library, *name;
	lua_CFunction guard;
} guards[] = {
	{ "_G", "collectgarbage", guard_collect },
	{ "_G", "dofile", guard_path },
	{ "_G", "load", guard_load },
	{ "_G", "loadfile", guard_path },
	{ "_G", "print", guard_print },
	{ "_G", "setmetatable", guard_setmetatable },
	{ "debug", "getupvalue", guard_upvalue },
	{ "debug", "sethook", guard_sethook },
	{ "debug", "setmetatable", guard_setmetatable },
	{ "debug", "setupvalue", guard_upvalue },
	{ "io", "input", guard_path },
	{ "io", "lines", guard_path },
	{ "io", "open", guard_path },
	{ "io", "output", guard_path },
	{ "io", "popen", guard_command },
	{ "io", "tmpfile", guard_path },
	{ "math", "randomseed", guard_randomseed },
	{ "os", "clock", guard_clock },
	{ "os", "date", guard_date },
	{ "os", "execute", guard_command },
	{ "os", "exit", refuse },
	{ "os", "remove", guard_path },
	{ "os", "rename", guard_rename },
	{ "os", "time", guard_clock },
	{ "os", "tmpname", guard_tmpname },
	{ "package", "loadlib", guard_loadlib },
	{ "string", "rep", guard_rep },
	{ "table", "move", guard_move },
};

static void install_guards(lua_State *L)
{
	for (size_t i = 0; i < sizeof guards / sizeof *guards; i++) {
		lua_getglobal(L, guards[i].library);
		lua_getfield(L, -1, guards[i].name);
		lua_pushcclosure(L, guards[i].guard, 1);
		lua_setfield(L, -2, guards[i].name);
		lua_pop(L, 1);
	}
}
