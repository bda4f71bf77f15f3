/* Takes the input as an HTTP request, and answers it as a small application would. */
#include <ctype.h>
#include <strings.h>

#include "server.h"

enum { MAX_SIZE = 1 << 14, MAX_HEADERS = 32, MAX_NAME = 96 };

static const char script[] =
	"$words = [];"
	"array_walk_recursive($_REQUEST, function ($value, $key) use (&$words) { $words[$key] = $value; });"
	"unset($_SERVER['REQUEST_TIME'], $_SERVER['REQUEST_TIME_FLOAT']);"
	"echo json_encode([$_GET, $_POST, $_COOKIE, $_SERVER], JSON_PRETTY_PRINT), count($_FILES), http_build_query($_GET);"
	"$body = file_get_contents('php://input');"
	"var_export([json_decode($body, true), parse_url($_SERVER['REQUEST_URI']), str_getcsv($body, ',', '\"', '\\\\')]);"
	"foreach (array_slice($words, 0, 4, true) as $key => $word) try {"
	"  echo htmlspecialchars($word), html_entity_decode($word), strip_tags($word), addslashes($word), rawurlencode($word),"
	"    base64_decode($word), quoted_printable_decode($word), md5($word), sha1($word), hash('sha256', $word), crc32($word),"
	"    ucwords(trim($word)), wordwrap($word, 8), basename($word), preg_replace('/(\\\\w+)@/', '$1', $word),"
	"    sprintf('%5s %d %.2f', $word, $word, $word), version_compare($word, '1.0'), gzinflate(gzdeflate($word, 1));"
	"  if ($key === 'date') echo strtotime($word, 1700000000);"
	"  foreach ([FILTER_VALIDATE_INT, FILTER_VALIDATE_FLOAT, FILTER_VALIDATE_URL, FILTER_VALIDATE_IP] as $filter)"
	"    filter_var($word, $filter);"
	"  header($word); setcookie($key, $word);"
	"} catch (Throwable $e) { echo $e->getMessage(); }";

static struct header {
	char name[MAX_NAME];
	char *value;
} headers[MAX_HEADERS];
static size_t header_count;
static const char *body, *body_end;

static char *header(const char *name)
{
	for (size_t i = 0; i < header_count; i++)
		if (!strcmp(headers[i].name, name))
			return headers[i].value;
	return NULL;
}

static size_t read_body(char *buffer, size_t room)
{
	const size_t size = MIN(room, (size_t)(body_end - body));

	memcpy(buffer, body, size);
	body += size;
	return size;
}

static char *read_cookies(void)
{
	return header("HTTP_COOKIE");
}

static void register_variables(zval *variables)
{
	php_register_variable("REQUEST_METHOD", (char *)SG(request_info).request_method, variables);
	php_register_variable("REQUEST_URI", SG(request_info).request_uri, variables);
	php_register_variable("REMOTE_ADDR", "127.0.0.1", variables);
	for (size_t i = 0; i < header_count; i++)
		php_register_variable(headers[i].name, headers[i].value, variables);
}

/* Names a header as CGI does: User-Agent is HTTP_USER_AGENT. */
static void add_header(char *line)
{
	struct header *h = &headers[header_count++];

	snprintf(h->name, sizeof h->name, "HTTP_%s", strsep(&line, ":"));
	for (char *c = h->name; *c; c++)
		*c = *c == '-' ? '_' : (char)toupper((unsigned char)*c);
	h->value = line ? line + strspn(line, " ") : "";
}

static char *next_line(char **rest)
{
	char *line = *rest ? strsep(rest, "\n") : "";

	if (strchr(line, '\r'))
		*strchr(line, '\r') = '\0';
	return line;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	server.read_post = read_body;
	server.read_cookies = read_cookies;
	server.register_server_variables = register_variables;
	start_server();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static char text[MAX_SIZE + 1];
	sapi_request_info *request = &SG(request_info);
	char *rest = text, *line;

	size = MIN(size, MAX_SIZE);
	memcpy(text, data, size);
	text[size] = '\0';

	line = next_line(&rest);
	request->request_method = strsep(&line, " ");
	request->request_uri = line ? strsep(&line, " ") : "/";
	request->query_string = strchr(request->request_uri, '?');
	if (request->query_string)
		request->query_string++;
	for (header_count = 0; header_count < MAX_HEADERS && *(line = next_line(&rest));)
		add_header(line);
	body_end = text + size;
	body = rest ? rest : body_end;
	request->content_type = header("HTTP_CONTENT_TYPE");
	request->content_length = body_end - body;
	request->proto_num = 1001;
	SG(sapi_headers).http_response_code = 200;
	php_handle_auth_data(header("HTTP_AUTHORIZATION"));
	serve(script, data, size);
	return 0;
}
