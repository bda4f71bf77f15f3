/* Lets libtiff read and write a buffer, with no system call. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <tiffio.h>

enum { MAX_ALLOCATION = 4 << 20 };

struct file {
	uint8_t *data;
	/* A capacity of 0 makes the file read-only. */
	uint64_t size, capacity, at;
};

static tmsize_t file_read(thandle_t handle, void *out, tmsize_t size)
{
	struct file *file = handle;

	if (size <= 0 || file->at >= file->size)
		return 0;
	if ((uint64_t)size > file->size - file->at)
		size = file->size - file->at;
	memcpy(out, file->data + file->at, size);
	file->at += size;
	return size;
}

static tmsize_t file_write(thandle_t handle, void *in, tmsize_t size)
{
	struct file *file = handle;

	if (size <= 0 || file->at > file->capacity || (uint64_t)size > file->capacity - file->at)
		return 0;
	if (file->at > file->size)
		memset(file->data + file->size, 0, file->at - file->size);
	memcpy(file->data + file->at, in, size);
	file->at += size;
	if (file->at > file->size)
		file->size = file->at;
	return size;
}

static toff_t file_seek(thandle_t handle, toff_t offset, int whence)
{
	struct file *file = handle;

	file->at = offset + (whence == SEEK_CUR ? file->at : whence == SEEK_END ? file->size : 0);
	return file->at;
}

static int file_close(thandle_t handle)
{
	(void)handle;
	return 0;
}

static toff_t file_size(thandle_t handle)
{
	return ((struct file *)handle)->size;
}

static int file_map(thandle_t handle, void **base, toff_t *size)
{
	*base = ((struct file *)handle)->data;
	*size = file_size(handle);
	return 1;
}

static void file_unmap(thandle_t handle, void *base, toff_t size)
{
	(void)handle, (void)base, (void)size;
}

static TIFF *file_open(struct file *file, const char *mode)
{
	file->at = 0;
#if TIFFLIB_VERSION >= 20221213 /* 4.5.0 */
	TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
	TIFF *tiff;

	TIFFOpenOptionsSetMaxSingleMemAlloc(options, MAX_ALLOCATION);
	tiff = TIFFClientOpenExt("input", mode, file, file_read, file_write, file_seek, file_close,
				 file_size, file_map, file_unmap, options);
	TIFFOpenOptionsFree(options);
	return tiff;
#else
	return TIFFClientOpen("input", mode, file, file_read, file_write, file_seek, file_close,
			      file_size, file_map, file_unmap);
#endif
}
