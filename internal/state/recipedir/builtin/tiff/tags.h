/* Reads tags, and copies them from one file to another. */
#include <stdint.h>

#include <tiffio.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static uint32_t get_long(TIFF *tiff, uint32_t tag)
{
	uint32_t value = 0;

	TIFFGetFieldDefaulted(tiff, tag, &value);
	return value;
}

static uint16_t get_short(TIFF *tiff, uint32_t tag)
{
	uint16_t value = 0;

	TIFFGetFieldDefaulted(tiff, tag, &value);
	return value;
}

/* Copies a tag that both files define alike. The arguments of TIFFSetField
 * follow from the definition; those of other shapes are left out. */
static void copy_tag(TIFF *in, TIFF *out, uint32_t tag)
{
	const TIFFField *field = TIFFFindField(in, tag, TIFF_ANY);
	union { uint16_t u16; uint32_t u32; uint64_t room; } number = { .room = 0 };
	void *data = NULL;

	if (!field || field != TIFFFindField(out, tag, TIFF_ANY))
		return;
	TIFFDataType type = TIFFFieldDataType(field);
	int count = TIFFFieldReadCount(field);

	if (TIFFFieldPassCount(field)) {
		if (TIFFGetField(in, tag, &number, &data) && data)
			TIFFSetField(out, tag, count == TIFF_VARIABLE2 ? number.u32 : number.u16, data);
	} else if (type == TIFF_ASCII || (count > 1 && tag != TIFFTAG_DOTRANGE)) {
		if (TIFFGetField(in, tag, &data) && data)
			TIFFSetField(out, tag, data);
	} else if (count == 1 && (type == TIFF_SHORT || type == TIFF_LONG)) {
		if (TIFFGetField(in, tag, &number))
			TIFFSetField(out, tag, type == TIFF_LONG ? number.u32 : number.u16);
	}
}

/* Copies text, profiles, EXIF and the other tags that libtiff keeps in a list. */
static void copy_metadata(TIFF *in, TIFF *out)
{
	for (int i = 0; i < TIFFGetTagListCount(in); i++)
		copy_tag(in, out, TIFFGetTagListEntry(in, i));
}

/* Copies the tags that say how the pixels are stored. */
static void copy_layout(TIFF *in, TIFF *out)
{
	static const uint32_t plain[] = {
		TIFFTAG_SUBFILETYPE, TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH, TIFFTAG_SAMPLESPERPIXEL,
		TIFFTAG_PHOTOMETRIC, TIFFTAG_PLANARCONFIG, TIFFTAG_FILLORDER, TIFFTAG_ORIENTATION,
		TIFFTAG_ROWSPERSTRIP, TIFFTAG_TILEWIDTH, TIFFTAG_TILELENGTH, TIFFTAG_RESOLUTIONUNIT,
		TIFFTAG_PREDICTOR, TIFFTAG_GROUP3OPTIONS, TIFFTAG_GROUP4OPTIONS,
	};
	uint16_t first, second, *red, *green, *blue;
	float resolution;

	TIFFSetField(out, TIFFTAG_BITSPERSAMPLE, get_short(in, TIFFTAG_BITSPERSAMPLE));
	TIFFSetField(out, TIFFTAG_SAMPLEFORMAT, get_short(in, TIFFTAG_SAMPLEFORMAT));
	for (size_t i = 0; i < COUNT(plain); i++)
		copy_tag(in, out, plain[i]);
	if (TIFFGetField(in, TIFFTAG_EXTRASAMPLES, &first, &red))
		TIFFSetField(out, TIFFTAG_EXTRASAMPLES, first, red);
	if (TIFFGetField(in, TIFFTAG_YCBCRSUBSAMPLING, &first, &second))
		TIFFSetField(out, TIFFTAG_YCBCRSUBSAMPLING, first, second);
	if (TIFFGetField(in, TIFFTAG_PAGENUMBER, &first, &second))
		TIFFSetField(out, TIFFTAG_PAGENUMBER, first, second);
	if (TIFFGetField(in, TIFFTAG_XRESOLUTION, &resolution))
		TIFFSetField(out, TIFFTAG_XRESOLUTION, resolution);
	if (get_short(in, TIFFTAG_BITSPERSAMPLE) <= 8 && TIFFGetField(in, TIFFTAG_COLORMAP, &red, &green, &blue))
		TIFFSetField(out, TIFFTAG_COLORMAP, red, green, blue);
}
