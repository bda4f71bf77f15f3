#!/bin/sh
# Opens a file from each of some lines, so that a tracer can find where the shell keeps the number of its line.
# The name is that of the line. One is in a function, from whose start some counters begin anew.

within() {
	true </probe/6
}
{
	true </probe/9
	within

	true </probe/12
	within
	true </probe/14
} 2>/dev/null
