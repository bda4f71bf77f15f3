/* Reads the input as a TIFF file in every way, writes its images and metadata
 * to a second file, and then reads and edits that one. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tiffio.h>

#include "encode.h"
#include "memory_file.h"

/* A larger image has only its tags read. A chunk is a strip or a tile. */
enum { MAX_PIXELS = 1 << 14, MAX_CHUNK_SIZE = 1 << 16, MAX_SAMPLES = 8 };
enum { MAX_DIRECTORIES = 4, MAX_CHUNKS = 8, MAX_ROWS = 32, MAX_OUTPUT = 1 << 20 };

static FILE *sink;

static ssize_t discard(void *cookie, const char *data, size_t size)
{
	(void)cookie, (void)data;
	return size;
}

static int fits(uint64_t width, uint64_t height)
{
	return width > 0 && height > 0 && width * height <= MAX_PIXELS;
}

static tmsize_t chunk_size(TIFF *tiff)
{
	return TIFFIsTiled(tiff) ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
}

static int is_small(TIFF *tiff)
{
	if (TIFFIsTiled(tiff) && !fits(get_long(tiff, TIFFTAG_TILEWIDTH), get_long(tiff, TIFFTAG_TILELENGTH)))
		return 0;
	return fits(get_long(tiff, TIFFTAG_IMAGEWIDTH), get_long(tiff, TIFFTAG_IMAGELENGTH)) &&
	       get_short(tiff, TIFFTAG_SAMPLESPERPIXEL) <= MAX_SAMPLES &&
	       chunk_size(tiff) > 0 && chunk_size(tiff) <= MAX_CHUNK_SIZE;
}

static void print_tags(TIFF *in)
{
	long flags = TIFFPRINT_JPEGQTABLES | TIFFPRINT_JPEGACTABLES | TIFFPRINT_JPEGDCTABLES;

	/* These lists grow with the image and its depth, not with the file. */
	if (get_short(in, TIFFTAG_BITSPERSAMPLE) <= 4)
		flags |= TIFFPRINT_CURVES | TIFFPRINT_COLORMAP;
	if ((TIFFIsTiled(in) ? TIFFNumberOfTiles(in) : TIFFNumberOfStrips(in)) <= MAX_CHUNKS)
		flags |= TIFFPRINT_STRIPS;
	TIFFPrintDirectory(in, sink, flags);
}

