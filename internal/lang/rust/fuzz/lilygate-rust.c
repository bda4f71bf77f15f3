/* Passes on to AFL++ the comparisons that LLVM leaves to the C library. */
#include "lilygate-afl.h"

int __real_memcmp(const void *a, const void *b, size_t size);

int __wrap_memcmp(const void *a, const void *b, size_t size)
{
	lilygate_compare((uintptr_t)__builtin_return_address(0) - (uintptr_t)__wrap_memcmp, a, size, b, size);
	return __real_memcmp(a, b, size);
}

int __wrap_bcmp(const void *a, const void *b, size_t size) __attribute__((alias("__wrap_memcmp")));
