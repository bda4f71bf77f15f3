/* Unpacks the input in every format of liblzma's, and packs it again. */
#include <lzma.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define HAS_5_4 (LZMA_VERSION >= 50040002)

enum { MAX_SIZE = 1 << 14, ROOM = 1 << 16, MEMORY = 16 << 20, MAX_ROUNDS = 128, HEADER = LZMA_STREAM_HEADER_SIZE };

static uint8_t mended[MAX_SIZE], packed[ROOM], unpacked[ROOM];

/* The choices come from the input's end, so that any packed file is a seed. */
static const uint8_t *choices, *first_choice;

static unsigned choose(unsigned count)
{
	return choices > first_choice ? *--choices % count : 0;
}

/* Runs a coder that was set up with this result, and returns how much it wrote. */
static size_t code(lzma_stream *s, lzma_ret status, const uint8_t *data, size_t size, uint8_t *out, lzma_action midway)
{
	uint64_t progress_in, progress_out;

	s->next_in = data, s->next_out = out, s->avail_out = ROOM;
	for (int round = 0; round < MAX_ROUNDS && (status == LZMA_OK || (status >= LZMA_NO_CHECK && status <= LZMA_GET_CHECK)); round++) {
		s->avail_in = round ? (size_t)(data + size - s->next_in) : size / 2;
		status = lzma_code(s, round ? LZMA_FINISH : midway);
		if (status == LZMA_STREAM_END && !round && midway != LZMA_RUN)
			status = LZMA_OK;
		if (status == LZMA_GET_CHECK)
			lzma_check_size(lzma_get_check(s));
	}
	if (s->internal)
		lzma_memusage(s), lzma_memlimit_set(s, lzma_memlimit_get(s)), lzma_get_progress(s, &progress_in, &progress_out);
	lzma_end(s);
	return (size_t)(s->next_out - out);
}

static void put_crc(uint8_t *at, const uint8_t *of, size_t size)
{
	const uint32_t crc = lzma_crc32(of, size, 0);

	for (int i = 0; i < 4; i++)
		at[i] = (uint8_t)(crc >> 8 * i);
}

/* Corrects the checksums of an .xz file's headers, which no flag turns off. */
static void mend(uint8_t *file, size_t size)
{
	if (size < 3 * HEADER || memcmp(file, "\xfd" "7zXZ", 6))
		return;
	const size_t block = 4 * (size_t)file[HEADER], index = 4 * (size_t)file[size - 8];

	put_crc(file + 8, file + 6, 2);
	if (block && HEADER + block + 4 <= size)
		put_crc(file + HEADER + block, file + HEADER, block);
	if (2 * HEADER + index + 4 <= size)
		put_crc(file + size - HEADER - 4, file + size - HEADER - 4 - index, index);
	put_crc(file + size - HEADER, file + size - 8, 6);
}

static void walk(lzma_index *index)
{
	lzma_index *copy = lzma_index_dup(index, NULL);
	lzma_index_iter place;
	size_t size = 0;

	if (copy && lzma_index_cat(index, copy, NULL) != LZMA_OK)
		lzma_index_end(copy, NULL);
	lzma_index_iter_init(&place, index);
	lzma_index_iter_locate(&place, lzma_index_uncompressed_size(index) / 2);
	for (int i = 0; i < MAX_ROUNDS && !lzma_index_iter_next(&place, choose(4)); i++)
		continue;
	lzma_index_file_size(index), lzma_index_checks(index), lzma_index_memused(index), lzma_index_stream_size(index);
	lzma_index_buffer_encode(index, packed, &size, ROOM);
	lzma_index_end(index, NULL);
}

static void unpack(const uint8_t *data, size_t size)
{
	const uint32_t flags = LZMA_CONCATENATED | LZMA_TELL_UNSUPPORTED_CHECK | LZMA_TELL_ANY_CHECK | (choose(4) == 1 ? 0 : LZMA_IGNORE_CHECK);
	lzma_stream s = LZMA_STREAM_INIT;

	code(&s, lzma_auto_decoder(&s, MEMORY, flags), data, size, unpacked, LZMA_RUN);
#if HAS_5_4
	lzma_index *index = NULL;
	lzma_ret status = lzma_file_info_decoder(&s, &index, MEMORY, size);

	s.seek_pos = 0;
	for (int i = 0; i < MAX_ROUNDS && (status == LZMA_SEEK_NEEDED || (status == LZMA_OK && !i)); i++) {
		s.next_in = data + s.seek_pos, s.avail_in = size - s.seek_pos;
		status = lzma_code(&s, LZMA_RUN);
	}
	lzma_end(&s);
	if (status == LZMA_STREAM_END)
		walk(index);
#endif
}

