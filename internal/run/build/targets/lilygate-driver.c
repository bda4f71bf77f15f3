/*
 * The main function of every harness. With FOR_AFL it feeds the harness in
 * AFL++'s persistent mode. Without, it runs standard input once, between two
 * marks that the tracer sees. That may hold several inputs.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lilygate-marks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

static uint8_t buffer[MAX_INPUT];

static size_t read_input(void)
{
	size_t size = 0;
	ssize_t n;

	while ((n = read(STDIN_FILENO, buffer + size, sizeof buffer - size)) > 0)
		size += (size_t)n;
	return size;
}

/* Like libFuzzer, hand over a copy that is exactly as long as the input. */
static void feed(const uint8_t *data, size_t size)
{
	uint8_t *copy = malloc(size ? size : 1);

	if (!copy)
		abort();
	memcpy(copy, data, size);
	LLVMFuzzerTestOneInput(copy, size);
	free(copy);
}

#ifdef FOR_AFL

/* What AFL++'s macros expand to, since this file is not compiled by AFL++. */
int __afl_sharedmem_fuzzing = 1;
extern unsigned char *__afl_fuzz_ptr;
extern unsigned int *__afl_fuzz_len;
void __afl_manual_init(void);
int __afl_persistent_loop(unsigned int inputs);

enum { INPUTS_PER_PROCESS = 5000 };

static void run(void)
{
	__afl_manual_init();
	while (__afl_persistent_loop(INPUTS_PER_PROCESS)) {
		if (__afl_fuzz_ptr)
			feed(__afl_fuzz_ptr, *__afl_fuzz_len);
		else
			feed(buffer, read_input());
	}
}

#else

/* Passes on each part of the data, as a mark divides it. */
static void split(const uint8_t *data, size_t size, const char *mark, void (*each)(const uint8_t *, size_t), int stop)
{
	for (const uint8_t *end; (end = memmem(data, size, mark, strlen(mark)));) {
		each(data, (size_t)(end - data));
		size -= (size_t)(end - data) + strlen(mark);
		data = end + strlen(mark);
		if (stop)
			kill(getpid(), SIGSTOP);
	}
	each(data, size);
}

static void feed_sequence(const uint8_t *data, size_t size)
{
	split(data, size, "\n--lilygate: and then--\n", feed, 0);
}

static void run(void)
{
	syscall(MARK, MARK_READY);
	size_t size = read_input();

	syscall(MARK, MARK_BEGIN);
	split(buffer, size, "\n--lilygate: meanwhile--\n", feed_sequence, 1);
	syscall(MARK, MARK_END);
}

#endif

int main(int argc, char **argv)
{
	if (LLVMFuzzerInitialize)
		LLVMFuzzerInitialize(&argc, &argv);
	run();
	return 0;
}
