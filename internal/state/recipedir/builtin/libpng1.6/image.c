/*
 * Reads an image by rows, in pieces and through the simplified interface, and
 * writes it back with its metadata. The checksum of the last chunk, which is not
 * checked, chooses the transformations.
 */
#include <png.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIZE = 1 << 16, MAX_SIDE = 128, MAX_PIXEL = 8, ROOM = 1 << 18 };

static png_byte pixels[MAX_SIDE][MAX_SIDE * MAX_PIXEL], written[ROOM];
static png_bytep rows[MAX_SIDE];
static uint32_t options;

struct stream {
	png_bytep at;
	size_t left;
};

static void on_error(png_structp png, png_const_charp message)
{
	(void)message;
	png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message)
{
	(void)png, (void)message;
}

static png_bytep advance(png_structp png, size_t size)
{
	struct stream *stream = png_get_io_ptr(png);

	if (size > stream->left)
		png_error(png, "the end");
	stream->left -= size;
	return (stream->at += size) - size;
}

static void on_read(png_structp png, png_bytep data, size_t size)
{
	memcpy(data, advance(png, size), size);
}

static void on_write(png_structp png, png_bytep data, size_t size)
{
	memcpy(advance(png, size), data, size);
}

static void on_flush(png_structp png)
{
	(void)png;
}

static png_structp new_reader(void)
{
	png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);

	png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
#ifdef PNG_IGNORE_ADLER32
	png_set_option(png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);
#endif
	png_set_user_limits(png, MAX_SIDE, MAX_SIDE);
	png_set_chunk_malloc_max(png, ROOM);
	png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, NULL, 0);
	png_set_benign_errors(png, 1);
	return png;
}

static void query(png_structp png, png_infop info)
{
	png_uint_32 x, y;
	png_int_32 left, top;
	png_fixed_point f[9];
	png_charp text, *texts;
	png_bytep bytes;
	double d[9];
	int kind, count;

	png_get_cHRM(png, info, d, d + 1, d + 2, d + 3, d + 4, d + 5, d + 6, d + 7);
	png_get_cHRM_XYZ_fixed(png, info, f, f + 1, f + 2, f + 3, f + 4, f + 5, f + 6, f + 7, f + 8);
	png_get_gAMA(png, info, d), png_get_sRGB(png, info, &kind), png_get_iCCP(png, info, &text, &kind, &bytes, &x);
	png_get_pHYs_dpi(png, info, &x, &y, &kind), png_get_pixel_aspect_ratio(png, info), png_get_pixels_per_inch(png, info);
	png_get_oFFs(png, info, &left, &top, &kind), png_get_x_offset_inches(png, info), png_get_y_offset_pixels(png, info);
	png_get_sCAL(png, info, &kind, d, d + 1), png_get_pCAL(png, info, &text, &left, &top, &kind, &count, &text, &texts);
	png_get_eXIf_1(png, info, &x, &bytes), png_get_text(png, info, NULL, &count), png_get_palette_max(png, info);
	png_get_bKGD(png, info, &(png_color_16p){0}), png_get_sBIT(png, info, &(png_color_8p){0}), png_get_sPLT(png, info, &(png_sPLT_tp){0});
	png_get_tRNS(png, info, &bytes, &count, &(png_color_16p){0}), png_get_unknown_chunks(png, info, &(png_unknown_chunkp){0});
	png_timep time;
	if (png_get_tIME(png, info, &time))
		png_convert_to_rfc1123_buffer((char[29]){0}, time);
}

static void transform(png_structp png, png_infop info, uint32_t chosen)
{
	static void (*const simple[])(png_structp) = {
		png_set_expand, png_set_expand_16, png_set_scale_16, png_set_strip_16, png_set_strip_alpha, png_set_gray_to_rgb,
		png_set_packing, png_set_packswap, png_set_bgr, png_set_swap, png_set_swap_alpha, png_set_invert_alpha, png_set_invert_mono,
	};
	png_color_16 background = {0, 200, 100, 50, 128};
	png_color_8p bits;
	png_colorp palette;
	png_uint_16p histogram = NULL;
	int colours;

	for (size_t i = 0; i < sizeof simple / sizeof *simple; i++)
		if (chosen >> i & 1)
			simple[i](png);
	if (chosen & 1 << 13)
		png_set_add_alpha(png, 0xff, chosen >> 14 & 1);
	if (chosen & 1 << 15)
		png_set_rgb_to_gray_fixed(png, PNG_ERROR_ACTION_NONE, -1, -1);
	if (chosen & 1 << 16 && png_get_sBIT(png, info, &bits))
		png_set_shift(png, bits);
	png_get_hIST(png, info, &histogram);
	/* These build tables, which is slow, so each has one value in sixteen. */
	switch (chosen >> 20 & 15) {
	case 1:
		png_set_gamma(png, 1.8, 0.45);
		break;
	case 2:
		png_set_background(png, &background, 1 + (int)(chosen >> 17) % 3, 0, 1.0);
		break;
	case 3:
		png_set_alpha_mode(png, chosen >> 17 & 3, PNG_DEFAULT_sRGB);
		break;
	case 4:
		if (png_get_PLTE(png, info, &palette, &colours))
			png_set_quantize(png, palette, colours, 2 + (chosen >> 17 & 7), histogram, chosen >> 14 & 1);
	}
}

