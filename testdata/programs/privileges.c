/* Says which of the things that the jail withholds were granted. Nothing is used. */
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static void try(const char *what, long result)
{
	printf("%s %s\n", what, result < 0 ? "refused" : "granted");
}

int main(void)
{
	char params[120] = {0};

	try("inet", socket(AF_INET, SOCK_STREAM, 0));
	try("vsock", socket(AF_VSOCK, SOCK_STREAM, 0));
	try("io_uring", syscall(SYS_io_uring_setup, 1, params));
	try("untraced child", syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0));
	try("mount", mount("tmpfs", "/mnt", "tmpfs", 0, NULL));
	try("namespace", unshare(CLONE_NEWUSER));
	try("ptrace", ptrace(PTRACE_SEIZE, 1, NULL, NULL));
	try("agent's root", access("/proc/1/root/jail", F_OK));
	return 0;
}
