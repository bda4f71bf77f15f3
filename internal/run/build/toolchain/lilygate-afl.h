/* What a language's runtime tells AFL++, in the place of the code that afl-clang-fast would add. */
#include <stddef.h>
#include <stdint.h>

/* Counts a visit to a place, which any number may name. */
void lilygate_visit(uint64_t place, uint8_t times);
/* Reports whether AFL++ wants the operands of comparisons in this run. */
int lilygate_logs(void);
void lilygate_compare(uint64_t place, const char *a, size_t a_size, const char *b, size_t b_size);
void lilygate_compare_numbers(uint64_t place, uint64_t a, uint64_t b);
