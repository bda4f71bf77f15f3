/* Drives cJSON and cJSON_Utils with one JSON text: parses it in every way,
 * then prints, queries, rebuilds, edits and patches what it describes. */
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cjson/cJSON.h>

#include "utils.h"

/* Comparing takes time exponential in the depth of objects, and several calls
 * are quadratic in their length. Larger documents are only parsed and printed. */
enum { MAX_DEPTH = 8, MAX_ITEMS = 256 };
/* Each "copy" operation can double the document. */
enum { MAX_OPERATIONS = 8 };

static int is_small(const cJSON *item, int depth, int *items)
{
	if (depth > MAX_DEPTH || ++*items > MAX_ITEMS)
		return 0;
	for (const cJSON *child = item->child; child; child = child->next)
		if (!is_small(child, depth + 1, items))
			return 0;
	return 1;
}

static void print(cJSON *root, size_t size)
{
	char buffer[256];

	cJSON_free(cJSON_Print(root));
	cJSON_free(cJSON_PrintUnformatted(root));
	cJSON_free(cJSON_PrintBuffered(root, 1 + size % 64, size & 1));
	cJSON_PrintPreallocated(root, buffer, sizeof buffer, !(size & 1));
}

/* Looks up each key, and tries each string as a key and as a pointer. */
static void query(cJSON *root, cJSON *item)
{
	const char *text = cJSON_GetStringValue(item);

	cJSON_GetNumberValue(item);
	if (text)
		cJSON_HasObjectItem(root, text);
	if (text && utils.library) {
		utils.GetPointer[0](root, text);
		utils.GetPointer[1](root, text);
	}
	cJSON_GetArrayItem(item, cJSON_GetArraySize(item) / 2);
	for (cJSON *child = item->child; child; child = child->next) {
		if (child->string) {
			cJSON_GetObjectItem(item, child->string);
			cJSON_GetObjectItemCaseSensitive(item, child->string);
		}
		query(root, child);
	}
	if (!item->next && utils.library) {
		char *pointer = utils.FindPointerFromObjectTo(root, item);
		utils.GetPointer[1](root, pointer);
		cJSON_free(pointer);
	}
}

static cJSON *rebuild(const cJSON *item);

static void add_member(cJSON *object, const cJSON *item)
{
	const char *key = item->string;

	if (cJSON_IsNull(item)) {
		cJSON_AddNullToObject(object, key);
	} else if (cJSON_IsTrue(item)) {
		cJSON_AddTrueToObject(object, key);
		cJSON_AddBoolToObject(object, "bool", 1);
	} else if (cJSON_IsFalse(item)) {
		cJSON_AddFalseToObject(object, key);
	} else if (cJSON_IsNumber(item)) {
		cJSON_AddNumberToObject(object, key, item->valuedouble);
	} else if (cJSON_IsString(item)) {
		cJSON_AddStringToObject(object, key, item->valuestring);
		cJSON_AddRawToObject(object, "raw", item->valuestring);
	} else if (item->child) {
		cJSON_AddItemToObjectCS(object, key, rebuild(item));
	} else if (cJSON_IsArray(item)) {
		cJSON_AddArrayToObject(object, key);
	} else {
		cJSON_AddObjectToObject(object, key);
	}
}

/* Makes a like document through the constructors. It borrows item's strings. */
static cJSON *rebuild(const cJSON *item)
{
	const cJSON *child;
	cJSON *made;

	if (cJSON_IsObject(item)) {
		made = cJSON_CreateObject();
		cJSON_ArrayForEach(child, item)
			add_member(made, child);
		return made;
	}
	if (cJSON_IsArray(item)) {
		made = cJSON_CreateArray();
		cJSON_ArrayForEach(child, item)
			cJSON_AddItemToArray(made, rebuild(child));
		return made;
	}
	if (cJSON_IsString(item))
		return item->next ? cJSON_CreateString(item->valuestring)
				  : cJSON_CreateStringReference(item->valuestring);
	if (cJSON_IsNumber(item))
		return cJSON_CreateNumber(item->valuedouble);
	if (cJSON_IsBool(item))
		return cJSON_CreateBool(cJSON_IsTrue(item));
	if (cJSON_IsInvalid(item) || cJSON_IsRaw(item))
		return cJSON_CreateRaw("0");
	return cJSON_CreateNull();
}

/* Prints root's values from typed arrays, and root itself through references. */
static void collect(cJSON *root)
{
	int ints[MAX_ITEMS], count = 0;
	float floats[MAX_ITEMS];
	double doubles[MAX_ITEMS];
	const char *strings[MAX_ITEMS];
	cJSON *all = cJSON_CreateArray(), *child;

	cJSON_ArrayForEach(child, root) {
		ints[count] = child->valueint;
		floats[count] = (float)child->valueint;
		doubles[count] = child->valuedouble;
		strings[count++] = child->valuestring ? child->valuestring : "";
	}
	if (count > 0) {
		cJSON_AddItemToArray(all, cJSON_CreateIntArray(ints, count));
		cJSON_AddItemToArray(all, cJSON_CreateFloatArray(floats, count));
		cJSON_AddItemToArray(all, cJSON_CreateDoubleArray(doubles, count));
		cJSON_AddItemToArray(all, cJSON_CreateStringArray(strings, count));
	}
	cJSON_AddItemToArray(all, cJSON_IsObject(root) ? cJSON_CreateObjectReference(root->child)
						       : cJSON_CreateArrayReference(root->child));
	cJSON_AddItemReferenceToArray(all, root);
	child = cJSON_CreateObject();
	cJSON_AddItemReferenceToObject(child, "root", root);
	cJSON_AddItemToArray(all, child);
	cJSON_free(cJSON_PrintUnformatted(all));
	cJSON_Delete(all);
}

