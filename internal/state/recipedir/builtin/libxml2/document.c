/*
 * Parses, validates, queries, edits and saves a document. A form feed ends it.
 * What follows is each external entity, and also a schema or an expression,
 * whichever it reads as. The last byte chooses the parser and its options.
 */
#include <libxml/HTMLparser.h>
#include <libxml/HTMLtree.h>
#include <libxml/c14n.h>
#include <libxml/parserInternals.h>
#include <libxml/pattern.h>
#include <libxml/relaxng.h>
#include <libxml/schematron.h>
#include <libxml/uri.h>
#include <libxml/xinclude.h>
#include <libxml/xmlreader.h>
#include <libxml/xmlregexp.h>
#include <libxml/xmlsave.h>
#include <libxml/xmlschemas.h>
#include <libxml/xmlwriter.h>
#include <libxml/xpointer.h>
#include <stdint.h>
#include <string.h>

enum { MAX_SIZE = 1 << 13, MAX_EXPRESSION = 200, MAX_LOADS = 4, MAX_NODES = 200, MAX_STEPS = 20000 };

static const char *second;
static int second_size, loads;

static void ignore(void *context, const char *format, ...)
{
	(void)context, (void)format;
}

static xmlParserInputPtr load(const char *url, const char *id, xmlParserCtxtPtr parser)
{
	(void)url, (void)id;
	if (!second_size || ++loads > MAX_LOADS)
		return NULL;
	xmlParserInputBufferPtr buffer = xmlParserInputBufferCreateMem(second, second_size, XML_CHAR_ENCODING_NONE);
	return buffer ? xmlNewIOInputStream(parser, buffer, XML_CHAR_ENCODING_NONE) : NULL;
}

static void query(xmlDocPtr document)
{
	xmlChar *text = xmlStrndup((const xmlChar *)second, second_size);
	xmlXPathContextPtr context = xmlXPathNewContext(document);
	xmlPatternPtr pattern = xmlPatterncompile(text, NULL, 0, NULL);
	xmlRegexpPtr regexp = second_size < 24 ? xmlRegexpCompile(text) : NULL;
	xmlURIPtr uri = xmlParseURI((const char *)text);

	context->opLimit = MAX_STEPS, context->node = xmlDocGetRootElement(document);
	xmlXPathObjectPtr result = xmlXPathEval(text, context);
	xmlFree(xmlXPathCastToString(result));
	xmlXPathFreeObject(result);
	xmlXPathFreeObject(xmlXPtrEval(text, context));
	xmlXPathFreeContext(context);
	xmlPatternMatch(pattern, xmlDocGetRootElement(document)), xmlFreePattern(pattern);
	xmlRegexpExec(regexp, BAD_CAST "lilies 42"), xmlRegFreeRegexp(regexp);
	xmlFree(xmlSaveUri(uri)), xmlFreeURI(uri), xmlFree(xmlBuildURI(text, BAD_CAST "http://example.org/a/b"));
	xmlFree(xmlBuildRelativeURI(text, BAD_CAST "/a/b")), xmlFree(xmlURIEscape(text));
	xmlFree(text);
}

static void quietly(void *context, xmlErrorPtr error)
{
	(void)context, (void)error;
}

static void validate_rules(xmlDocPtr document)
{
#ifdef LIBXML_SCHEMATRON_ENABLED
	xmlSchematronParserCtxtPtr parser = xmlSchematronNewMemParserCtxt(second, second_size);
	xmlSchematronPtr rules = xmlSchematronParse(parser);
	xmlSchematronValidCtxtPtr validator = rules ? xmlSchematronNewValidCtxt(rules, XML_SCHEMATRON_OUT_ERROR) : NULL;

	if (validator) {
		xmlSchematronSetValidStructuredErrors(validator, (xmlStructuredErrorFunc)quietly, NULL);
		xmlSchematronValidateDoc(validator, document);
	}
	xmlSchematronFreeValidCtxt(validator), xmlSchematronFree(rules), xmlSchematronFreeParserCtxt(parser);
#endif
}

