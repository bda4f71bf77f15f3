/*
 * Passes what gcc's -fsanitize-coverage sees on to AFL++. It is assembled into
 * each object, and is private to it. So such an object needs no more from a link
 * than one of afl-clang-fast's does, in whatever library or program it ends up.
 */
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

extern uint8_t *__afl_area_ptr;
extern void *__afl_cmp_map;
void __sanitizer_cov_trace_pc_guard_init(uint32_t *first, uint32_t *end);
void __cmplog_rtn_hook(const void *a, const void *b);

#define CALLBACK static __attribute__((used, noinline, noclone))
#define HELPER static inline __attribute__((always_inline))
#define CALLER __builtin_return_address(0)

enum { BLOCK_BITS = 15, PLACE_BITS = 5, EQUALITY = 1 };

/* gcc does not number its blocks. Those of a library or program share these places in AFL++'s map, by a hash. */
__attribute__((common, visibility("hidden"))) uint32_t lilygate_guards[1 << BLOCK_BITS];

/* It runs when clang's constructors do, before the fork server tells the size of the map. */
__attribute__((constructor(2))) static void lilygate_number_guards(void)
{
	if (!lilygate_guards[0])
		__sanitizer_cov_trace_pc_guard_init(lilygate_guards, lilygate_guards + (1 << BLOCK_BITS));
}

/* The distance stays the same wherever the file is loaded. */
HELPER uint32_t lilygate_hash(const void *code, int bits)
{
	return (uint32_t)((uintptr_t)code - (uintptr_t)lilygate_guards) * 2654435761u >> (32 - bits);
}

/* An ifunc's resolver runs before the constructor, when AFL++'s variables may not be relocated yet. */
HELPER int lilygate_logs(void)
{
	return lilygate_guards[0] && __afl_cmp_map;
}

CALLBACK void __sanitizer_cov_trace_pc(void)
{
	uint32_t place = lilygate_guards[lilygate_hash(CALLER, BLOCK_BITS)];

	if (place && !++__afl_area_ptr[place])
		__afl_area_ptr[place] = 1;
}

/* AFL++ tells comparisons apart by the return address. These are tail calls, so that is the package's. */
#define COMPARE(bytes, type)                                                 \
	void __cmplog_ins_hook##bytes(type a, type b, uint8_t kind);         \
	CALLBACK void __sanitizer_cov_trace_cmp##bytes(type a, type b)       \
	{                                                                    \
		if (lilygate_logs())                                         \
			__cmplog_ins_hook##bytes(a, b, EQUALITY);            \
	}                                                                    \
	CALLBACK void __sanitizer_cov_trace_const_cmp##bytes(type a, type b) \
	{                                                                    \
		if (lilygate_logs())                                         \
			__cmplog_ins_hook##bytes(b, a, EQUALITY);            \
	}
COMPARE(1, uint8_t)
COMPARE(2, uint16_t)
COMPARE(4, uint32_t)
COMPARE(8, uint64_t)

CALLBACK void __sanitizer_cov_trace_cmpf(float a, float b) {}
CALLBACK void __sanitizer_cov_trace_cmpd(double a, double b) {}

/*
 * What has more to do after AFL++'s hook cannot leave the package's return address
 * to it. So it calls from one of many places, which the empty assembly keeps apart.
 */
#define AT_1(n, call) case n: call; __asm__ volatile("" : : "i"(n)); break;
#define AT_4(n, call) AT_1(n, call) AT_1(n + 1, call) AT_1(n + 2, call) AT_1(n + 3, call)
#define AT_16(n, call) AT_4(n, call) AT_4(n + 4, call) AT_4(n + 8, call) AT_4(n + 12, call)
#define CALL_AT(place, call) switch ((place) % (1 << PLACE_BITS)) { AT_16(0, call) AT_16(16, call) }

/* cases holds their number, their width in bits, and then each value. */
CALLBACK void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t *cases)
{
	if (!lilygate_logs() || cases[1] <= 8)
		return;
	for (uint64_t i = 0; i < cases[0]; i++) {
		uint32_t place = lilygate_hash(CALLER, PLACE_BITS) + i;

		if (cases[1] > 32)
			CALL_AT(place, __cmplog_ins_hook8(value, cases[2 + i], EQUALITY))
		else
			CALL_AT(place, __cmplog_ins_hook4(value, cases[2 + i], EQUALITY))
	}
}

CALLBACK void lilygate_log_strings(const void *caller, const void *a, const void *b)
{
	if (lilygate_logs())
		CALL_AT(lilygate_hash(caller, PLACE_BITS), __cmplog_rtn_hook(a, b))
}

#define COMPARE_STRINGS(name, parameters, arguments) \
	CALLBACK int lilygate_##name parameters      \
	{                                            \
		lilygate_log_strings(CALLER, a, b);  \
		return name arguments;               \
	}
COMPARE_STRINGS(memcmp, (const void *a, const void *b, size_t size), (a, b, size))
COMPARE_STRINGS(strcmp, (const char *a, const char *b), (a, b))
COMPARE_STRINGS(strncmp, (const char *a, const char *b, size_t size), (a, b, size))
COMPARE_STRINGS(strcasecmp, (const char *a, const char *b), (a, b))
COMPARE_STRINGS(strncasecmp, (const char *a, const char *b, size_t size), (a, b, size))
