/* Gives a script that uses files an empty working directory, so that no input
 * sees another's files. Other scripts cause no system call here. */
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILE_SIZE = 1 << 16 };

static char scratch[64];
static struct rlimit outer_limit;

static int enter_scratch(void)
{
	struct rlimit limit;
	int made, attempt = 0;

	if (*scratch)
		return 1;
	/* Not mkdtemp, whose system calls differ from run to run. */
	do {
		snprintf(scratch, sizeof scratch, "lua-%d-%d", (int)getpid(), attempt++);
		made = mkdir(scratch, 0700) == 0;
	} while (!made && errno == EEXIST);
	if (!made || chdir(scratch) != 0) {
		*scratch = 0;
		return 0;
	}
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &outer_limit);
	limit = outer_limit;
	limit.rlim_cur = MAX_FILE_SIZE;
	setrlimit(RLIMIT_FSIZE, &limit);
	return 1;
}

static void leave_scratch(void)
{
	struct dirent *entry;
	DIR *dir;

	if (!*scratch)
		return;
	setrlimit(RLIMIT_FSIZE, &outer_limit);
	dir = opendir(".");
	if (dir) {
		while ((entry = readdir(dir)))
			unlink(entry->d_name);
		closedir(dir);
	}
	if (chdir("..") == 0)
		rmdir(scratch);
	*scratch = 0;
}
