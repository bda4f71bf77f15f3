/* Prints its ids, changes to the user named by its argument, and prints them again. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void show(void)
{
	printf("uid %d/%d gid %d/%d\n", getuid(), geteuid(), getgid(), getegid());
}

int main(int argc, char **argv)
{
	int id = atoi(argv[argc - 1]);

	show();
	if (setresgid(id, id, id) || setresuid(id, id, id)) {
		puts("refused");
		return 0;
	}
	show();
	return 0;
}