static void validate(xmlDocPtr document)
{
	if (xmlStrstr((const xmlChar *)second, BAD_CAST "relaxng")) {
		xmlRelaxNGParserCtxtPtr parser = xmlRelaxNGNewMemParserCtxt(second, second_size);
		xmlRelaxNGPtr grammar = xmlRelaxNGParse(parser);
		xmlRelaxNGValidCtxtPtr validator = grammar ? xmlRelaxNGNewValidCtxt(grammar) : NULL;

		xmlRelaxNGValidateDoc(validator, document);
		xmlRelaxNGFreeValidCtxt(validator), xmlRelaxNGFree(grammar), xmlRelaxNGFreeParserCtxt(parser);
		return;
	}
	xmlSchemaParserCtxtPtr parser = xmlSchemaNewMemParserCtxt(second, second_size);
	xmlSchemaPtr schema = xmlSchemaParse(parser);
	xmlSchemaValidCtxtPtr validator = schema ? xmlSchemaNewValidCtxt(schema) : NULL;

	xmlSchemaValidateDoc(validator, document);
	xmlSchemaFreeValidCtxt(validator), xmlSchemaFree(schema), xmlSchemaFreeParserCtxt(parser);
}

static void edit(xmlDocPtr original)
{
	xmlDocPtr document = xmlCopyDoc(original, 1);
	xmlNodePtr root = xmlDocGetRootElement(document), child = xmlFirstElementChild(root);

	if (child) {
		xmlChar *content = xmlNodeGetContent(child);

		xmlFree(xmlGetNodePath(child)), xmlFree(xmlNodeGetBase(document, child)), xmlFree(xmlNodeGetLang(child));
		xmlAddNextSibling(child, xmlDocCopyNode(child, document, 1));
		xmlNewTextChild(root, xmlNewNs(root, BAD_CAST "urn:new", BAD_CAST "n"), BAD_CAST "text", content);
		xmlSetProp(root, BAD_CAST "content", content), xmlUnsetProp(child, BAD_CAST "id"), xmlNodeAddContent(child, content);
		xmlReconciliateNs(document, root), xmlDOMWrapReconcileNamespaces(NULL, root, 0);
		xmlUnlinkNode(child), xmlFreeNode(child), xmlFree(content);
	}
	xmlFreeDoc(document);
}

static void save(xmlDocPtr document, unsigned options)
{
	xmlBufferPtr buffer = xmlBufferCreate();
	xmlSaveCtxtPtr saver = xmlSaveToBuffer(buffer, (const char *[]){"UTF-8", "ISO-8859-1", "UTF-16", "ASCII"}[options & 3], (int)options >> 2);
	xmlChar *canonical = NULL;

	xmlSaveDoc(saver, document), xmlSaveClose(saver), xmlBufferFree(buffer);
	if (document->type == XML_DOCUMENT_NODE && xmlC14NDocDumpMemory(document, NULL, (int)options % 3, NULL, 1, &canonical) >= 0)
		xmlFree(canonical);
}

