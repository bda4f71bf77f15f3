/* Compiles the input as Lua source, dumps and reloads it, and runs it in a new
 * state with all of the standard libraries. */
#define _GNU_SOURCE
#include <locale.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>

#include "guards.h"

enum { MAX_FIELDS = 16 };

struct source {
	const char *text;
	size_t size;
};

struct dump {
	luaL_Buffer buffer;
	int started;
};

/* Lua seeds its hashes from the time, which would change a
 * script's path from run to run. The time stands still only during set-up. */
static int setting_up;

time_t time(time_t *out)
{
	struct timespec now = { FIXED_TIME, 0 };

	if (!setting_up)
		clock_gettime(CLOCK_REALTIME, &now);
	if (out)
		*out = now.tv_sec;
	return now.tv_sec;
}

static ssize_t discard(void *cookie, const char *data, size_t size)
{
	(void)cookie, (void)data;
	return size;
}

/* The buffer may take a stack slot, so it starts once lua_dump has the function. */
static int collect(lua_State *L, const void *data, size_t size, void *context)
{
	struct dump *dump = context;

	if (!dump->started++)
		luaL_buffinit(L, &dump->buffer);
	luaL_addlstring(&dump->buffer, data, size);
	return 0;
}

static void reload(lua_State *L, int strip)
{
	struct dump dump = { .started = 0 };
	int top = lua_gettop(L);
	const char *code;
	size_t size;

	if (lua_dump(L, collect, &dump, strip) == 0 && dump.started) {
		luaL_pushresult(&dump.buffer);
		code = lua_tolstring(L, -1, &size);
		luaL_loadbufferx(L, code, size, "=dump", "b");
	}
	lua_settop(L, top);
}

static int trace(lua_State *L)
{
	luaL_traceback(L, L, luaL_tolstring(L, 1, NULL), 1);
	return 1;
}

/* Reads the value on top as a program that embeds Lua would. */
static void inspect(lua_State *L)
{
	int value = lua_gettop(L);

	lua_tonumber(L, value);
	lua_tointeger(L, value);
	lua_rawlen(L, value);
	if (lua_istable(L, value)) {
		lua_pushnil(L);
		for (int i = 0; i < MAX_FIELDS && lua_next(L, value); i++)
			lua_rawsetp(L, LUA_REGISTRYINDEX, &sink);
		lua_rawgetp(L, LUA_REGISTRYINDEX, &sink);
	}
	luaL_tolstring(L, value, NULL);
	luaL_unref(L, LUA_REGISTRYINDEX, luaL_ref(L, LUA_REGISTRYINDEX));
	lua_settop(L, value - 1);
}

static void open_libraries(lua_State *L)
{
	FILE *real_out = stdout, *real_err = stderr;

	/* The io library keeps the streams that it finds. */
	stdout = stderr = sink;
	luaL_openlibs(L);
	stdout = real_out;
	stderr = real_err;
	install_guards(L);

	lua_getglobal(L, "math");
	lua_getfield(L, -1, "randomseed");
	lua_call(L, 0, 0);
}

static int run(lua_State *L)
{
	const struct source *source = lua_touserdata(L, 1);

	/* Most inputs end here, before the libraries, which are the main cost. */
	if (luaL_loadbufferx(L, source->text, source->size, "=input", "t") != LUA_OK)
		return 0;
	reload(L, 0);
	reload(L, 1);
	open_libraries(L);

	lua_settop(L, 2);
	lua_pushcfunction(L, trace);
	lua_replace(L, 1);
	lua_pushlstring(L, source->text, source->size);
	lua_pcall(L, 1, LUA_MULTRET, 1);
	luaL_checkstack(L, LUA_MINSTACK, NULL);
	while (lua_gettop(L) > 1)
		inspect(L);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static char typed[] = "return 12, 0x1F\n-3.5e2 0x1p4 word\nlast line";
	struct source source = { (const char *)data, size };
	FILE *real_in = stdin;
	lua_State *L;

	setting_up = 1;
	L = luaL_newstate();
	setting_up = 0;
	stdin = fmemopen(typed, sizeof typed - 1, "r");
	sink = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = discard });
	if (!L || !stdin || !sink)
		abort();

	start_budget(L);
	commands_left = 2;
	lua_pushcfunction(L, run);
	lua_pushlightuserdata(L, &source);
	lua_pcall(L, 1, 0, 0);
	lua_close(L);

	leave_scratch();
	setlocale(LC_ALL, "C");
	fclose(sink);
	fclose(stdin);
	stdin = real_in;
	return 0;
}
