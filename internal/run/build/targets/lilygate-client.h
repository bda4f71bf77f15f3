/*
 * The client of a network server. It is the first process, whose calls the tracer
 * leaves out, and the server is its child.
 *
 * It sends all of the input at once, over TCP on loopback, and reads until the
 * server hangs up. Whatever else the session listens on, as FTP does for its
 * data, gets a connection that sends nothing.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

enum { MAX_LISTENERS = 16, TICK_NANOSECONDS = 200 * 1000, LINGER_TICKS = 250 };

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* The server's processes post here what they listen on. The first is the one for the input. */
static struct {
	atomic_int posted;
	union address addresses[MAX_LISTENERS];
} *board;

static int servers_port, servers_socket = -1;
static const struct timespec tick = {0, TICK_NANOSECONDS};

static int is_internet(const struct sockaddr *address)
{
	return address->sa_family == AF_INET || address->sa_family == AF_INET6;
}

/* Several copies of the server run side by side, so the kernel picks each one's ports. */
int bind(int fd, __CONST_SOCKADDR_ARG given, socklen_t size)
{
	const struct sockaddr *address = given.__sockaddr__;
	union address own;

	if (servers_port && !board->posted && size <= sizeof own && is_internet(address)) {
		memcpy(&own, address, size);
		if (ntohs(own.v4.sin_port) == servers_port && servers_socket < 0)
			servers_socket = fd;
		own.v4.sin_port = 0;
		address = &own.any;
	}
	return (int)syscall(SYS_bind, fd, address, size);
}

static void post(int fd)
{
	const int place = board->posted;
	socklen_t size = sizeof(union address);

	if (place < MAX_LISTENERS && !getsockname(fd, &board->addresses[place].any, &size) && is_internet(&board->addresses[place].any))
		board->posted = place + 1;
}

/* A session starts when the server accepts. What it listens on before is for other clients. */
static int in_session;

int listen(int fd, int backlog)
{
	const int result = (int)syscall(SYS_listen, fd, backlog);

	if (board && !result && (board->posted ? in_session : fd == servers_socket))
		post(fd);
	return result;
}

int accept4(int fd, __SOCKADDR_ARG address, socklen_t *size, int flags)
{
	in_session = 1;
	return (int)syscall(SYS_accept4, fd, address.__sockaddr__, size, flags);
}

int accept(int fd, __SOCKADDR_ARG address, socklen_t *size)
{
	return accept4(fd, address, size, 0);
}

static int dial(const union address *address)
{
	/* Closing with a reset leaves no port waiting, of which a fuzzer would soon use all. */
	const struct linger reset = {1, 0};
	const int fd = socket(address->any.sa_family, SOCK_STREAM, 0);

	if (fd < 0 || connect(fd, &address->any, sizeof *address))
		return -1;
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
	fcntl(fd, F_SETFL, O_NONBLOCK);
	return fd;
}

static int fatal_signal;

/* Collects the processes that have ended, and reports whether any is left. */
static int reap(int options)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, options)) > 0)
		if (WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL && WTERMSIG(status) != SIGTERM && WTERMSIG(status) != SIGPIPE)
			fatal_signal = WTERMSIG(status);
	return pid == 0;
}

/* Reads what there is, and reports whether more may come. */
static int drain(int fd)
{
	static char discarded[1 << 16];
	const ssize_t size = read(fd, discarded, sizeof discarded);

	return size > 0 || (size < 0 && errno == EAGAIN);
}

static void converse(int fd, const char *input, size_t left)
{
	struct pollfd open[MAX_LISTENERS] = {{fd, POLLIN | POLLOUT, 0}};
	int count = 1;

	while (open[0].fd >= 0) {
		for (; count < board->posted && count < MAX_LISTENERS; count++) {
			open[count] = (struct pollfd){dial(&board->addresses[count]), POLLIN, 0};
			shutdown(open[count].fd, SHUT_WR);
		}
		ppoll(open, (nfds_t)count, &tick, NULL);
		if (open[0].revents & POLLOUT) {
			const ssize_t sent = send(fd, input, left, MSG_NOSIGNAL);

			if (sent > 0)
				input += sent, left -= (size_t)sent;
			if (sent < 0 || !left)
				shutdown(fd, SHUT_WR), open[0].events = POLLIN;
		}
		for (int i = 0; i < count; i++)
			if (open[i].revents & ~POLLOUT && !drain(open[i].fd))
				open[i].fd = -1;
	}
}

/* Reports whether a listening server has no child left, and waits for the next client. */
static int is_idle(pid_t server)
{
	char path[64], text[512] = "";
	int busy = 0;

	for (int children = 0; children < 2; children++) {
		snprintf(path, sizeof path, children ? "/proc/%d/task/%d/children" : "/proc/%d/task/%d/stat", server, server);
		const int fd = open(path, O_RDONLY);
		const ssize_t size = read(fd, text, sizeof text - 1);

		close(fd);
		busy |= size > 0 && (children || !strstr(text, ") S "));
	}
	return !busy;
}

/* The session's last calls come after it hangs up. They belong to every trace alike. */
static _Noreturn void finish(pid_t server)
{
	if (servers_port) {
		for (int i = 0; i < LINGER_TICKS && reap(WNOHANG) && !is_idle(server); i++)
			nanosleep(&tick, NULL);
		kill(server, SIGKILL);
	}
	reap(0);
	if (fatal_signal)
		raise(fatal_signal);
	_exit(0);
}

/* As inetd does, makes the connection, and returns the server's end of it. */
static int accept_own(int *client)
{
	const union address loopback = {.v4 = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}}};
	const int listener = socket(AF_INET, SOCK_STREAM, 0);

	servers_socket = listener;
	if (bind(listener, &loopback.any, sizeof loopback.v4) || listen(listener, 1) || (*client = dial(&board->addresses[0])) < 0)
		return -1;
	const int accepted = accept(listener, (struct sockaddr *)NULL, NULL);
	close(listener);
	return accepted;
}

/*
 * Returns 0 in the process that is to be the server, and -1 if there can be none.
 * With no port, the server has the connection on standard input and output.
 */
static int fork_server(int port, const char *input, size_t size)
{
	int client = -1, accepted = -1;

	servers_port = port;
	board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (board == MAP_FAILED || prctl(PR_SET_CHILD_SUBREAPER, 1) || (!port && (accepted = accept_own(&client)) < 0))
		return -1;
	const pid_t server = fork();
	if (server < 0)
		return -1;
	if (server == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close(client);
		return port || (dup2(accepted, STDIN_FILENO) >= 0 && dup2(accepted, STDOUT_FILENO) >= 0 && !close(accepted)) ? 0 : -1;
	}
	close(accepted);
	while (!board->posted && reap(WNOHANG))
		nanosleep(&tick, NULL);
	if (port && board->posted)
		client = dial(&board->addresses[0]);
	if (client >= 0)
		converse(client, input, size);
	finish(server);
}
