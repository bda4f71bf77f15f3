#include <sprout.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	sprout_count(data, size);
	return 0;
}
