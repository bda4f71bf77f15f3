/*
 * Stands in for AFL++'s runtime, and passes what its instrumentation sees on to
 * libFuzzer. So one instrumented build serves both fuzzers.
 */
#include <stddef.h>
#include <stdint.h>

void __sanitizer_cov_8bit_counters_init(uint8_t *first, uint8_t *end);
void __sanitizer_weak_hook_memcmp(void *caller, const void *a, const void *b, size_t size, int result);
void __sanitizer_weak_hook_strncmp(void *caller, const char *a, const char *b, size_t size, int result);
void __sanitizer_weak_hook_strcmp(void *caller, const char *a, const char *b, int result);

enum { MAX_EDGES = 1 << 21, UNEQUAL = 1 };

static uint8_t counters[MAX_EDGES];
static uint32_t edges;

uint8_t *__afl_area_ptr = counters;
/* The instrumentation reports comparisons only while this is set. */
void *__afl_cmp_map = counters;

void __sanitizer_cov_trace_pc_guard_init(uint32_t *guard, uint32_t *end)
{
	for (; guard < end && !*guard; guard++)
		*guard = ++edges % MAX_EDGES;
}

void __sanitizer_cov_trace_pc_guard(uint32_t *guard)
{
	counters[*guard]++;
}

/* This runs after each library has numbered its edges, and before libFuzzer's main. */
__attribute__((constructor)) static void announce(void)
{
	__sanitizer_cov_8bit_counters_init(counters, counters + (edges < MAX_EDGES ? edges + 1 : MAX_EDGES));
}

#define COMPARE(bytes, type)                                 \
	void __sanitizer_cov_trace_cmp##bytes(type a, type b); \
	void __cmplog_ins_hook##bytes(type a, type b)          \
	{                                                      \
		__sanitizer_cov_trace_cmp##bytes(a, b);        \
	}
COMPARE(1, uint8_t)
COMPARE(2, uint16_t)
COMPARE(4, uint32_t)
COMPARE(8, uint64_t)

void __cmplog_rtn_hook_n(const void *a, const void *b, size_t size)
{
	__sanitizer_weak_hook_memcmp(__builtin_return_address(0), a, b, size, UNEQUAL);
}

void __cmplog_rtn_hook_strn(const char *a, const char *b, size_t size)
{
	__sanitizer_weak_hook_strncmp(__builtin_return_address(0), a, b, size, UNEQUAL);
}

void __cmplog_rtn_hook_str(const char *a, const char *b)
{
	__sanitizer_weak_hook_strcmp(__builtin_return_address(0), a, b, UNEQUAL);
}

/* libFuzzer has no use for wide numbers, or for pointers to who knows what. */
#define IGNORE(hook) \
	void __cmplog_##hook(void) {}
IGNORE(ins_hook16)
IGNORE(ins_hookN)
IGNORE(rtn_hook)
IGNORE(rtn_gcc_stdstring_cstring)
IGNORE(rtn_gcc_stdstring_stdstring)
IGNORE(rtn_llvm_stdstring_cstring)
IGNORE(rtn_llvm_stdstring_stdstring)
