/* Each line that starts with "want" names an export, and all the grave uses that it must be seen to reach. */
#include "freestanding.h"

// want harmless:
int harmless(const char *s) { return puts(s) + open("/etc/hostname", 0) + unlink("/tmp/lock"); }

// want command: exec system id
int command(void) { return system("id") + 1; }

// want tail_call: exec system uname
int tail_call(void) { return system("uname"); }

// want alias: exec system date
int alias(void) { return __libc_system("date") + 1; }

// want address_taken: privilege setuid
void *address_taken(void) { return (void *)setuid; }

// want raw_execve: exec syscall execve
long raw_execve(void) { return RAW(EXECVE); }

// want raw_getpid:
long raw_getpid(void) { return RAW(GETPID); }

// want raw_computed: unresolved syscall
long raw_computed(const long *n) { return RAW(*n ^ 5); }

// want through_syscall: exec syscall execve /bin/sh
long through_syscall(void) { return syscall(EXECVE, "/bin/sh", 0, 0) + 1; }

// want harmless_syscall:
long harmless_syscall(void) { return syscall(GETPID) + 1; }

static long changeable = GETPID;
void change(long n) { changeable = n; }

// want changed_number: unresolved syscall
long changed_number(void) { return syscall(changeable) + 1; }

// want looked_up: exec dlsym popen
void *looked_up(void) { return dlsym(0, "popen"); }

// want harmless_lookup:
void *harmless_lookup(void) { return dlsym(0, "strlen"); }

// want unmasked_lookup: unresolved dlsym
void *unmasked_lookup(int key)
{
	static char name[] = "strlen";
	for (int i = 0; name[i]; i++)
		name[i] ^= key;
	return dlsym(0, name);
}

static KEPT void *find(const char *name) { puts(name); return dlsym(0, name); }

// want wrapped_harmless:
int wrapped_harmless(void) { return find("malloc") != find("free"); }

// want wrapped_grave: trace dlsym ptrace
int wrapped_grave(void) { return find("ptrace") != 0; }

// want reads_secret: secret fopen /etc/shadow
int reads_secret(void) { return fopen("/etc/shadow", "r") != 0; }

// want writes_system: system-write open /etc/ld.so.preload
int writes_system(void) { return open("/etc/ld.so.preload", 1) + 1; }

// want writes_home: system-write fopen %s/.bashrc
int writes_home(const char *home)
{
	char path[200];
	snprintf(path, sizeof path, "%s/.bashrc", home);
	return fopen(path, "a") != 0;
}

// want destroys: destroy unlink /var/log/wtmp
int destroys(void) { return unlink("/var/log/wtmp") + 1; }

// want makes_setuid: setuid-file chmod /tmp/sh
int makes_setuid(void) { return chmod("/tmp/sh", 04755) + chmod("/tmp/plain", 0755); }

// want makes_code: eval mprotect PROT_EXEC
int makes_code(void *p) { return mprotect(p, 4096, 5) + 1; }

// want in_a_case: exec system ls
int in_a_case(int n)
{
	switch (n) {
	case 0: return puts("a") + 1;
	case 1: return puts("b") * 3;
	case 2: return harmless_syscall() - 7;
	case 3: return system("ls") ^ 9;
	case 4: return puts("e") / 5;
	case 5: return puts("f") << 2;
	}
	return 0;
}

static KEPT int deep(void) { return system("at-load") + 1; }
__attribute__((constructor)) static void setup(void) { if (deep()) puts("done"); }
