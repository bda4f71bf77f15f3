/*
 * The input is three numbers with a line feed after each, and then a byte for each
 * operation. A number is read as decimal, as 0x and hexadecimal, or else as bytes.
 */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <stdint.h>
#include <string.h>

#include <openssl/bio.h>
#include <openssl/bn.h>
#include <openssl/crypto.h>
#include <openssl/err.h>

enum { MAX_BYTES = 136, MAX_OPERATIONS = 12, MAX_SLOW_BITS = 256 };

static BN_CTX *ctx;
static BIGNUM *a, *b, *m, *r, *s;

static void read_number(BIGNUM *n, const uint8_t **data, const uint8_t *end)
{
	char text[MAX_BYTES + 1];
	int size = 0;

	while (*data < end && size < MAX_BYTES && (text[size] = (char)*(*data)++) != '\n')
		size++;
	text[size] = '\0';
	if (!BN_asc2bn(&n, text) && !BN_mpi2bn((unsigned char *)text, size, n))
		(size % 2 ? BN_lebin2bn : BN_bin2bn)((unsigned char *)text, size, n);
}

static void write_number(const BIGNUM *n)
{
	unsigned char bytes[4 * MAX_BYTES];
	BIO *sink = BIO_new(BIO_s_null());

	OPENSSL_free(BN_bn2dec(n));
	OPENSSL_free(BN_bn2hex(n));
	BN_print(sink, n);
	BIO_free(sink);
	BN_bn2binpad(n, bytes, sizeof bytes);
	BN_bn2lebinpad(n, bytes, sizeof bytes);
	if (BN_bn2mpi(n, NULL) <= (int)sizeof bytes)
		BN_bn2mpi(n, bytes), BN_bn2bin(n, bytes);
}

static void montgomery(void)
{
	BN_MONT_CTX *mont = BN_MONT_CTX_new();

	if (BN_is_odd(m) && BN_MONT_CTX_set(mont, m, ctx) && BN_nnmod(r, a, m, ctx) && BN_to_montgomery(s, r, mont, ctx))
		BN_mod_mul_montgomery(r, s, s, mont, ctx), BN_from_montgomery(r, r, mont, ctx);
	BN_MONT_CTX_free(mont);
}

static void binary_field(int operation)
{
	if (BN_num_bits(m) < 2 || BN_num_bits(m) > MAX_SLOW_BITS)
		return;
	switch (operation % 4) {
	case 0: BN_GF2m_add(s, a, b), BN_GF2m_mod(r, s, m); break;
	case 1: BN_GF2m_mod_mul(s, a, b, m, ctx), BN_GF2m_mod_sqr(r, s, m, ctx); break;
	case 2: BN_GF2m_mod_exp(r, a, b, m, ctx); break;
	case 3: BN_GF2m_mod_sqrt(r, a, m, ctx); break;
	}
}

static void operate(int operation)
{
	static __typeof__(BN_nist_mod_192) *const nist[] = {BN_nist_mod_192, BN_nist_mod_224, BN_nist_mod_256, BN_nist_mod_384, BN_nist_mod_521};
	const int bits = (int)(BN_get_word(b) % 512), quick = BN_num_bits(m) <= MAX_SLOW_BITS;
	const BN_ULONG word = BN_get_word(b);

	switch (operation % 26) {
	case 0: BN_add(r, a, b), BN_uadd(s, a, b); break;
	case 1: BN_sub(r, a, b), BN_cmp(a, b), BN_ucmp(a, b); break;
	case 2: BN_mul(r, a, b, ctx); break;
	case 3: BN_sqr(r, a, ctx); break;
	case 4: BN_div(r, s, a, b, ctx); break;
	case 5: BN_mod_add(r, a, b, m, ctx), BN_mod_sub(s, a, b, m, ctx); break;
	case 6: BN_mod_mul(r, a, b, m, ctx), BN_mod_sqr(s, a, m, ctx); break;
	case 7: BN_mod_exp(r, a, b, m, ctx); break;
	case 8: BN_mod_exp_mont_consttime(r, a, b, m, ctx, NULL); break;
	case 9: BN_mod_exp_recp(r, a, b, m, ctx); break;
	case 10: BN_mod_exp_simple(r, a, b, m, ctx); break;
	case 11: BN_mod_exp2_mont(r, a, b, b, a, m, ctx, NULL); break;
	case 12: BN_mod_inverse(r, a, m, ctx); break;
	case 13: BN_gcd(r, a, b, ctx), BN_kronecker(a, b, ctx); break;
	case 14: if (quick) BN_mod_sqrt(r, a, m, ctx); break;
	case 15: if (quick) BN_is_prime_fasttest_ex(m, 1, ctx, 1, NULL); break;
	case 16: BN_lshift(r, a, bits), BN_lshift1(s, a), BN_mod_lshift(s, a, bits % 16, m, ctx); break;
	case 17: BN_rshift(r, a, bits), BN_rshift1(s, a); break;
	case 18: BN_copy(r, a), BN_set_bit(r, bits), BN_clear_bit(r, bits / 2), BN_mask_bits(r, bits + 1); break;
	case 19: BN_copy(r, a), BN_add_word(r, word), BN_mul_word(r, word), BN_sub_word(r, 7), BN_div_word(r, word), BN_mod_word(a, word); break;
	case 20: BN_set_word(s, word % 5), BN_exp(r, a, s, ctx); break;
	case 21: montgomery(); break;
	case 22: binary_field(operation / 26); break;
	case 23: nist[operation / 26 % 5](r, a, m, ctx); break;
	case 24: BN_set_flags(operation & 1 ? a : b, BN_FLG_CONSTTIME), BN_set_negative(m, operation & 32); break;
	case 25: if (BN_num_bytes(r) <= MAX_BYTES) BN_swap(a, r); break;
	}
}

/* The first random number loads the providers and reads the system's entropy. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	BIGNUM *n = BN_new();

	(void)argc, (void)argv;
	OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, NULL);
	BN_rand(n, 64, 0, 0), BN_priv_rand(n, 64, 0, 0);
	BN_free(n);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *end = data + size;

	ctx = BN_CTX_new();
	a = BN_new(), b = BN_new(), m = BN_new(), r = BN_new(), s = BN_new();
	read_number(a, &data, end), read_number(b, &data, end), read_number(m, &data, end);
	for (int i = 0; i < MAX_OPERATIONS && data < end; i++)
		operate(*data++);
	write_number(r);
	BN_free(a), BN_free(b), BN_clear_free(m), BN_free(r), BN_free(s);
	BN_CTX_free(ctx);
	ERR_clear_error();
	return 0;
}
