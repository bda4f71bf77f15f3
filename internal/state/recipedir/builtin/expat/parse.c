/*
 * Parses a document with every handler set. What follows a form feed is the
 * content of each external entity, and the last two bytes also choose options.
 */
#define XML_DTD
#define XML_GE 1
#include <expat.h>
#include <stdint.h>
#include <string.h>

enum { MAX_SIZE = 1 << 15, MAX_EVENTS = 5000, MAX_DEPTH = 3 };

static const char *entity;
static size_t entity_size;
static unsigned options, events, depth;

static void happened(XML_Parser parser)
{
	if (++events > MAX_EVENTS)
		XML_StopParser(parser, XML_FALSE);
	else if (options & 0x100 && events % 3 == 0 && depth == 0)
		XML_StopParser(parser, XML_TRUE);
}

static void on_start(void *parser, const XML_Char *name, const XML_Char **attributes)
{
	int offset, size;

	(void)name, (void)attributes;
	XML_GetSpecifiedAttributeCount(parser), XML_GetIdAttributeIndex(parser);
	XML_GetInputContext(parser, &offset, &size), XML_GetCurrentByteCount(parser);
	if (options & 0x200)
		XML_DefaultCurrent(parser);
	happened(parser);
}

static void on_mark(void *parser)
{
	happened(parser);
}

static void on_name(void *parser, const XML_Char *name)
{
	(void)name;
	happened(parser);
}

static void on_pair(void *parser, const XML_Char *first, const XML_Char *second)
{
	(void)first;
	on_name(parser, second);
}

static void on_text(void *parser, const XML_Char *text, int size)
{
	(void)size;
	on_name(parser, text);
}

static void on_element(void *parser, const XML_Char *name, XML_Content *model)
{
	XML_FreeContentModel(parser, model);
	on_name(parser, name);
}

static void on_attribute(void *parser, const XML_Char *element, const XML_Char *name, const XML_Char *type, const XML_Char *value, int required)
{
	(void)element, (void)type, (void)value, (void)required;
	on_name(parser, name);
}

static void on_doctype(void *parser, const XML_Char *name, const XML_Char *system, const XML_Char *public, int internal)
{
	(void)system, (void)public, (void)internal;
	on_name(parser, name);
}

static void on_notation(void *parser, const XML_Char *name, const XML_Char *base, const XML_Char *system, const XML_Char *public)
{
	(void)base;
	on_doctype(parser, name, system, public, 0);
}

static void on_entity(void *parser, const XML_Char *name, int parameter, const XML_Char *value, int size, const XML_Char *base,
		      const XML_Char *system, const XML_Char *public, const XML_Char *notation)
{
	(void)parameter, (void)value, (void)size, (void)notation;
	on_notation(parser, name, base, system, public);
}

static void on_declaration(void *parser, const XML_Char *version, const XML_Char *encoding, int standalone)
{
	(void)standalone;
	on_pair(parser, version, encoding);
}

static int on_not_standalone(void *parser)
{
	(void)parser;
	return XML_STATUS_OK;
}

static int convert(void *data, const char *bytes)
{
	(void)data;
	return 0x100 + (unsigned char)bytes[1];
}

/* Any unknown encoding is one in which the high bytes start pairs. */
static int on_encoding(void *data, const XML_Char *name, XML_Encoding *encoding)
{
	(void)data, (void)name;
	for (int i = 0; i < 256; i++)
		encoding->map[i] = i < 0xf0 ? i : -2;
	encoding->convert = convert;
	return XML_STATUS_OK;
}

static int on_external(XML_Parser parser, const XML_Char *context, const XML_Char *base, const XML_Char *system, const XML_Char *public)
{
	XML_Parser inner = depth < MAX_DEPTH && (events += 100) < MAX_EVENTS ? XML_ExternalEntityParserCreate(parser, context, NULL) : NULL;

	(void)base, (void)system, (void)public;
	if (!inner)
		return XML_STATUS_ERROR;
	depth++;
	const int status = XML_Parse(inner, entity, (int)entity_size, XML_TRUE);
	depth--;
	XML_ParserFree(inner);
	return status;
}

