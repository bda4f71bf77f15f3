/* Prints the number of words in a file, or on standard input. */
#include <stdio.h>

#include "sprout.h"

int main(int argc, char **argv)
{
	static unsigned char data[4096];
	FILE *in;

	/* MARK main */
	in = argc > 1 ? fopen(argv[1], "r") : stdin;
	if (!in)
		return 1;
	printf("%d\n", sprout_count(data, fread(data, 1, sizeof data, in)));
	return 0;
}