static void write_back(png_infop info)
{
	png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
	struct stream out = {written, ROOM};

	if (!setjmp(png_jmpbuf(png))) {
		png_set_write_fn(png, &out, on_write, on_flush);
		png_set_benign_errors(png, 1);
		png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, NULL, 0);
		png_set_filter(png, 0, (int)(options >> 24) & PNG_ALL_FILTERS);
		png_set_compression_level(png, options >> 24 & 3), png_set_compression_mem_level(png, 1), png_set_text_compression_mem_level(png, 1);
		png_set_flush(png, options >> 20 & 7);
		png_set_rows(png, info, rows);
		png_write_png(png, info, options & 1 << 26 ? (int)options & 0x17e4 & ~PNG_TRANSFORM_STRIP_FILLER_AFTER : 0, NULL);
		png_set_rows(png, info, NULL);
	}
	png_destroy_write_struct(&png, NULL);
}

static void read_by_rows(const uint8_t *data, size_t size, uint32_t chosen)
{
	png_structp png = new_reader();
	png_infop info = png_create_info_struct(png);
	struct stream in = {(png_bytep)data, size};

	if (!setjmp(png_jmpbuf(png))) {
		png_set_read_fn(png, &in, on_read);
		png_read_info(png, info);
		transform(png, info, chosen);
		png_set_interlace_handling(png);
		png_read_update_info(png, info);
		png_read_image(png, rows);
		png_read_end(png, info);
		query(png, info);
		if (!chosen)
			write_back(info);
	}
	png_destroy_read_struct(&png, &info, NULL);
}

static void on_header(png_structp png, png_infop info)
{
	(void)info;
	png_set_interlace_handling(png);
	png_start_read_image(png);
}

static void on_row(png_structp png, png_bytep row, png_uint_32 number, int pass)
{
	(void)pass;
	png_progressive_combine_row(png, pixels[number % MAX_SIDE], row);
}

static void read_in_pieces(const uint8_t *data, size_t size)
{
	png_structp png = new_reader();
	png_infop info = png_create_info_struct(png);
	const size_t step = 1 + size / 32 + options % 61;

	if (!setjmp(png_jmpbuf(png))) {
		png_set_progressive_read_fn(png, NULL, on_header, on_row, NULL);
		for (size_t done = 0; done < size; done += step)
			png_process_data(png, info, (png_bytep)data + done, size - done < step ? size - done : step);
	}
	png_destroy_read_struct(&png, &info, NULL);
}

/* This interface checks every checksum, so it gets what libpng itself wrote. */
static void read_simply(void)
{
	static png_uint_16 colours[4 * 256];
	png_image image = {.version = PNG_IMAGE_VERSION};
	png_alloc_size_t room = ROOM;

	if (!png_image_begin_read_from_memory(&image, written, ROOM))
		return;
	image.format = options >> 8 & 0x3f;
	if (png_image_finish_read(&image, options & 1 ? &(png_color){9, 99, 199} : NULL, pixels, 0, colours))
		image.flags = PNG_IMAGE_FLAG_FAST, png_image_write_to_memory(&image, written, &room, options >> 1 & 1, pixels, 0, colours);
	png_image_free(&image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < sizeof options || size > MAX_SIZE)
		return 0;
	memcpy(&options, data + size - sizeof options, sizeof options);
	for (int i = 0; i < MAX_SIDE; i++)
		rows[i] = pixels[i];
	written[0] = 0;
	read_by_rows(data, size, 0);
	if (written[0] && options >> 29 == 0)
		read_simply();
	if (options >> 28 & 1)
		read_in_pieces(data, size);
	else
		read_by_rows(data, size, options | 1u << 31);
	return 0;
}
