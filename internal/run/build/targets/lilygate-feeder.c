/*
 * Preloaded into a packaged program, this turns standard input into a client's
 * side of a connection, or into arguments. It wraps main, which runs after
 * AFL++'s fork server has forked, so it serves both flavours alike.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lilygate-client.h"
#include "lilygate-marks.h"

enum { MAX_ARGUMENTS = 64, FEEDER_FAILED = 125 };

typedef int main_function(int argc, char **argv, char **envp);

static main_function *programs_main;
static char input[MAX_INPUT + 1];
static size_t input_size;

static void check(int ok, const char *what)
{
	if (!ok) {
		perror(what);
		_exit(FEEDER_FAILED);
	}
}

/* The program is to find the environment that it would have had. */
static const char *take(const char *name)
{
	const char *value = getenv(name);

	unsetenv(name);
	return value;
}

/*
 * The program starts as root. Were it started with two different ids, the loader
 * would refuse to preload this.
 */
static void become(const char *name, int setuid_root)
{
	const struct passwd *user = getpwnam(name);

	check(user != NULL, name);
	const uid_t uid = user->pw_uid, effective = setuid_root ? 0 : uid;
	const gid_t gid = user->pw_gid;
	check(!initgroups(name, gid) && !setresgid(gid, gid, gid) && !setresuid(uid, effective, effective), "change user");
}

/* Adds the words of the input's first line, and leaves the rest on standard input. */
static char **add_arguments(int *argc, char **argv)
{
	char **words = calloc((size_t)*argc + MAX_ARGUMENTS + 1, sizeof *words);
	char *end = memchr(input, '\n', input_size), *rest;
	const int most = *argc + MAX_ARGUMENTS;

	check(words != NULL, "calloc");
	memcpy(words, argv, (size_t)*argc * sizeof *words);
	lseek(STDIN_FILENO, end ? end + 1 - input : (off_t)input_size, SEEK_SET);
	if (end)
		*end = '\0';
	for (char *word = strtok_r(input, " ", &rest); word && *argc < most; word = strtok_r(NULL, " ", &rest))
		words[(*argc)++] = word;
	return words;
}

static int wrapped_main(int argc, char **argv, char **envp)
{
	const char *port = take("LILYGATE_PORT"), *user = take("LILYGATE_USER");
	const int setuid_root = take("LILYGATE_SETUID") != NULL;
	const ssize_t size = pread(STDIN_FILENO, input, MAX_INPUT, 0);

	(void)envp;
	take("LD_PRELOAD");
	input_size = size > 0 ? (size_t)size : 0;
	if (port) {
		check(!fork_server(atoi(port), input, input_size), "connect to the server");
		become(user, setuid_root);
	} else {
		argv = add_arguments(&argc, argv);
		become(user, setuid_root);
		syscall(MARK, MARK_BEGIN);
	}
	return programs_main(argc, argv, environ);
}

int __libc_start_main(main_function *main, int argc, char **argv, void *init, void *fini, void *rtld_fini, void *stack_end)
{
	__typeof__(__libc_start_main) *start = dlsym(RTLD_NEXT, "__libc_start_main");

	programs_main = main;
	return start(getenv("LILYGATE_USER") ? wrapped_main : main, argc, argv, init, fini, rtld_fini, stack_end);
}
