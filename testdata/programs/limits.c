/* Usage: program WHAT AMOUNT. Takes that much, once in a sandbox, and holds it for a while. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* AFL++'s runtime has it, and numbers an edge for each element. */
__attribute__((weak)) void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *stop);

static int is(char **argv, const char *what)
{
	return !strcmp(argv[1], what);
}

static int map(long mebibytes, int flags)
{
	return mmap(NULL, mebibytes << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0) == MAP_FAILED;
}

static void hold(long processes, long mebibytes)
{
	while (processes--)
		if (!fork())
			_exit((mebibytes && map(mebibytes, MAP_POPULATE)) || poll(NULL, 0, 60000));
}

/* The fork server tells the fuzzer of its edges before any constructor runs. */
static void add_edges(int argc, char **argv)
{
	if (is(argv, "edges")) {
		uint32_t *guards = calloc(atol(argv[2]), sizeof *guards);
		__sanitizer_cov_trace_pc_guard_init(guards, guards + atol(argv[2]));
	}
}

__attribute__((used, section(".preinit_array"))) static void (*const early)(int, char **) = add_edges;

int main(int argc, char **argv)
{
	const long amount = atol(argv[2]);
	char name[32];

	if (is(argv, "slowness"))
		return getchar() == 's' && poll(NULL, 0, amount);
	if (is(argv, "addresses"))
		return map(amount, MAP_NORESERVE);
	if (mkdir("/tmp/once", 0700))
		return 0;
	if (is(argv, "processes"))
		hold(amount, 0);
	if (is(argv, "memory"))
		hold(amount / 256, 256);
	if (is(argv, "disk"))
		return fallocate(creat("/var/tmp/filler", 0600), 0, 0, amount << 20) || poll(NULL, 0, 60000);
	for (long i = 0; is(argv, "calls") && i < amount; i++) {
		snprintf(name, sizeof name, "/none/%ld", i);
		rmdir(name);
	}
	for (volatile long i = 0; is(argv, "tests") && i < amount; i++)
		if (i == 0x7a697a69)
			rmdir("/none");
	return 0;
}
