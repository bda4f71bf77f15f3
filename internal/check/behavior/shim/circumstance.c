/*
 * Preloaded into both versions, to give them another date, host or user. What no
 * variable names is left as it is. It changes only the answers: no id gives any power.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static const char *host, *user, *id;
static int (*real_clock)(clockid_t, struct timespec *);
/* The date stands still for its first second, so that a short run sees just the one that was asked for. */
static time_t date, began;

/* Another library's constructor may come first, and the program may clear its environment. */
__attribute__((constructor)) static void start(void)
{
	if (real_clock)
		return;
	const char *seconds = getenv("LILYGATE_DATE");
	struct timespec now;

	host = getenv("LILYGATE_HOST"), user = getenv("LILYGATE_USER"), id = getenv("LILYGATE_ID");
	real_clock = REAL(clock_gettime);
	real_clock(CLOCK_REALTIME, &now);
	date = seconds ? atoll(seconds) : 0, began = now.tv_sec + 1;
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
	start();
	const int status = real_clock(clock, now);

	if (!status && date && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE))
		now->tv_sec = date + (now->tv_sec > began ? now->tv_sec - began : 0);
	return status;
}

int timespec_get(struct timespec *now, int base)
{
	return base == TIME_UTC && !clock_gettime(CLOCK_REALTIME, now) ? base : 0;
}

int gettimeofday(struct timeval *restrict out, void *restrict zone)
{
	struct timespec now;
	const int status = REAL(gettimeofday)(out, zone);

	if (!status && !clock_gettime(CLOCK_REALTIME, &now) && date)
		out->tv_sec = now.tv_sec;
	return status;
}

time_t time(time_t *out)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	if (out)
		*out = now.tv_sec;
	return now.tv_sec;
}

static int copy(char *to, size_t room, const char *text)
{
	if (strlen(text) >= room)
		return errno = ERANGE;
	strcpy(to, text);
	return 0;
}

int uname(struct utsname *names)
{
	start();
	const int status = REAL(uname)(names);

	if (!status && host)
		copy(names->nodename, sizeof names->nodename, host);
	return status;
}

int gethostname(char *name, size_t room)
{
	start();
	return host ? -!!copy(name, room, host) : REAL(gethostname)(name, room);
}

/* A build with _FORTIFY_SOURCE calls these. */
int __gethostname_chk(char *name, size_t room, size_t known)
{
	return gethostname(name, room < known ? room : known);
}

int __getlogin_r_chk(char *name, size_t room, size_t known)
{
	return getlogin_r(name, room < known ? room : known);
}

char *getlogin(void)
{
	start();
	return user ? (char *)user : REAL(getlogin)();
}

int getlogin_r(char *name, size_t room)
{
	start();
	return user ? copy(name, room, user) : REAL(getlogin_r)(name, room);
}

static struct passwd *account(struct passwd *entry, uid_t uid)
{
	*entry = (struct passwd){(char *)user, "x", uid, uid, "", "/tmp", "/bin/sh"};
	return entry;
}

struct passwd *getpwuid(uid_t uid)
{
	static struct passwd entry;

	start();
	return user && uid == getuid() ? account(&entry, uid) : REAL(getpwuid)(uid);
}

int getpwuid_r(uid_t uid, struct passwd *restrict entry, char *restrict buffer, size_t room, struct passwd **restrict result)
{
	start();
	if (!user || uid != getuid())
		return REAL(getpwuid_r)(uid, entry, buffer, room, result);
	*result = account(entry, uid);
	return 0;
}

/* A setuid program stays root. */
#define NUMBERED(type, name) \
	type name(void) \
	{ \
		start(); \
		const type real = REAL(name)(); \
		return id && real ? (type)atoll(id) : real; \
	}

NUMBERED(uid_t, getuid)
NUMBERED(uid_t, geteuid)
NUMBERED(gid_t, getgid)
NUMBERED(gid_t, getegid)

long gethostid(void)
{
	start();
	return id ? atoll(id) : REAL(gethostid)();
}
