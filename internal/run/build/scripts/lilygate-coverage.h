/* Sends a file's comparisons of strings through lilygate-coverage.c. No macro is used, so the source reads the same. */
#ifndef __ASSEMBLER__
#pragma redefine_extname memcmp lilygate_memcmp
#pragma redefine_extname strcmp lilygate_strcmp
#pragma redefine_extname strncmp lilygate_strncmp
#pragma redefine_extname strcasecmp lilygate_strcasecmp
#pragma redefine_extname strncasecmp lilygate_strncasecmp
#endif
