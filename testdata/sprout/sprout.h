#include <stddef.h>

/* Returns the number of words in the text. */
int sprout_count(const unsigned char *data, size_t size);
