/* Fails if standard input has no word. It stands for a program that uses a library. */
#include <sprout.h>
#include <stdio.h>

int main(void)
{
	static unsigned char data[4096];
	size_t size = fread(data, 1, sizeof data, stdin);

	/* MARK main */
	return sprout_count(data, size) == 0;
}