static void choose_filters(lzma_filter *chain, lzma_options_lzma *lzma, lzma_options_delta *delta)
{
	static const lzma_match_finder finders[] = {LZMA_MF_HC3, LZMA_MF_HC4, LZMA_MF_BT2, LZMA_MF_BT3, LZMA_MF_BT4};
	const lzma_vli first = LZMA_FILTER_DELTA + choose(16);

	lzma_lzma_preset(lzma, choose(10) | (choose(4) == 1 ? LZMA_PRESET_EXTREME : 0));
	lzma->dict_size = LZMA_DICT_SIZE_MIN;
	lzma->mf = finders[choose(5)], lzma->lc = choose(4), lzma->lp = choose(2), lzma->pb = choose(5);
	*delta = (lzma_options_delta){.type = LZMA_DELTA_TYPE_BYTE, .dist = 1 + choose(256)};
	if (lzma_filter_encoder_is_supported(first))
		*chain++ = (lzma_filter){first, first == LZMA_FILTER_DELTA ? delta : NULL};
	chain[0] = (lzma_filter){choose(4) == 1 ? LZMA_FILTER_LZMA1 : LZMA_FILTER_LZMA2, lzma};
	chain[1].id = LZMA_VLI_UNKNOWN;
}

static void pack(const uint8_t *data, size_t size)
{
	const lzma_check check = (lzma_check[]){LZMA_CHECK_NONE, LZMA_CHECK_CRC32, LZMA_CHECK_CRC64, LZMA_CHECK_SHA256}[choose(4)];
	lzma_filter chain[LZMA_FILTERS_MAX + 1];
	lzma_options_lzma lzma;
	lzma_options_delta delta;
	lzma_stream s = LZMA_STREAM_INIT;
	size_t length = 0, read = 0, written = 0;
	uint64_t memory = MEMORY;

	choose_filters(chain, &lzma, &delta);
	lzma_raw_encoder_memusage(chain), lzma_raw_decoder_memusage(chain);
	switch (choose(8)) {
	case 0:
		unpack(packed, code(&s, lzma_stream_encoder(&s, chain, check), data, size, packed, choose(LZMA_FULL_FLUSH + 1)));
		break;
	case 1:
		unpack(packed, code(&s, lzma_alone_encoder(&s, &lzma), data, size, packed, LZMA_RUN));
		break;
	case 2:
		if (lzma_stream_buffer_bound(size) <= ROOM && lzma_stream_buffer_encode(chain, check, NULL, data, size, packed, &length, ROOM) == LZMA_OK &&
		    lzma_stream_buffer_decode(&memory, 0, NULL, packed, &read, length, unpacked, &written, ROOM) == LZMA_OK)
			unpack(packed, length);
		break;
	case 3:
		if (lzma_raw_buffer_encode(chain, NULL, data, size, packed, &length, ROOM) == LZMA_OK)
			lzma_raw_buffer_decode(chain, NULL, packed, &read, length, unpacked, &written, ROOM);
		break;
#if HAS_5_4
	case 4:
		length = code(&s, lzma_microlzma_encoder(&s, &lzma), data, size, packed, LZMA_FINISH);
		code(&s, lzma_microlzma_decoder(&s, length, size / 2, choose(2), lzma.dict_size), packed, length, unpacked, LZMA_RUN);
		break;
#endif
	default:
		code(&s, lzma_raw_decoder(&s, chain), data, size, unpacked, LZMA_RUN);
	}
}

#if HAS_5_4
static void spell_filters(const uint8_t *data, size_t size)
{
	lzma_filter chain[LZMA_FILTERS_MAX + 1], copy[LZMA_FILTERS_MAX + 1];
	char *text = strndup((const char *)data, size), *spelt = NULL;
	int at;

	if (!lzma_str_to_filters(text, &at, chain, LZMA_STR_ALL_FILTERS, NULL)) {
		if (lzma_filters_copy(chain, copy, NULL) == LZMA_OK)
			lzma_filters_free(copy, NULL);
		if (lzma_str_from_filters(&spelt, chain, 0x10 * choose(16), NULL) == LZMA_OK)
			free(spelt);
		if (lzma_str_list_filters(&spelt, chain[0].id, 0x10 * choose(8), NULL) == LZMA_OK)
			free(spelt);
		lzma_filters_free(chain, NULL);
	}
	free(text);
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size > MAX_SIZE)
		return 0;
	first_choice = data, choices = data + size;
	memcpy(mended, data, size);
	mend(mended, size);
	unpack(mended, size);
#if HAS_5_4
	spell_filters(data, size);
#endif
	if (choose(3) == 1)
		pack(data, size);
	lzma_crc64(data, size, 0), lzma_version_string();
	return 0;
}
