/* Passes on to AFL++ what Go's compiler reports for libFuzzer. */
#include <string.h>

#include "lilygate-afl.h"

static uint8_t *counters, *past_counters;
static int is_running;

void __sanitizer_cov_8bit_counters_init(uint8_t *first, uint8_t *end)
{
	counters = first;
	past_counters = end;
}

void __sanitizer_cov_pcs_init(const void *first, const void *end) {}

/* What the packages' initialization did is no input's doing. */
void lilygate_begin(void)
{
	memset(counters, 0, past_counters - counters);
	is_running = 1;
}

void lilygate_count(void)
{
	for (uint8_t *counter = counters; counter < past_counters; counter++)
		if (*counter) {
			lilygate_visit(counter - counters, *counter);
			*counter = 0;
		}
}

/* Go makes up a return address for each comparison. */
#define COMPARE(name, type)                                                                  \
	void __sanitizer_cov_trace_##name(type a, type b)                                    \
	{                                                                                    \
		lilygate_compare_numbers((uintptr_t)__builtin_return_address(0), a, b);      \
	}
#define COMPARE_BOTH(bytes, type) COMPARE(cmp##bytes, type) COMPARE(const_cmp##bytes, type)
COMPARE_BOTH(1, uint8_t)
COMPARE_BOTH(2, uint16_t)
COMPARE_BOTH(4, uint32_t)
COMPARE_BOTH(8, uint64_t)

void __sanitizer_weak_hook_strcmp(uintptr_t place, const char *a, const char *b, int result)
{
	if (is_running)
		lilygate_compare(place, a, strlen(a), b, strlen(b));
}
