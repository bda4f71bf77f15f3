/* A tiny library for lilygate's tests, which plant code at the marks. */
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sprout.h"

/* MARK top */

int sprout_count(const unsigned char *data, size_t size)
{
	int words = 0, inside = 0;

	/* MARK body */
	for (size_t i = 0; i < size; i++) {
		if (data[i] == ' ' || data[i] == '\n')
			inside = 0;
		else if (!inside++)
			words++;
	}
	return words;
}
