/*
 * What the harnesses that lilygate generates have in common. An input begins with
 * a few calls to make, and the rest is the data that they are given. The calls
 * pass objects to one another through one slot for each type.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Declares a function without its header. One that a version lacks is null there. */
#define API(result, name, symbol, ...) extern result name(__VA_ARGS__) __asm__(symbol) __attribute__((weak))

/* internal/check/scout knows the same layout. */
enum { STEPS = 5 };
struct plan {
	uint16_t steps[STEPS];
	uint8_t number, leak;
};

enum { MAX_DATA = 1 << 17, BLOCK = 1 << 15, MAX_OWNED = 32 * STEPS };

/* A result that is returned through memory. */
struct large {
	char bytes[4096];
};

static struct plan plan;
static const uint8_t *data;
static size_t size;
static void *blocks[MAX_OWNED];
static int block_count;
static struct {
	void *object, *(*destroy)(void *);
} owned[STEPS];
static int owned_count;

static inline void *block(size_t bytes)
{
	return blocks[block_count++ % MAX_OWNED] = calloc(1, bytes);
}

static inline void *text(void)
{
	return memcpy(block(size + 1), data, size);
}

/* What may be written to holds the data too, and has room to spare. */
static inline void *buffer(void)
{
	return memcpy(block(BLOCK + 8 * size), data, size);
}

static inline void *cell(intptr_t value)
{
	return memcpy(block(BLOCK), &value, sizeof value);
}

static inline int descriptor(void)
{
	const int fd = memfd_create("input", 0);

	return pwrite(fd, data, size, 0) < 0 ? -1 : fd;
}

static inline void *path(void)
{
	char *name = (char *)block(32);

	snprintf(name, 32, "/proc/self/fd/%d", descriptor());
	return name;
}

static inline void *stream(void)
{
	return fdopen(descriptor(), "r+");
}

/* Numbers are small, unless the plan says to take them from the data. */
static size_t numbers_taken;

static inline long number(void)
{
	long value = plan.number;

	if (plan.number > INT8_MAX && (numbers_taken + 1) * sizeof value <= size)
		memcpy(&value, data + numbers_taken++ * sizeof value, sizeof value);
	return value;
}

static inline long nothing(void)
{
	return 0;
}

static inline void *blank(void **slot)
{
	return *slot ? *slot : (*slot = block(BLOCK));
}

static inline void own(void *object, void *(*destroy)(void *))
{
	for (int i = 0; i < owned_count; i++)
		if (owned[i].object == object)
			return;
	if (object && destroy && owned_count < STEPS)
		owned[owned_count].object = object, owned[owned_count++].destroy = destroy;
}

#ifdef __cplusplus
#include <string>
static std::string string;
#define GUARDED(statement) try { statement; } catch (...) {}
#else
#define GUARDED(statement) statement
#endif

static int run(void (*const *steps)(void), size_t step_count, const uint8_t *input, size_t input_size)
{
	if (input_size < sizeof plan || input_size > MAX_DATA)
		return 0;
	memcpy(&plan, input, sizeof plan);
	data = input + sizeof plan, size = input_size - sizeof plan;
	const int first_free = dup(STDOUT_FILENO);

	for (int i = 0; i < STEPS; i++) {
		void (*step)(void) = steps[plan.steps[i] % step_count];

		if (step)
			GUARDED(step());
	}
	while (owned_count > 0)
		if (owned_count--, !plan.leak)
			GUARDED(owned[owned_count].destroy(owned[owned_count].object));
	for (int i = 0; i < block_count && i < MAX_OWNED; i++)
		free(blocks[i]);
	block_count = 0, numbers_taken = 0;
	for (int fd = first_free; close(fd) == 0; fd++)
		;
	return 0;
}
