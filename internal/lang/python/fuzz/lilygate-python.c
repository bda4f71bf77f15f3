/* Python's trace function, and the driver's way into Python. The process is Python's own, so no library is linked. */
#define _GNU_SOURCE
#include <stdint.h>
#include <sys/types.h>
#include <unistd.h>

#include "lilygate-afl.h"
#include "lilygate-marks.h"

/* This much of Python's interface is the same from 3.9 on. Declaring it spares installing the headers. */
typedef struct object Object;
typedef struct {
	const char *name;
	Object *(*call)(Object *, Object *);
	int flags;
	const char *doc;
} Method;
enum { TRACE_CALL = 0, TRACE_LINE = 2, TRACE_RETURN = 3, ONE_ARGUMENT = 8 };
extern Object _Py_FalseStruct, PyUnicode_Type, PyBytes_Type, PyLong_Type, PyTuple_Type, PyList_Type, PySet_Type, PyFrozenSet_Type, PyDict_Type;
void Py_IncRef(Object *), Py_DecRef(Object *), PyErr_Clear(void);
void PyEval_SetTrace(int (*)(Object *, Object *, int, Object *), Object *);
Object *PyFrame_GetCode(Object *), *PyObject_GetAttr(Object *, Object *), *PyDict_GetItem(Object *, Object *);
Object *PyTuple_GetItem(Object *, ssize_t), *PyUnicode_InternFromString(const char *), *PyObject_Type(Object *);
Object *PyObject_GetIter(Object *), *PyIter_Next(Object *), *PyCFunction_NewEx(Method *, Object *, Object *);
int PyFrame_GetLineNumber(Object *), PyObject_SetAttr(Object *, Object *, Object *);
int PyBytes_AsStringAndSize(Object *, char **, ssize_t *);
const char *PyUnicode_AsUTF8AndSize(Object *, ssize_t *);
long PyLong_AsLong(Object *);
unsigned long PyLong_AsUnsignedLongMask(Object *);

/* internal/run/ptrace knows the first two, and lilygate_lines.py the third. */
enum { SCRIPT_CALL = MARK + 1, MAX_FRAMES = 256, LINE_SIZE = 4 };

extern const char lilygate_lines[];

static Object *places, *file_name, *wants_lines;
static void (*harness)(const uint8_t *, size_t);
static __thread const char *stack[MAX_FRAMES + 1];
static __thread int depth;
/* It is that of the thread which last ran a line of the package's. */
static const char **volatile current;
static uint64_t place;

static int trace(Object *unused, Object *frame, int event, Object *argument)
{
	Object *code = PyFrame_GetCode(frame), *name = PyObject_GetAttr(code, file_name), *file = PyDict_GetItem(places, name);
	long line = file ? PyFrame_GetLineNumber(frame) : 0;

	Py_DecRef(name);
	Py_DecRef(code);
	if (!file)
		return event == TRACE_CALL ? PyObject_SetAttr(frame, wants_lines, &_Py_FalseStruct) : 0;
	current = stack;
	depth += event == TRACE_CALL;
	if (event == TRACE_RETURN && depth > 0 && --depth < MAX_FRAMES)
		stack[depth] = NULL;
	if (event != TRACE_LINE || line < 0 || line > PyLong_AsLong(PyTuple_GetItem(file, 1)))
		return 0;
	line += PyLong_AsLong(PyTuple_GetItem(file, 0));
#ifdef FOR_AFL
	lilygate_visit(place << 24 ^ line, 1);
	place = line;
#else
	if (depth > 0 && depth <= MAX_FRAMES)
		stack[depth - 1] = lilygate_lines + LINE_SIZE * line;
	((void (*)(void))(lilygate_lines + LINE_SIZE * line))();
#endif
	return 0;
}

void lilygate_trace_thread(void)
{
	PyEval_SetTrace(trace, NULL);
}

/* files maps each file of the package's to the number of its first instruction, and its last line. */
void lilygate_start(Object *files)
{
	Py_IncRef(places = files);
	file_name = PyUnicode_InternFromString("co_filename");
	wants_lines = PyUnicode_InternFromString("f_trace_lines");
#ifndef FOR_AFL
	syscall(SCRIPT_CALL, &current);
#endif
	lilygate_trace_thread();
}

void lilygate_use(void (*given)(const uint8_t *, size_t))
{
	harness = given;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	place = 0;
	harness(data, size);
	return 0;
}

#ifdef FOR_AFL

enum { MAX_CHOICES = 16 };

static Object *left;

static Object *type_of(Object *value)
{
	Object *type = PyObject_Type(value);

	Py_DecRef(type);
	return type;
}

static const char *text_of(Object *value, ssize_t *size)
{
	char *text = NULL;

	if (type_of(value) == &PyBytes_Type)
		PyBytes_AsStringAndSize(value, &text, size);
	else if (type_of(value) == &PyUnicode_Type && !(text = (char *)PyUnicode_AsUTF8AndSize(value, size)))
		PyErr_Clear();
	return text;
}

static void compare(uint64_t at, Object *right)
{
	ssize_t a_size, b_size;
	const char *a = text_of(left, &a_size), *b = text_of(right, &b_size);

	if (a && b)
		lilygate_compare(at, a, a_size, b, b_size);
	else if (type_of(left) == &PyLong_Type && type_of(right) == &PyLong_Type)
		lilygate_compare_numbers(at, PyLong_AsUnsignedLongMask(left), PyLong_AsUnsignedLongMask(right));
}

static Object *see_left(Object *unused, Object *value)
{
	Object *before = left;

	Py_IncRef(left = value);
	Py_IncRef(value);
	Py_DecRef(before);
	return value;
}

static Object *see_right(Object *unused, Object *value)
{
	Object *type = type_of(value);

	Py_IncRef(value);
	if (!left)
		return value;
	compare(place, value);
	if (type == &PyTuple_Type || type == &PyList_Type || type == &PySet_Type || type == &PyFrozenSet_Type || type == &PyDict_Type) {
		Object *each = PyObject_GetIter(value), *choice;

		for (uint64_t i = 1; each && i <= MAX_CHOICES && (choice = PyIter_Next(each)); i++) {
			compare(place + (i << 32), choice);
			Py_DecRef(choice);
		}
		Py_DecRef(each);
	}
	return value;
}

/* Returns a function that passes on the left operand of a comparison, or the right one, and looks at it on the way. */
Object *lilygate_operand(int is_right)
{
	static Method methods[] = {{"left", see_left, ONE_ARGUMENT}, {"right", see_right, ONE_ARGUMENT}};

	return PyCFunction_NewEx(&methods[is_right], NULL, NULL);
}

#endif
