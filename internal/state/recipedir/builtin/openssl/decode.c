/* Reads the input as a certificate, a request, a revocation list or a key, in DER or PEM. */
#include <stdint.h>

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

enum { MAX_SIZE = 1 << 12, MAX_KEY_BITS = 1024 };

static BIO *sink;

static void use_key(EVP_PKEY *key, const uint8_t *data, size_t size)
{
	unsigned char signature[MAX_KEY_BITS];
	size_t length = sizeof signature;
	EVP_MD_CTX *context = EVP_MD_CTX_new();

	if (key && EVP_PKEY_bits(key) <= MAX_KEY_BITS && EVP_PKEY_size(key) <= (int)length) {
		EVP_PKEY_print_private(sink, key, 0, NULL);
		if (EVP_DigestSignInit(context, NULL, NULL, NULL, key) == 1 && EVP_DigestSign(context, signature, &length, data, size) == 1 &&
		    EVP_DigestVerifyInit(context, NULL, NULL, NULL, key) == 1)
			EVP_DigestVerify(context, signature, length, data, size);
	}
	EVP_MD_CTX_free(context);
	EVP_PKEY_free(key);
}

static void use_certificate(X509 *certificate)
{
	X509_STORE *store = X509_STORE_new();
	X509_STORE_CTX *context = X509_STORE_CTX_new();

	if (certificate) {
		X509_print_ex(sink, certificate, XN_FLAG_RFC2253, 0);
		PEM_write_bio_X509(sink, certificate);
		X509_check_host(certificate, "www.example.org", 0, 0, NULL);
		X509_check_email(certificate, "lily@example.org", 0, 0);
		X509_STORE_add_cert(store, certificate);
		X509_STORE_set_flags(store, X509_V_FLAG_NO_CHECK_TIME | X509_V_FLAG_CHECK_SS_SIGNATURE);
		if (X509_STORE_CTX_init(context, store, certificate, NULL))
			X509_verify_cert(context);
	}
	X509_STORE_CTX_free(context);
	X509_STORE_free(store);
	X509_free(certificate);
}

static void decode(const uint8_t *data, long size)
{
	const unsigned char *at;
	X509_REQ *request = d2i_X509_REQ(NULL, (at = data, &at), size);
	X509_CRL *list = d2i_X509_CRL(NULL, (at = data, &at), size);
	PKCS8_PRIV_KEY_INFO *key = d2i_PKCS8_PRIV_KEY_INFO(NULL, (at = data, &at), size);

	ASN1_parse_dump(sink, data, size, 1, 16);
	use_certificate(d2i_X509(NULL, (at = data, &at), size));
	if (key)
		use_key(EVP_PKCS82PKEY(key), data, (size_t)size);
	if (request)
		X509_REQ_print(sink, request);
	if (list)
		X509_CRL_print(sink, list);
	PKCS8_PRIV_KEY_INFO_free(key);
	X509_REQ_free(request);
	X509_CRL_free(list);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, NULL);
	sink = BIO_new(BIO_s_null());
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	BIO *text = BIO_new_mem_buf(data, size < MAX_SIZE ? (int)size : MAX_SIZE);
	char *name = NULL, *header = NULL;
	unsigned char *der = NULL;
	long length;

	if (text && PEM_read_bio(text, &name, &header, &der, &length))
		decode(der, length);
	else if (size <= MAX_SIZE)
		decode(data, (long)size);
	OPENSSL_free(name), OPENSSL_free(header), OPENSSL_free(der);
	BIO_free(text);
	ERR_clear_error();
	return 0;
}
