/*
 * Reads a sound with its metadata, writes both in a format that the input's last
 * bytes choose, and reads that back, damaged as the input says. So every format's
 * reader runs, though few have a seed.
 */
#include <sndfile.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SIZE = 1 << 15, ROOM = 1 << 17, SAMPLES = 1024, MAX_CHANNELS = 8, MAX_CHUNKS = 16 };

struct file {
	uint8_t bytes[ROOM];
	sf_count_t size, at;
};

static struct file given, made;
static short samples[SAMPLES];
static const uint8_t *choices, *first_choice;

static int choose(int count)
{
	return choices > first_choice ? *--choices % count : 0;
}

static sf_count_t on_size(void *file)
{
	return ((struct file *)file)->size;
}

static sf_count_t on_tell(void *file)
{
	return ((struct file *)file)->at;
}

static sf_count_t on_seek(sf_count_t offset, int whence, void *user)
{
	struct file *file = user;
	const sf_count_t from = whence == SEEK_CUR ? file->at : whence == SEEK_END ? file->size : 0;

	if (offset < -from || offset > ROOM - from)
		return file->at = file->size, -1;
	return file->at = from + offset;
}

static sf_count_t on_read(void *data, sf_count_t size, void *user)
{
	struct file *file = user;

	size = size < file->size - file->at ? size : file->size - file->at;
	if (size <= 0)
		return 0;
	memcpy(data, file->bytes + file->at, (size_t)size);
	return file->at += size, size;
}

static sf_count_t on_write(const void *data, sf_count_t size, void *user)
{
	struct file *file = user;

	if (size < 0 || size > ROOM - file->at)
		return 0;
	memcpy(file->bytes + file->at, data, (size_t)size);
	file->at += size;
	file->size = file->at > file->size ? file->at : file->size;
	return size;
}

static SF_VIRTUAL_IO io = {on_size, on_seek, on_read, on_write, on_tell};

/* Reads the metadata, and gives it to another file if there is one. */
static void describe(SNDFILE *in, SNDFILE *out, int channels)
{
	static union {
		SF_BROADCAST_INFO broadcast;
		SF_CART_INFO cart;
		SF_INSTRUMENT instrument;
		SF_CUES cues;
		SF_LOOP_INFO loop;
		int map[MAX_CHANNELS];
		char text[2048];
	} room;
	const struct {
		int get, set, size;
	} kinds[] = {
		{SFC_GET_BROADCAST_INFO, SFC_SET_BROADCAST_INFO, sizeof room.broadcast},
		{SFC_GET_CART_INFO, SFC_SET_CART_INFO, sizeof room.cart},
		{SFC_GET_INSTRUMENT, SFC_SET_INSTRUMENT, sizeof room.instrument},
		{SFC_GET_CUE, SFC_SET_CUE, sizeof room.cues},
		{SFC_GET_CHANNEL_MAP_INFO, SFC_SET_CHANNEL_MAP_INFO, channels * (int)sizeof(int)},
		{SFC_GET_LOOP_INFO, 0, sizeof room.loop},
		{SFC_GET_MAX_ALL_CHANNELS, 0, channels * (int)sizeof(double)},
		{SFC_GET_LOG_INFO, 0, sizeof room.text},
	};

	for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
		if (sf_command(in, kinds[i].get, &room, kinds[i].size) == SF_TRUE && out && kinds[i].set)
			sf_command(out, kinds[i].set, &room, kinds[i].size);
	for (int kind = SF_STR_FIRST; kind <= SF_STR_LAST; kind++)
		if (sf_get_string(in, kind) && out)
			sf_set_string(out, kind, sf_get_string(in, kind));
	SF_CHUNK_ITERATOR *chunk = sf_get_chunk_iterator(in, NULL);
	for (int i = 0; chunk && i < MAX_CHUNKS; i++, chunk = sf_next_chunk_iterator(chunk)) {
		SF_CHUNK_INFO content = {.data = room.text};

		/* The library divides by the size. */
		if (!sf_get_chunk_size(chunk, &content) && content.datalen && content.datalen <= sizeof room.text)
			sf_get_chunk_data(chunk, &content);
	}
	sf_current_byterate(in), sf_strerror(in);
}

/* Moves samples of each type in turn. */
static void transfer(SNDFILE *sound, int channels, int writing)
{
	static int ints[SAMPLES];
	static float floats[SAMPLES];
	static double doubles[SAMPLES];
	const int frames = SAMPLES / MAX_CHANNELS, count = frames * channels;

	sf_command(sound, SFC_SET_CLIPPING, NULL, choose(2)), sf_command(sound, SFC_SET_NORM_FLOAT, NULL, choose(2));
	if (writing) {
		for (int i = 0; i < count; i++)
			ints[i] = samples[i] * 65536, floats[i] = samples[i] / 30000.0f, doubles[i] = floats[i];
		sf_write_short(sound, samples, count), sf_writef_int(sound, ints, frames);
		sf_writef_float(sound, floats, frames), sf_write_double(sound, doubles, count);
		return;
	}
	sf_read_short(sound, samples, count), sf_readf_int(sound, ints, frames), sf_seek(sound, choose(256), SEEK_SET);
	sf_readf_float(sound, floats, frames), sf_read_double(sound, doubles, count), sf_seek(sound, -choose(64), SEEK_END);
}

static SNDFILE *open_to_read(struct file *file, SF_INFO *info)
{
	file->at = 0;
	SNDFILE *sound = sf_open_virtual(&io, SFM_READ, info, file);

	if (sound && info->channels > MAX_CHANNELS)
		return sf_close(sound), NULL;
	if (sound)
		describe(sound, NULL, info->channels), transfer(sound, info->channels, 0);
	return sound;
}

static int choose_format(int count_command, int command)
{
	SF_FORMAT_INFO format = {0};
	int count;

	sf_command(NULL, count_command, &count, sizeof count);
	format.format = choose(count);
	sf_command(NULL, command, &format, sizeof format);
	return format.format;
}

static void convert(SNDFILE *in, int channels)
{
	SF_INFO info = {.samplerate = 8000, .channels = choose(2) ? 1 : channels};

	info.format = choose_format(SFC_GET_FORMAT_MAJOR_COUNT, SFC_GET_FORMAT_MAJOR);
	/* This one puts a file of its own in the working directory. */
	if (info.format == SF_FORMAT_SD2)
		return;
	info.format |= choose_format(SFC_GET_FORMAT_SUBTYPE_COUNT, SFC_GET_FORMAT_SUBTYPE) | choose(3) << 28;
	made.size = made.at = 0;
	SNDFILE *out = sf_format_check(&info) ? sf_open_virtual(&io, SFM_WRITE, &info, &made) : NULL;
	if (!out)
		return;
	sf_command(out, SFC_SET_ADD_PEAK_CHUNK, NULL, choose(2));
	describe(in, out, info.channels);
	transfer(out, info.channels, 1);
	sf_command(out, SFC_UPDATE_HEADER_NOW, NULL, 0);
	sf_close(out);

	for (int damage = choose(4); damage > 0; damage--) {
		const int at = choose(256);

		made.bytes[at] = (uint8_t)choose(256);
	}
	if ((info.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_RAW)
		info.format = 0;
	sf_close(open_to_read(&made, &info));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SF_INFO info = {0};

	if (size > MAX_SIZE)
		return 0;
	first_choice = data, choices = data + size;
	memcpy(given.bytes, data, size), given.size = (sf_count_t)size;
	memset(samples, 0, sizeof samples);
	SNDFILE *in = open_to_read(&given, &info);
	if (in)
		convert(in, info.channels), sf_close(in);
	return 0;
}
