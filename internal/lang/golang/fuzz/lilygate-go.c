/* Loads the harness. Go's threads would not outlast a fork, so under AFL++ each process does that for itself. */
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

static void (*feed)(const void *, size_t), (*count)(void);

static void load(void)
{
	void *library = dlopen("/opt/harness.so", RTLD_NOW);

	if (!library)
		abort();
	feed = dlsym(library, "LilygateFeed");
	count = dlsym(library, "lilygate_count");
	((void (*)(void))dlsym(library, "LilygateStart"))();
}

#ifndef FOR_AFL
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	load();
	return 0;
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!feed)
		load();
	feed(data, size);
	if (count)
		count();
	return 0;
}
