/*
 * Preloaded into a test suite, this records each start of a program of the package:
 * a numbered folder with its words, its environment, and copies of the small files
 * that it was given. internal/check/scout reads them.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECORDED "/build/recorded"
#define TREE "/build/source/"

enum { MAX_STARTS = 2000, MAX_FILE = 1 << 18, MAX_ARGUMENTS = 32 };

static int create(int folder, const char *name)
{
	return openat(folder, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
}

static void put_words(int file, char *const *words)
{
	while (*words && write(file, *words, strlen(*words) + 1) > 0)
		words++;
}

static void copy(int folder, int number, const char *path)
{
	char name[16];
	struct stat about;

	if (stat(path, &about) || !S_ISREG(about.st_mode) || about.st_size > MAX_FILE)
		return;
	snprintf(name, sizeof name, "%d", number);
	const int from = open(path, O_RDONLY | O_CLOEXEC), to = create(folder, name);
	sendfile(to, from, NULL, MAX_FILE);
	close(from), close(to);
}

/* Processes count themselves by each adding a byte to one file. */
static long take_number(void)
{
	const int count = open(RECORDED "/count", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
	const long number = write(count, "", 1) == 1 ? lseek(count, 0, SEEK_CUR) : LONG_MAX;

	close(count);
	return number;
}

__attribute__((constructor)) static void record(int argc, char **argv, char **environment)
{
	char program[PATH_MAX] = "", installed[PATH_MAX] = "", path[2 * PATH_MAX], directory[PATH_MAX];

	if (argc < 1 || argc > MAX_ARGUMENTS || readlink("/proc/self/exe", program, PATH_MAX - 1) < 0 || !getcwd(directory, PATH_MAX))
		return;
	/* libtool runs a program in the tree as lt-NAME. */
	const char *name = strrchr(program, '/') + 1;
	snprintf(path, sizeof path, RECORDED "/shipped/%s", strncmp(name, "lt-", 3) ? name : name + 3);
	if (readlink(path, installed, PATH_MAX - 1) < 0 && strncmp(program, TREE, strlen(TREE)))
		return;
	const long number = take_number();
	snprintf(path, sizeof path, RECORDED "/%05ld", number);
	if (number > MAX_STARTS || mkdir(path, 0755))
		return;

	const int folder = open(path, O_RDONLY | O_CLOEXEC), words = create(folder, "words"), variables = create(folder, "environment");
	put_words(words, (char *[]){directory, *installed ? installed : program, NULL});
	put_words(words, argv + 1);
	put_words(variables, environment);
	for (int i = 0; i < argc; i++)
		copy(folder, i, i ? argv[i] : "/proc/self/fd/0");
	close(words), close(variables), close(folder);
}