static void edit_array(cJSON *array, int index)
{
	cJSON *item = cJSON_DetachItemFromArray(array, index);

	if (item && !cJSON_InsertItemInArray(array, index / 2, item))
		cJSON_Delete(item);
	item = cJSON_CreateTrue();
	if (!cJSON_ReplaceItemInArray(array, index, item))
		cJSON_Delete(item);
	cJSON_DeleteItemFromArray(array, index + 1);
}

static void edit_object(cJSON *object, const char *key)
{
	cJSON *item = cJSON_DetachItemFromObjectCaseSensitive(object, key);

	if (item && !cJSON_AddItemToObject(object, "moved", item))
		cJSON_Delete(item);
	item = cJSON_CreateFalse();
	if (!cJSON_ReplaceItemInObject(object, "MOVED", item))
		cJSON_Delete(item);
	item = cJSON_CreateNull();
	if (!cJSON_ReplaceItemInObjectCaseSensitive(object, key, item))
		cJSON_Delete(item);
	cJSON_DeleteItemFromObjectCaseSensitive(object, key);
	cJSON_DeleteItemFromObject(object, key);
}

/* Changes copy, a duplicate of original, in ways that original's values choose. */
static void edit(cJSON *copy, const cJSON *original)
{
	const cJSON *from = original->child;

	for (cJSON *child = copy->child; child && from; child = child->next, from = from->next)
		edit(child, from);
	if (cJSON_IsString(copy)) {
		cJSON_SetValuestring(copy, original->string ? original->string : "");
		cJSON_SetValuestring(copy, original->valuestring);
	} else if (cJSON_IsNumber(copy)) {
		cJSON_SetNumberHelper(copy, original->valuedouble);
		cJSON_SetNumberHelper(copy, -original->valuedouble);
	} else if (cJSON_IsArray(copy) && copy->child) {
		edit_array(copy, (original->child->valueint & INT_MAX) % (cJSON_GetArraySize(copy) + 1));
	} else if (cJSON_IsObject(copy) && copy->child) {
		edit_object(copy, original->child->string);
	}
}

/* Some operations leak, or crash on what an earlier one left, when they take
 * the whole document away. Putting a value in its place is still tried. */
static int is_bounded(const cJSON *patches)
{
	const cJSON *patch, *member;

	cJSON_ArrayForEach(patch, patches)
		cJSON_ArrayForEach(member, patch)
			if (patch->next && cJSON_IsString(member) && !*member->valuestring)
				return 0;
	return cJSON_GetArraySize(patches) <= MAX_OPERATIONS;
}

/* Takes second as a patch to first, as a merge patch, and as a goal to reach.
 * These calls sort their arguments, so they get copies. */
static void patch(const cJSON *first, const cJSON *second, int exact)
{
	cJSON *from = cJSON_Duplicate(first, 1), *to = cJSON_Duplicate(second, 1);
	cJSON *work = cJSON_Duplicate(first, 1), *made;

	work = utils.MergePatch[exact](work, second);
	utils.SortObject[exact](work);
	cJSON_Delete(work);

	made = utils.GeneratePatches[exact](from, to);
	if (cJSON_IsString(second))
		utils.AddPatchToArray(made, "test", second->valuestring, first);
	cJSON_Delete(made);
	cJSON_Delete(utils.GenerateMergePatch[exact](from, to));
	cJSON_Delete(from);
	cJSON_Delete(to);

	if (is_bounded(second)) {
		from = cJSON_Duplicate(first, 1);
		to = cJSON_Duplicate(second, 1);
		utils.ApplyPatches[exact](from, to);
		cJSON_Delete(from);
		cJSON_Delete(to);
	}
}

static void contrast(const cJSON *first, const cJSON *second)
{
	for (int exact = 0; exact <= 1; exact++) {
		cJSON_Compare(first, second, exact);
		if (utils.library)
			patch(first, second, exact);
	}
}

static void exercise(cJSON *root)
{
	cJSON *copy = rebuild(root);

	cJSON_free(cJSON_PrintUnformatted(copy));
	cJSON_Delete(copy);
	query(root, root);
	collect(root);

	copy = cJSON_Duplicate(root, 1);
	cJSON_Compare(root, copy, 1);
	edit(copy, root);
	contrast(root, copy);
	if (root->child && root->child->next)
		contrast(root->child, root->child->next);
	cJSON_Delete(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	cJSON_Hooks hooks = { malloc, free };
	char *text = calloc(size + 1, 1);
	const char *end;
	cJSON *root;
	int items = 0;

	if (!text)
		return 0;
	memcpy(text, data, size);
	cJSON_Version();
	cJSON_InitHooks(size & 1 ? &hooks : NULL);

	cJSON_Delete(cJSON_ParseWithOpts(text, &end, 1));
	root = cJSON_ParseWithLength(text, size);
	cJSON_GetErrorPtr();
	cJSON_Minify(text);
	if (!root)
		root = cJSON_Parse(text);
	if (root) {
		print(root, size);
		cJSON_Delete(cJSON_Duplicate(root, size & 1));
		if (is_small(root, 0, &items))
			exercise(root);
		cJSON_Delete(root);
	}
	free(text);
	return 0;
}
