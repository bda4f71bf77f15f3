#include <string.h>

#include "lilygate-afl.h"

extern uint8_t *__afl_area_ptr;
extern void *__afl_cmp_map;
void __sanitizer_cov_trace_pc_guard_init(uint32_t *first, uint32_t *end);
void __cmplog_rtn_hook_str(const char *a, const char *b);
void __cmplog_ins_hook4(uint32_t a, uint32_t b, uint8_t kind);
void __cmplog_ins_hook8(uint64_t a, uint64_t b, uint8_t kind);

enum { PLACE_BITS = 16, SITE_BITS = 8, EQUALITY = 1, LOGGED = 32, SHORTEST_KEY = 5 };

static uint32_t guards[1 << PLACE_BITS];

/* It runs when clang's constructors do, before the fork server tells the size of the map. */
__attribute__((constructor(2))) static void number_guards(void)
{
	__sanitizer_cov_trace_pc_guard_init(guards, guards + (1 << PLACE_BITS));
}

static uint32_t hash(uint64_t value, int bits)
{
	return value * 0x9e3779b97f4a7c15u >> (64 - bits);
}

void lilygate_visit(uint64_t place, uint8_t times)
{
	uint8_t *count = __afl_area_ptr + guards[hash(place, PLACE_BITS)];

	if (!(*count += times))
		*count = 1;
}

int lilygate_logs(void)
{
	return __afl_cmp_map != NULL;
}

/* AFL++ tells comparisons apart by the return address. So there are many calls, which the empty assembly keeps apart. */
#define AT_1(n, call) case n: call; __asm__ volatile("" : : "i"(n)); break;
#define AT_4(n, call) AT_1(n, call) AT_1(n + 1, call) AT_1(n + 2, call) AT_1(n + 3, call)
#define AT_16(n, call) AT_4(n, call) AT_4(n + 4, call) AT_4(n + 8, call) AT_4(n + 12, call)
#define AT_64(n, call) AT_16(n, call) AT_16(n + 16, call) AT_16(n + 32, call) AT_16(n + 48, call)
#define CALL_AT(place, call) \
	switch (hash(place, SITE_BITS)) { AT_64(0, call) AT_64(64, call) AT_64(128, call) AT_64(192, call) }

void lilygate_compare(uint64_t place, const char *a, size_t a_size, const char *b, size_t b_size)
{
	/* AFL++ writes an operand over the input, and never makes room for it. So an input that has the room is kept. */
	if (a_size >= SHORTEST_KEY && b_size >= SHORTEST_KEY)
		lilygate_visit(place + ((a_size == b_size ? 1ull : a_size < b_size ? 2ull : 3ull) << 56), 1);
	if (lilygate_logs() && a_size && b_size) {
		char left[LOGGED] = {0}, right[LOGGED] = {0};

		memcpy(left, a, a_size < LOGGED ? a_size : LOGGED - 1);
		memcpy(right, b, b_size < LOGGED ? b_size : LOGGED - 1);
		CALL_AT(place, __cmplog_rtn_hook_str(left, right))
	}
}

void lilygate_compare_numbers(uint64_t place, uint64_t a, uint64_t b)
{
	if (!lilygate_logs() || (a | b) <= UINT8_MAX)
		return;
	if ((a | b) <= UINT32_MAX)
		CALL_AT(place, __cmplog_ins_hook4(a, b, EQUALITY))
	else
		CALL_AT(place, __cmplog_ins_hook8(a, b, EQUALITY))
}