/* Copies the document from the reader's interface to the writer's. */
static void stream(const char *text, int size, int options)
{
	xmlTextReaderPtr reader = xmlReaderForMemory(text, size, "input.xml", NULL, options);
	xmlBufferPtr buffer = xmlBufferCreate();
	xmlTextWriterPtr writer = xmlNewTextWriterMemory(buffer, 0);

	xmlTextWriterSetIndent(writer, 1), xmlTextWriterStartDocument(writer, NULL, "UTF-8", NULL);
	for (int i = 0; i < MAX_NODES && xmlTextReaderRead(reader) == 1; i++) {
		const xmlChar *name = xmlTextReaderConstName(reader), *value = xmlTextReaderConstValue(reader);

		switch (xmlTextReaderNodeType(reader)) {
		case XML_READER_TYPE_ELEMENT:
			xmlTextWriterStartElementNS(writer, NULL, name, xmlTextReaderConstNamespaceUri(reader));
			while (xmlTextReaderMoveToNextAttribute(reader) == 1)
				xmlTextWriterWriteAttribute(writer, xmlTextReaderConstName(reader), xmlTextReaderConstValue(reader));
			break;
		case XML_READER_TYPE_END_ELEMENT:
			xmlTextWriterEndElement(writer);
			break;
		case XML_READER_TYPE_CDATA:
			xmlTextWriterWriteCDATA(writer, value);
			break;
		case XML_READER_TYPE_COMMENT:
			xmlTextWriterWriteComment(writer, value);
			break;
		case XML_READER_TYPE_PROCESSING_INSTRUCTION:
			xmlTextWriterWritePI(writer, name, value);
			break;
		default:
			xmlTextWriterWriteString(writer, value);
		}
	}
	xmlTextWriterEndDocument(writer), xmlFreeTextWriter(writer), xmlBufferFree(buffer), xmlFreeTextReader(reader);
}

static xmlDocPtr push(const char *text, int size, int options, int html)
{
	xmlParserCtxtPtr parser = html ? htmlCreatePushParserCtxt(NULL, NULL, NULL, 0, "input.html", XML_CHAR_ENCODING_NONE) :
					 xmlCreatePushParserCtxt(NULL, NULL, NULL, 0, "input.xml");
	const int step = 16 + size / 16;

	(html ? htmlCtxtUseOptions : xmlCtxtUseOptions)(parser, options);
	for (int done = 0; done < size; done += step)
		(html ? htmlParseChunk : xmlParseChunk)(parser, text + done, size - done < step ? size - done : step, done + step >= size);
	xmlDocPtr document = parser->myDoc;
	xmlFreeParserCtxt(parser);
	return document;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	xmlInitParser();
	xmlSetGenericErrorFunc(NULL, ignore);
	xmlSetExternalEntityLoader(load);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const int sets[] = {
		XML_PARSE_NOENT | XML_PARSE_DTDATTR | XML_PARSE_DTDVALID, XML_PARSE_NOBLANKS | XML_PARSE_NOCDATA | XML_PARSE_NSCLEAN | XML_PARSE_COMPACT,
		XML_PARSE_RECOVER | XML_PARSE_PEDANTIC | XML_PARSE_DTDLOAD, XML_PARSE_SAX1 | XML_PARSE_OLD10 | XML_PARSE_NODICT,
	};
	static char text[MAX_SIZE + 1];

	if (size < 2 || size > MAX_SIZE)
		return 0;
	const unsigned choice = data[--size];
	memcpy(text, data, size), text[size] = '\0';
	const char *divide = memchr(text, '\f', size);
	const int length = (int)(divide ? (size_t)(divide - text) : size), options = sets[choice >> 3 & 3] | XML_PARSE_NONET;
	const int html = (choice & 6) == 6;

	second = divide ? divide + 1 : "", second_size = divide ? (int)size - length - 1 : 0, loads = 0;
	xmlDocPtr document = choice & 1 ? push(text, length, options, html) :
					  (html ? htmlReadMemory : xmlReadMemory)(text, length, "input", NULL, options);
	if ((choice & 6) == 2)
		stream(text, length, options);
	if (document) {
		xmlXIncludeProcessFlags(document, options);
		if (strstr(second, "schematron"))
			validate_rules(document);
		else if (second[0] == '<')
			validate(document);
		else if (second_size && second_size < MAX_EXPRESSION)
			query(document);
		edit(document);
		save(document, choice >> 5 | ((unsigned)length << 3 & 0x3f8));
		xmlFreeDoc(document);
	}
	xmlResetLastError();
	return 0;
}
