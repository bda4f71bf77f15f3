/* What the tests' code needs of a C library and a kernel, so that it compiles for any processor. None of it is run. */
typedef __SIZE_TYPE__ size_t;
int system(const char *), __libc_system(const char *), puts(const char *), unlink(const char *);
int execve(const char *, char **, char **), open(const char *, int, ...), chmod(const char *, unsigned);
int snprintf(char *, size_t, const char *, ...), mprotect(void *, size_t, int), setuid(unsigned);
int socket(int, int, int), connect(int, const void *, unsigned), bind(int, const void *, unsigned);
void *dlsym(void *, const char *), *fopen(const char *, const char *);
long syscall(long, ...);

#define KEPT __attribute__((noinline))

#if defined __x86_64__
#define EXECVE 59
#define GETPID 39
#define ENTER "syscall"
#define NUMBER "rax"
#elif defined __i386__
#define EXECVE 11
#define GETPID 20
#define ENTER "int $0x80"
#define NUMBER "eax"
#elif defined __aarch64__
#define EXECVE 221
#define GETPID 172
#define ENTER "svc 0"
#define NUMBER "x8"
#elif defined __arm__
#define EXECVE 11
#define GETPID 20
#define ENTER "svc 0"
#define NUMBER "r7"
#elif defined __powerpc64__
#define EXECVE 11
#define GETPID 20
#define ENTER "sc"
#define NUMBER "r0"
#elif defined __s390x__
#define EXECVE 11
#define GETPID 20
#define ENTER "svc 0"
#define NUMBER "r1"
#elif defined __riscv
#define EXECVE 221
#define GETPID 172
#define ENTER "ecall"
#define NUMBER "a7"
#elif defined __mips64
#define EXECVE 5057
#define GETPID 5038
#define ENTER "syscall"
#define NUMBER "$2"
#elif defined __loongarch64
#define EXECVE 221
#define GETPID 172
#define ENTER "syscall 0"
#define NUMBER "$a7"
#endif

#define RAW(n) ({ \
	register long number __asm__(NUMBER) = (n); \
	__asm__ volatile(ENTER : "+r"(number) : : "memory"); \
	number; \
})
