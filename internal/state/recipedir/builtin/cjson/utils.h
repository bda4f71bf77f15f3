/* Finds cJSON_Utils at run time. Debian ships it since trixie, and one harness
 * must link against every version. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include <cjson/cJSON.h>

/* Of each pair, [0] ignores the letter case of keys and [1] does not. */
static struct {
	void *library;
	cJSON *(*GetPointer[2])(cJSON *, const char *);
	cJSON *(*GeneratePatches[2])(cJSON *, cJSON *);
	int (*ApplyPatches[2])(cJSON *, const cJSON *);
	cJSON *(*MergePatch[2])(cJSON *, const cJSON *);
	cJSON *(*GenerateMergePatch[2])(cJSON *, cJSON *);
	void (*SortObject[2])(cJSON *);
	void (*AddPatchToArray)(cJSON *, const char *, const char *, const cJSON *);
	char *(*FindPointerFromObjectTo)(const cJSON *, const cJSON *);
} utils;

static void *find(const char *name)
{
	void *function = dlsym(utils.library, name);

	if (!function) {
		fprintf(stderr, "libcjson_utils has no %s\n", name);
		exit(1);
	}
	return function;
}

#define FIND_PAIR(name)                             \
	(utils.name[0] = find("cJSONUtils_" #name), \
	 utils.name[1] = find("cJSONUtils_" #name "CaseSensitive"))

/* AFL++ refuses an instrumented library that is loaded after its fork server
 * starts, which may be before main. */
__attribute__((constructor(101))) static void load_utils(void)
{
	utils.library = dlopen("libcjson_utils.so.1", RTLD_NOW);
	if (!utils.library)
		return;
	FIND_PAIR(GetPointer);
	FIND_PAIR(GeneratePatches);
	FIND_PAIR(ApplyPatches);
	FIND_PAIR(MergePatch);
	FIND_PAIR(GenerateMergePatch);
	FIND_PAIR(SortObject);
	utils.AddPatchToArray = find("cJSONUtils_AddPatchToArray");
	utils.FindPointerFromObjectTo = find("cJSONUtils_FindPointerFromObjectTo");
}
