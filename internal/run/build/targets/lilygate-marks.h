/* What the driver and the feeder share with lilygate itself. */

enum { MAX_INPUT = 1 << 20 };

/* No kernel has this system call. internal/run/ptrace knows the same numbers. */
enum { MARK = 0x4c47, MARK_READY = 0, MARK_BEGIN = 1, MARK_END = 2 };
