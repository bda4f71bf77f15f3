/* Writes decoded pixels as a new image, in a format that suits the codec. */
#include <stdint.h>

#include <tiffio.h>

#include "tags.h"

enum { SIDE = 16 };

static const struct format {
	uint16_t codec, photometric, bits, samples, predictor;
} formats[] = {
	{ COMPRESSION_NONE, PHOTOMETRIC_RGB, 16, 3, 0 },
	{ COMPRESSION_LZW, PHOTOMETRIC_RGB, 8, 3, PREDICTOR_HORIZONTAL },
	{ COMPRESSION_LZW, PHOTOMETRIC_MINISBLACK, 32, 1, PREDICTOR_FLOATINGPOINT },
	{ COMPRESSION_PACKBITS, PHOTOMETRIC_SEPARATED, 8, 4, 0 },
	{ COMPRESSION_ADOBE_DEFLATE, PHOTOMETRIC_MINISBLACK, 16, 1, PREDICTOR_HORIZONTAL },
	{ COMPRESSION_CCITTRLE, PHOTOMETRIC_MINISWHITE, 1, 1, 0 },
	{ COMPRESSION_CCITTFAX3, PHOTOMETRIC_MINISWHITE, 1, 1, 0 },
	{ COMPRESSION_CCITTFAX4, PHOTOMETRIC_MINISWHITE, 1, 1, 0 },
	{ COMPRESSION_JPEG, PHOTOMETRIC_YCBCR, 8, 3, 0 },
	{ COMPRESSION_PIXARLOG, PHOTOMETRIC_RGB, 8, 3, 0 },
	{ COMPRESSION_SGILOG, PHOTOMETRIC_LOGL, 16, 1, 0 },
	{ COMPRESSION_SGILOG24, PHOTOMETRIC_LOGLUV, 16, 3, 0 },
	{ COMPRESSION_ZSTD, PHOTOMETRIC_MINISBLACK, 32, 1, PREDICTOR_HORIZONTAL },
};

/* At their default levels, these codecs spend a run's time on setting up. */
static void set_codec(TIFF *out, uint16_t codec)
{
	TIFFSetField(out, TIFFTAG_COMPRESSION, codec);
	if (codec == COMPRESSION_LZMA)
		TIFFSetField(out, TIFFTAG_LZMAPRESET, 0);
	if (codec == COMPRESSION_ZSTD)
		TIFFSetField(out, TIFFTAG_ZSTD_LEVEL, 1);
}

static void encode(TIFF *out, const uint8_t *pixels, size_t size, size_t choice)
{
	const struct format *format = &formats[choice % COUNT(formats)];
	uint32_t row[SIDE * 2];

	TIFFSetField(out, TIFFTAG_IMAGEWIDTH, SIDE);
	TIFFSetField(out, TIFFTAG_IMAGELENGTH, SIDE);
	TIFFSetField(out, TIFFTAG_BITSPERSAMPLE, format->bits);
	TIFFSetField(out, TIFFTAG_SAMPLESPERPIXEL, format->samples);
	TIFFSetField(out, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
	TIFFSetField(out, TIFFTAG_PHOTOMETRIC, format->photometric);
	set_codec(out, format->codec);
	if (format->predictor)
		TIFFSetField(out, TIFFTAG_PREDICTOR, format->predictor);
	if (format->predictor == PREDICTOR_FLOATINGPOINT)
		TIFFSetField(out, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
	if (format->codec == COMPRESSION_JPEG)
		TIFFSetField(out, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
	if (format->codec == COMPRESSION_SGILOG || format->codec == COMPRESSION_SGILOG24) {
		TIFFSetField(out, TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_16BIT);
		TIFFSetField(out, TIFFTAG_SGILOGENCODE, SGILOGENCODE_NODITHER);
	}
	TIFFSetField(out, TIFFTAG_ROWSPERSTRIP, TIFFDefaultStripSize(out, SIDE));

	for (uint32_t y = 0; y < SIDE; y++) {
		for (size_t i = 0; i < sizeof row; i++)
			((uint8_t *)row)[i] = pixels[(y * sizeof row + i) % size];
		if (TIFFWriteScanline(out, row, y, 0) < 0)
			break;
	}
	TIFFWriteDirectory(out);
}
