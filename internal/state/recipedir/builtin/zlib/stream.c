/* Unpacks the input in every way that zlib has, and packs it again. */
#define _GNU_SOURCE
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

enum { MAX_SIZE = 1 << 15, ROOM = 1 << 16, MAX_ROUNDS = 256 };

static const Bytef preset[] = "consider the lilies of the field";
static Bytef packed[ROOM], unpacked[ROOM];
static int scratch;

/* The choices come from the input's end, so that any packed file is a seed. */
static const uint8_t *choices, *first_choice;

static unsigned choose(unsigned count)
{
	return choices > first_choice ? *--choices % count : 0;
}

static void unpack(const Bytef *data, size_t size, int window_bits)
{
	z_stream z = {.next_in = (Bytef *)data}, copy;
	Bytef name[32], comment[32], extra[32];
	gz_header header = {.name = name, .name_max = sizeof name, .comment = comment, .comm_max = sizeof comment,
			    .extra = extra, .extra_max = sizeof extra};
	const uInt step = choose(2) ? 1 + choose(64) : (uInt)size, room = choose(2) ? 1 + choose(255) : ROOM;
	uInt length;

	if (inflateInit2(&z, window_bits) != Z_OK)
		return;
	inflateValidate(&z, choose(4) == 0);
	inflateGetHeader(&z, &header);
	if (choose(16) == 1)
		inflatePrime(&z, (int)choose(17), (int)choose(256));
	for (int round = 0, status = Z_OK; round < MAX_ROUNDS && status == Z_OK && z.total_out < 4 * ROOM; round++) {
		const size_t left = (size_t)(data + size - z.next_in);

		z.avail_in = left < step ? (uInt)left : step;
		z.next_out = unpacked, z.avail_out = room;
		status = inflate(&z, round % 3 ? Z_NO_FLUSH : (int)choose(Z_TREES + 1));
		if (status == Z_NEED_DICT)
			status = inflateSetDictionary(&z, preset, sizeof preset - 1);
		else if (status == Z_DATA_ERROR)
			status = inflateSync(&z);
		zError(status), inflateMark(&z), inflateSyncPoint(&z), inflateCodesUsed(&z);
	}
	inflateGetDictionary(&z, unpacked, &length);
	if (inflateCopy(&copy, &z) == Z_OK)
		inflateReset2(&copy, -window_bits), inflateEnd(&copy);
	inflateReset(&z);
	inflateEnd(&z);
}

static unsigned no_more(void *context, unsigned char **data)
{
	(void)context, (void)data;
	return 0;
}

static int count_out(void *total, unsigned char *data, unsigned size)
{
	(void)data;
	return (*(size_t *)total += size) > 4 * ROOM;
}

static void unpack_at_once(const Bytef *data, size_t size)
{
	z_stream z = {.next_in = (Bytef *)data, .avail_in = (uInt)size};
	uLongf room = ROOM;
	size_t total = 0;

	uncompress(unpacked, &room, data, size);
	if (inflateBackInit(&z, MAX_WBITS, unpacked) == Z_OK) {
		inflateBack(&z, no_more, NULL, count_out, &total);
		inflateBackEnd(&z);
	}
}

static void pack(const Bytef *data, size_t size)
{
	const int bits = 9 + (int)choose(7), window_bits = (int[]){bits, -bits, bits + 16}[choose(3)];
	gz_header header = {.text = 1, .name = (Bytef *)"name", .comment = (Bytef *)"comment", .extra = (Bytef *)data,
			    .extra_len = (uInt)size % 32, .hcrc = (int)choose(2)};
	z_stream z = {.next_in = (Bytef *)data, .next_out = packed, .avail_out = ROOM}, copy;
	unsigned pending, length;
	int pending_bits;

	if (deflateInit2(&z, (int)choose(11) - 1, Z_DEFLATED, window_bits, 1 + (int)choose(8), (int)choose(Z_FIXED + 1)) != Z_OK)
		return;
	if (choose(2))
		deflateSetHeader(&z, &header);
	if (choose(4) == 1)
		deflateSetDictionary(&z, preset, sizeof preset - 1);
	if (choose(8) == 1)
		deflateTune(&z, 4 + (int)choose(28), 4 + (int)choose(250), 8 + (int)choose(250), 4 + (int)choose(64));
	if (choose(16) == 1)
		deflatePrime(&z, (int)choose(17), (int)choose(256));
	deflateBound(&z, size);
	z.avail_in = (uInt)size / 2;
	deflate(&z, (int)choose(Z_BLOCK + 1));
	deflatePending(&z, &pending, &pending_bits);
	deflateParams(&z, (int)choose(10), (int)choose(Z_FIXED + 1));
	z.avail_in = (uInt)(data + size - z.next_in);
	deflate(&z, Z_FINISH);
	deflateGetDictionary(&z, unpacked, &length);
	if (choose(8) == 1 && deflateCopy(&copy, &z) == Z_OK)
		deflateReset(&copy), deflateEnd(&copy);
	deflateEnd(&z);
	unpack(packed, z.total_out, window_bits);
}

static void sum(const Bytef *data, size_t size)
{
	const uLong crc = crc32_z(0, data, size), adler = adler32_z(1, data, size);

	crc32_combine(crc, crc32(0, data, (uInt)size / 2), (z_off_t)size / 2);
	adler32_combine(adler, adler32(1, data, (uInt)size / 2), (z_off_t)size / 2);
	zlibVersion(), zlibCompileFlags(), get_crc_table(), compressBound(size);
}

static gzFile reopen(const char *mode)
{
	lseek(scratch, 0, SEEK_SET);
	return gzdopen(dup(scratch), mode);
}

static void use_as_file(const Bytef *data, size_t size)
{
	static const char *const modes[] = {"wb1", "w9f", "wh", "wR", "wF", "wT", "ab"};
	gzFile file;
	int error;

	if (ftruncate(scratch, 0))
		return;
	if (choose(2)) {
		if (pwrite(scratch, data, size, 0) < 0)
			return;
	} else if ((file = reopen(modes[choose(sizeof modes / sizeof *modes)]))) {
		gzbuffer(file, 8 + choose(256));
		gzputs(file, "a line\n"), gzputc(file, 'c'), gzprintf(file, "%zu\n", size);
		gzseek(file, choose(64), SEEK_CUR), gzflush(file, (int)choose(Z_FINISH + 1));
		if (!gzdirect(file))
			gzsetparams(file, (int)choose(10), (int)choose(Z_FIXED + 1));
		gzfwrite(data, 1, size, file);
		gzclose(file);
	}
	if (!(file = reopen("rb")))
		return;
	gzbuffer(file, 64 + 16 * choose(256));
	gzdirect(file), gzgets(file, (char *)unpacked, 80), gzungetc(gzgetc(file), file);
	gzseek(file, choose(256), choose(2) ? SEEK_SET : SEEK_CUR);
	gzfread(unpacked, 1, ROOM, file), gztell(file), gzoffset(file), gzeof(file), gzerror(file, &error);
	gzclearerr(file), gzrewind(file), gzread(file, unpacked, 16);
	gzclose(file);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	scratch = memfd_create("scratch", 0);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size > MAX_SIZE)
		return 0;
	first_choice = data, choices = data + size;
	const unsigned more = choose(4);

	unpack(data, size, MAX_WBITS + 32);
	unpack(data, size, -MAX_WBITS);
	unpack_at_once(data, size);
	sum(data, size);
	if (more == 1 || more == 2)
		pack(data, size);
	else if (more == 3)
		use_as_file(data, size);
	return 0;
}
