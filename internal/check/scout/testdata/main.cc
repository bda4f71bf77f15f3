#include <cstdint>
#include <cstdio>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int, char **argv)
{
	uint8_t data[64];

	return LLVMFuzzerTestOneInput(data, fread(data, 1, sizeof data, fopen(argv[1], "r")));
}
