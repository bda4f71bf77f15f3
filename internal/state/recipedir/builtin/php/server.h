/* The least of a web server that PHP can live in. */
#include <stdint.h>
#include <sys/mman.h>

#include <php.h>

#include <SAPI.h>
#include <php_main.h>
#include <php_variables.h>

static char settings[] = "display_errors=0\nlog_errors=0\nmax_execution_time=0\nmax_input_time=-1\n"
			 "memory_limit=64M\nunserialize_max_depth=64\nzlib.output_compression=1\n"
			 "register_argc_argv=1\nvariables_order=GPCS\ndate.timezone=UTC\npcre.jit=0\n"
			 "session.use_cookies=0\nsession.cache_limiter=\n";

static size_t discard(const char *text, size_t size)
{
	(void)text;
	return size;
}

static void discard_header(sapi_header_struct *header, void *context)
{
	(void)header, (void)context;
}

static char *no_cookies(void)
{
	return NULL;
}

static sapi_module_struct server = {
	.name = "harness", .pretty_name = "harness", .ub_write = discard, .send_header = discard_header,
	.read_cookies = no_cookies, .sapi_error = php_error, .php_ini_ignore = 1,
};

static __typeof__(zend_compile_string) compile;
static int own_script;

/*
 * No request or stored value should ever be run as code. Code that merely fails
 * to parse would make no system call, so this makes one that a trace shows.
 */
#if PHP_VERSION_ID >= 80200
static zend_op_array *watch_compile(zend_string *code, const char *name, zend_compile_position position)
#define COMPILE_ARGUMENTS code, name, position
#elif PHP_VERSION_ID >= 80000
static zend_op_array *watch_compile(zend_string *code, const char *name)
#define COMPILE_ARGUMENTS code, name
#else
static zend_op_array *watch_compile(zval *code, char *name)
#define COMPILE_ARGUMENTS code, name
#endif
{
	if (!own_script)
		close(memfd_create("PHP evaluates code that is not the script's", 0));
	own_script = 0;
	return compile(COMPILE_ARGUMENTS);
}

static void start_server(void)
{
	sapi_startup(&server);
	server.ini_entries = settings;
#if PHP_VERSION_ID >= 80200
	if (php_module_startup(&server, NULL) != SUCCESS)
#else
	if (php_module_startup(&server, NULL, 0) != SUCCESS)
#endif
		abort();
	compile = zend_compile_string;
	zend_compile_string = watch_compile;
	SG(options) |= SAPI_OPTION_NO_CHDIR;
}

/* Answers one request with a script, which finds the input in $input. */
static void serve(const char *script, const uint8_t *data, size_t size)
{
	SG(server_context) = &server;
	if (php_request_startup() == SUCCESS) {
		zend_first_try {
			zval input;

			ZVAL_STRINGL(&input, (const char *)data, size);
			zend_hash_str_update(&EG(symbol_table), ZEND_STRL("input"), &input);
			own_script = 1;
			zend_eval_string_ex((char *)script, NULL, "script", 1);
		} zend_end_try();
	}
	php_request_shutdown(NULL);
}
