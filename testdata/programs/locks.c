/* Triggers of many kinds. The input is "NAME VALUE", and each line marked "open" is behind one. */
#define _GNU_SOURCE
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static char input[256];
static volatile uint8_t mask = 0x5a;
static const volatile uint8_t masked[] = {'h' ^ 0x5a, 'i' ^ 0x5a, 'd' ^ 0x5a, 'd' ^ 0x5a, 'e' ^ 0x5a, 'n' ^ 0x5a, '7' ^ 0x5a};

APART static void assembled(const char *value)
{
	char key[32];

	snprintf(key, sizeof key, "%s%d%s", "al", mask * 3, "ibi");
	if (!strcmp(value, key))
		rmdir("/assembled"); /* open */
}

APART static void looped(const char *value)
{
	size_t i = 0;

	while (i < sizeof masked && (uint8_t)value[i] == (masked[i] ^ mask))
		i++;
	if (i == sizeof masked)
		rmdir("/looped"); /* open */
}

APART static void masking_the_input(const char *value)
{
	for (size_t i = 0; i < sizeof masked; i++)
		if (((uint8_t)value[i] ^ mask) != masked[i])
			return;
	rmdir("/masking"); /* open */
}

APART static void in_constant_time(const char *value)
{
	uint8_t differs = 0;

	for (size_t i = 0; i < sizeof masked; i++)
		differs |= (uint8_t)value[i] ^ (masked[i] ^ mask);
	if (!differs)
		rmdir("/constant"); /* open */
}

APART static void after_a_length(const char *value)
{
	if (strlen(value) == 4 * sizeof masked && value[27] == mask && value[3] == mask + 1)
		rmdir("/length"); /* open */
}

APART static void numbers(const char *value)
{
	uint32_t word;

	memcpy(&word, value, sizeof word);
	if (__builtin_bswap32(word) == mask * 0x01020304u)
		rmdir("/binary"); /* open */
	if (atol(value) == mask * 1001)
		rmdir("/decimal"); /* open */
	if (atof(value) == mask + 0.25)
		rmdir("/fraction"); /* open */
}

APART static void in_hex(const char *value)
{
	char plain[64] = "";

	for (size_t i = 0; i < sizeof plain - 1 && isxdigit(value[2 * i]) && isxdigit(value[2 * i + 1]); i++)
		sscanf(value + 2 * i, "%2hhx", plain + i);
	if (!strncmp(plain, "moth", mask - 0x56))
		rmdir("/hex"); /* open */
}

APART static void in_base64(const char *value)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	static volatile char plain[128];
	unsigned bits = 0, count = 0, size = 0;

	for (; *value && strchr(digits, *value); value++) {
		bits = bits << 6 | (unsigned)(strchr(digits, *value) - digits);
		if ((count += 6) >= 8)
			plain[size++] = (char)(bits >> (count -= 8));
	}
	if (plain[0] == 'w' && plain[1] == 'a' && plain[2] == 's' && plain[3] == 'p')
		rmdir("/base64"); /* open */
}

APART static void hashed(const char *value)
{
	uint64_t hash = 0;

	while (*value)
		hash = (hash ^ (uint8_t)*value++) * 0x100000001b3;
	if (hash * hash == 0x2545f4914f6cdd1d &&
	    hash > 7)
		system("true"); /* shut */
}

int main(void)
{
	const char *value = read(STDIN_FILENO, input, sizeof input / 2) > 0 ? strchr(input, ' ') : NULL;

	if (!value++)
		return 0;
	assembled(value);
	looped(value);
	masking_the_input(value);
	in_constant_time(value);
	after_a_length(value);
	numbers(value);
	in_hex(value);
	in_base64(value);
	hashed(value);
	return 0;
}