static void listen_to(XML_Parser parser)
{
	XML_SetHashSalt(parser, 1);
	XML_UseParserAsHandlerArg(parser);
	XML_SetBase(parser, "base/");
	XML_SetParamEntityParsing(parser, options & 0x10 ? XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE : XML_PARAM_ENTITY_PARSING_ALWAYS);
	XML_UseForeignDTD(parser, (options & 0x60) == 0x60);
	XML_SetReturnNSTriplet(parser, options & 0x80);
#if XML_MAJOR_VERSION > 2 || XML_MINOR_VERSION >= 4
	XML_SetBillionLaughsAttackProtectionActivationThreshold(parser, 1 << 16);
	XML_SetBillionLaughsAttackProtectionMaximumAmplification(parser, 8);
#endif
	XML_SetElementHandler(parser, on_start, on_name);
	XML_SetCharacterDataHandler(parser, on_text);
	XML_SetProcessingInstructionHandler(parser, on_pair);
	XML_SetCommentHandler(parser, on_name);
	XML_SetCdataSectionHandler(parser, on_mark, on_mark);
	XML_SetNamespaceDeclHandler(parser, on_pair, on_name);
	XML_SetDoctypeDeclHandler(parser, on_doctype, on_mark);
	XML_SetElementDeclHandler(parser, on_element);
	XML_SetAttlistDeclHandler(parser, on_attribute);
	XML_SetEntityDeclHandler(parser, on_entity);
	XML_SetNotationDeclHandler(parser, on_notation);
	XML_SetXmlDeclHandler(parser, on_declaration);
	XML_SetSkippedEntityHandler(parser, on_text);
	XML_SetNotStandaloneHandler(parser, on_not_standalone);
	XML_SetUnknownEncodingHandler(parser, on_encoding, NULL);
	XML_SetExternalEntityRefHandler(parser, on_external);
	(options & 0x400 ? XML_SetDefaultHandler : XML_SetDefaultHandlerExpand)(parser, on_text);
}

static void parse(XML_Parser parser, const char *text, size_t size, size_t step)
{
	enum XML_Status status = XML_STATUS_OK;
	XML_ParsingStatus ignored;

	events = 0;
	listen_to(parser);
	for (size_t done = 0; done < size && status == XML_STATUS_OK; done += step) {
		const int length = (int)(size - done < step ? size - done : step);

		status = XML_Parse(parser, text + done, length, done + step >= size);
		while (status == XML_STATUS_SUSPENDED)
			status = XML_ResumeParser(parser);
	}
	XML_ErrorString(XML_GetErrorCode(parser)), XML_GetParsingStatus(parser, &ignored);
	XML_GetCurrentLineNumber(parser), XML_GetCurrentColumnNumber(parser), XML_GetCurrentByteIndex(parser);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const encodings[] = {"UTF-8", "ISO-8859-1", "US-ASCII", "UTF-16", "UTF-16BE", "UTF-16LE", "other", NULL};
	const char *text = (const char *)data, *divide = memchr(text, '\f', size);

	if (size < 2 || size > MAX_SIZE)
		return 0;
	entity = divide ? divide + 1 : text, entity_size = divide ? (size_t)(text + size - entity) : 0;
	const size_t length = divide ? (size_t)(divide - text) : size;

	for (int namespaces = 0; namespaces < 2; namespaces++) {
		XML_Parser parser = namespaces ? XML_ParserCreateNS(NULL, '|') : XML_ParserCreate(NULL);

		options = 0;
		parse(parser, text, length, MAX_SIZE);
		options = data[size - 1] | (unsigned)data[size - 2] << 8;
		if (namespaces == (options >> 3 & 1) && XML_ParserReset(parser, options & 0x800 ? NULL : encodings[options & 7]))
			parse(parser, text, length, 1 + length / 64 + (options >> 12));
		XML_ParserFree(parser);
	}
	XML_ExpatVersionInfo(), XML_GetFeatureList();
	return 0;
}