/* Decodes the first chunks and, given out, encodes them again. */
static void read_chunks(TIFF *in, TIFF *out)
{
	int tiled = TIFFIsTiled(in);
	uint32_t count = tiled ? TIFFNumberOfTiles(in) : TIFFNumberOfStrips(in);
	tmsize_t size = chunk_size(in), got;
	uint8_t *raw = calloc(size, 1), *chunk = calloc(size, 1);

	for (uint32_t i = 0; raw && chunk && i < count && i < MAX_CHUNKS; i++) {
		got = (tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(in, i, chunk, size);
		if (got > 0 && out && (tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(out, i, chunk, got) < 0)
			out = NULL;
		got = (tiled ? TIFFReadRawTile : TIFFReadRawStrip)(in, i, raw, size);
		if (got > 0 && i == 0 && count > 1)
			TIFFReadFromUserBuffer(in, i, raw, got, chunk, size);
	}
	free(raw);
	free(chunk);
}

static void read_rows(TIFF *in)
{
	uint32_t height = get_long(in, TIFFTAG_IMAGELENGTH);
	tmsize_t size = TIFFScanlineSize(in);
	uint8_t *row = size > 0 && size <= MAX_CHUNK_SIZE ? malloc(size) : NULL;

	for (uint32_t y = 0; row && y < height && y < MAX_ROWS; y++)
		if (TIFFReadScanline(in, row, y, 0) < 0)
			break;
	free(row);
}

static void read_colours(TIFF *in, TIFF *out, size_t choice)
{
	uint32_t width = get_long(in, TIFFTAG_IMAGEWIDTH), height = get_long(in, TIFFTAG_IMAGELENGTH);
	uint32_t pixels = width * height, room = pixels, *raster;
	char why[1024];

	if (!TIFFRGBAImageOK(in, why))
		return;
	if (TIFFIsTiled(in))
		room += get_long(in, TIFFTAG_TILEWIDTH) * get_long(in, TIFFTAG_TILELENGTH);
	raster = calloc(room, sizeof *raster);
	if (!raster)
		return;
	if (TIFFReadRGBAImageOriented(in, width, height, raster, ORIENTATION_TOPLEFT + choice % 4, 1) && out)
		encode(out, (uint8_t *)raster, pixels * sizeof *raster, choice);
	if (TIFFIsTiled(in))
		TIFFReadRGBATile(in, 0, 0, raster);
	else if (get_long(in, TIFFTAG_ROWSPERSTRIP) <= height)
		TIFFReadRGBAStrip(in, 0, raster);
	free(raster);
}

static void copy_image(TIFF *in, TIFF *out, size_t choice)
{
	uint16_t codec = get_short(in, TIFFTAG_COMPRESSION);
	int small = is_small(in);

	if (codec == COMPRESSION_OJPEG || codec == COMPRESSION_NEXT || codec == COMPRESSION_THUNDERSCAN ||
	    !TIFFIsCODECConfigured(codec))
		codec = COMPRESSION_NONE; /* These have no encoder. */
	print_tags(in);
	/* Rows go first: after TIFFReadFromUserBuffer, they would be read from that buffer. */
	if (small && !TIFFIsTiled(in))
		read_rows(in);
	set_codec(out, codec);
	if (small) {
		copy_layout(in, out);
		read_chunks(in, out);
	}
	copy_metadata(in, out);
	if (!TIFFWriteDirectory(out)) {
		TIFFFreeDirectory(out);
		TIFFCreateDirectory(out);
	}
	if (small)
		read_colours(in, out, choice);
}

/* Follows the first image's links to its EXIF, GPS and reduced images. */
static void copy_linked(TIFF *in, TIFF *out)
{
	uint64_t exif = 0, gps = 0, reduced = 0, written, *offsets;
	uint16_t count;

	if (!TIFFSetDirectory(in, 0))
		return;
	TIFFGetField(in, TIFFTAG_EXIFIFD, &exif);
	TIFFGetField(in, TIFFTAG_GPSIFD, &gps);
	if (TIFFGetField(in, TIFFTAG_SUBIFD, &count, &offsets) && count > 0)
		reduced = offsets[0];

	if (reduced && TIFFSetSubDirectory(in, reduced)) {
		print_tags(in);
		if (is_small(in))
			read_chunks(in, NULL);
	}
	for (int is_gps = 0; is_gps <= 1; is_gps++) {
		uint64_t offset = is_gps ? gps : exif;

		if (!offset || !(is_gps ? TIFFReadGPSDirectory : TIFFReadEXIFDirectory)(in, offset))
			continue;
		TIFFPrintDirectory(in, sink, 0);
		TIFFFreeDirectory(out);
		(is_gps ? TIFFCreateGPSDirectory : TIFFCreateEXIFDirectory)(out);
		copy_metadata(in, out);
		TIFFWriteCustomDirectory(out, &written);
	}
}

/* Decodes the second image, whose codec the input need not have used. */
static void read_back(struct file *file)
{
	TIFF *tiff = file_open(file, "r");

	if (!tiff)
		return;
	if (TIFFReadDirectory(tiff) && is_small(tiff))
		read_chunks(tiff, NULL);
	TIFFClose(tiff);
}

/* Changes a written file in place, as tiffset does. */
static void edit(struct file *file)
{
	TIFF *tiff = file_open(file, "r+");

	if (!tiff)
		return;
	TIFFUnsetField(tiff, TIFFTAG_SOFTWARE);
	TIFFSetField(tiff, TIFFTAG_ARTIST, "edited");
	TIFFRewriteDirectory(tiff);
	TIFFUnlinkDirectory(tiff, 1);
	TIFFClose(tiff);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* Mapped or read, with strips chopped or not, and offsets loaded early or late. */
	static const char *const read_modes[] = { "r", "rm", "rc", "rmO", "rD" };
	static const char *const write_modes[] = { "wl", "wb", "w8" };
	static uint8_t written[MAX_OUTPUT];
	struct file input = { .data = (uint8_t *)data, .size = size };
	struct file output = { .data = written, .capacity = sizeof written };
	TIFF *in, *out;
	int directories = 0;

	if (!sink) {
		sink = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = discard });
		TIFFSetErrorHandler(NULL);
		TIFFSetWarningHandler(NULL);
	}
	/* The size chooses the options, so that every byte stays the file's own. */
	in = file_open(&input, read_modes[size % COUNT(read_modes)]);
	if (!in)
		return 0;
	out = file_open(&output, write_modes[size % COUNT(write_modes)]);
	if (!out || !sink)
		abort();

	TIFFGetVersion();
	TIFFNumberOfDirectories(in);
	do
		copy_image(in, out, size + directories);
	while (++directories < MAX_DIRECTORIES && TIFFReadDirectory(in));
	copy_linked(in, out);
	TIFFClose(in);
	TIFFClose(out);
	read_back(&output);
	edit(&output);
	return 0;
}
