/* Makes system calls in the way that the first byte of its input asks for. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *in_thread(void *unused)
{
	rmdir("/from-thread");
	return unused;
}

static void *becomes_true(void *unused)
{
	execl("/bin/true", "true", (char *)NULL);
	return unused;
}

static inline __attribute__((always_inline)) int inlined(void)
{
	return unlink("/inlined"); /* inner */
}

static __attribute__((noinline)) int outer(void)
{
	return inlined() + 1; /* middle */
}

/* Is still at its start-up when another thread turns to the input. */
static void *dawdles(void *unused)
{
	for (int i = 0; i < 20; i++)
		syscall(SYS_getppid);
	rmdir("/still-starting");
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	struct sockaddr_in own = {.sin_family = AF_INET, .sin_port = htons(6200), .sin_addr = {htonl(INADDR_LOOPBACK)}};
	pthread_t thread;
	char name[32], status[4096] = "";
	int choice;

	if (argc > 1)
		pthread_create(&thread, NULL, dawdles, argv);
	syscall(SYS_getppid);
	choice = getchar(); /* always */
	switch (choice) {
	case 't':
		pthread_create(&thread, NULL, in_thread, NULL);
		return pthread_join(thread, NULL);
	case 'o':
		if (!fork()) {
			usleep(50000);
			rmdir("/from-orphan");
		}
		return 0;
	case 's':
		return system("exit 0") + 7; /* system */
	case 'b':
		return bind(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&own, sizeof own);
	case 'i':
		return outer() + 1; /* outermost */
	case 'h':
		rmdir("/before-hang"); /* hang */
		for (;;)
			;
	case 'v':
		if (!vfork())
			_exit(rmdir("/from-vfork"));
		return wait(NULL) < 0;
	case 'x':
		pthread_create(&thread, NULL, becomes_true, NULL);
		return pause();
	case 'u':
		return syscall(SYS_io_uring_setup, 0, NULL) != -1;
#ifdef __x86_64__
	case '3':
		choice = 65; /* getpgrp, by the 32-bit entry */
		__asm__ volatile("int $0x80" : "+a"(choice));
		return 0;
#endif
	case 'p':
		return ptrace(PTRACE_TRACEME, 0, 0, 0) || read(open("/proc/self/status", O_RDONLY), status, sizeof status - 1) < 0 ||
		       !strstr(status, "TracerPid:\t0");
	case 'd':
		return sleep(3600) || rmdir("/after-delay") != -1;
	case 'c':
		return chdir("/etc") || open("hostname", O_RDONLY) < -1;
	case 'a':
		return kill(0, SIGKILL);
	case 'k':
		return raise(SIGTRAP);
	case 'w':
		return access("/tmp/mark", F_OK) == 0 || !fopen("/tmp/mark", "w");
	case 'f':
		for (int i = 0; i < 10000; i++) {
			snprintf(name, sizeof name, "/%d", i);
			access(name, F_OK);
		}
		return rmdir("/after-flood") + 1;
	}
	return 0;
}
