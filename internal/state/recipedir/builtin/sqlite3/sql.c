/* Runs the input as SQL on a database in memory, or, if it is a database, queries and changes that. */
#include <stdint.h>
#include <string.h>
#include <strings.h>

#include <sqlite3.h>

enum { MAX_SIZE = 1 << 15, MAX_STATEMENTS = 32, MAX_ROWS = 64, MAX_THOUSANDS_OF_STEPS = 30 };

static const char magic[] = "SQLite format 3";
static const char tables[] = "CREATE TABLE t(a INTEGER PRIMARY KEY, b TEXT, c);"
			     "INSERT INTO t VALUES(1, 'lily', 2.5), (2, 'fern', x'00ff'), (3, NULL, '[1]');";
static const char exercise[] = "SELECT * FROM sqlite_master; SELECT * FROM t WHERE b > 'a' ORDER BY b; PRAGMA integrity_check;"
			       "UPDATE t SET c = zeroblob(600) WHERE a = 1; DELETE FROM t WHERE a = 2; VACUUM;";

static int is_late(void *budget)
{
	return --*(int *)budget < 0;
}

/* Refuses what would make a file, or outlast the connection. */
static int authorize(void *context, int action, const char *first, const char *second, const char *database, const char *trigger)
{
	(void)context, (void)second, (void)database, (void)trigger;
	if (action == SQLITE_ATTACH)
		return first && (!*first || !strcmp(first, ":memory:")) ? SQLITE_OK : SQLITE_DENY;
	if (action == SQLITE_PRAGMA && (!sqlite3_strlike("%_store%", first, 0) || !sqlite3_strlike("%heap_limit", first, 0) || !strcasecmp(first, "threads")))
		return SQLITE_DENY;
	return SQLITE_OK;
}

static void read_row(sqlite3_stmt *statement)
{
	for (int i = 0; i < sqlite3_column_count(statement); i++) {
		sqlite3_column_name(statement, i), sqlite3_column_decltype(statement, i), sqlite3_column_origin_name(statement, i);
		sqlite3_column_type(statement, i), sqlite3_column_int64(statement, i), sqlite3_column_double(statement, i);
		sqlite3_column_text16(statement, i), sqlite3_column_text(statement, i), sqlite3_column_blob(statement, i);
	}
}

static void run(sqlite3 *db, const char *sql)
{
	for (int n = 0; n < MAX_STATEMENTS && sql && *sql; n++) {
		sqlite3_stmt *statement;
		const char *start = sql;

		/* One mistake should not hide the statements after it. */
		if (sqlite3_prepare_v2(db, start, -1, &statement, &sql) != SQLITE_OK) {
			sqlite3_errmsg(db);
			sql = strchr(start, ';') ? strchr(start, ';') + 1 : NULL;
			continue;
		}
		for (int i = 1; i <= sqlite3_bind_parameter_count(statement) && i < 8; i++)
			i % 2 ? sqlite3_bind_text(statement, i, "lily", -1, SQLITE_STATIC) : sqlite3_bind_int(statement, i, i);
		sqlite3_free(statement ? sqlite3_expanded_sql(statement) : NULL);
		for (int rows = 0; statement && rows < MAX_ROWS && sqlite3_step(statement) == SQLITE_ROW; rows++)
			read_row(statement);
		sqlite3_finalize(statement);
	}
}

static void copy_out(sqlite3 *db)
{
	sqlite3 *copy;
	sqlite3_blob *blob;
	sqlite3_backup *backup;
	char byte;

	if (sqlite3_blob_open(db, "main", "t", "b", 1, 1, &blob) == SQLITE_OK)
		sqlite3_blob_read(blob, &byte, 1, 0), sqlite3_blob_write(blob, "L", 1, 0), sqlite3_blob_reopen(blob, 2);
	sqlite3_blob_close(blob);
	sqlite3_free(sqlite3_serialize(db, "main", NULL, 0));
	if (sqlite3_open(":memory:", &copy) == SQLITE_OK && (backup = sqlite3_backup_init(copy, "main", db, "main")))
		sqlite3_backup_step(backup, MAX_ROWS), sqlite3_backup_finish(backup);
	sqlite3_close(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static unsigned char text[2 * MAX_SIZE];
	int budget = MAX_THOUSANDS_OF_STEPS;
	sqlite3 *db;

	if (size > MAX_SIZE || sqlite3_open(":memory:", &db) != SQLITE_OK)
		return 0;
	memcpy(text, data, size);
	text[size] = '\0';
	sqlite3_test_control(SQLITE_TESTCTRL_PRNG_SEED, 1, NULL);
	sqlite3_hard_heap_limit64(32 << 20);
	sqlite3_limit(db, SQLITE_LIMIT_LENGTH, 1 << 16);
	sqlite3_limit(db, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 64);
	sqlite3_exec(db, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL);
	sqlite3_set_authorizer(db, authorize, NULL);
	sqlite3_progress_handler(db, 1000, is_late, &budget);
	if (size >= sizeof magic && !memcmp(text, magic, sizeof magic)) {
		sqlite3_deserialize(db, "main", text, (sqlite3_int64)size, sizeof text, 0);
		run(db, exercise);
	} else {
		run(db, tables);
		sqlite3_complete((char *)text);
		run(db, (char *)text);
	}
	if (size % 4 == 0)
		copy_out(db);
	sqlite3_close(db);
	return 0;
}
