#include "system/digest.h"

#include <openssl/evp.h>
#include <stdint.h>

static void require_digest(ksv_scope *scope, int succeeded) {
    if (!succeeded)
        ksv_fail(scope, KSV_FAILED, "libcrypto cannot compute SHA-256");
}

void ksv_sha256(ksv_scope *scope, const void *bytes, size_t length, unsigned char *digest) {
    require_digest(scope, EVP_Digest(bytes, length, digest, NULL, EVP_sha256(), NULL));
}

static void free_digest(void *state) {
    EVP_MD_CTX_free(*(EVP_MD_CTX **)state);
}

void ksv_file_sha256(const ksv_file *file, size_t offset, size_t length, unsigned char *digest) {
    char *block = ksv_alloc(file->scope, KSV_FILE_BLOCK, 1);
    EVP_MD_CTX **state = ksv_resource(file->scope, sizeof(EVP_MD_CTX *), free_digest);
    *state = EVP_MD_CTX_new();
    require_digest(file->scope, *state && EVP_DigestInit(*state, EVP_sha256()));
    for (size_t count;
         (count = ksv_file_read(file, offset, block, ksv_min(length, KSV_FILE_BLOCK))) > 0;
         offset += count, length -= count)
        require_digest(file->scope, EVP_DigestUpdate(*state, block, count));
    require_digest(file->scope, EVP_DigestFinal(*state, digest, NULL));
    ksv_release(state);
    ksv_release(block);
}

char *ksv_checksum(ksv_scope *scope, const char *path) {
    unsigned char digest[KSV_DIGEST_BYTES];
    ksv_file *file = ksv_file_open(scope, path, KSV_BAD_INPUT);
    ksv_file_sha256(file, 0, SIZE_MAX, digest);
    ksv_release(file);
    return ksv_hex(scope, digest, sizeof digest);
}

char *ksv_text_checksum(ksv_scope *scope, const char *text) {
    unsigned char digest[KSV_DIGEST_BYTES];
    ksv_sha256(scope, text, strlen(text), digest);
    return ksv_hex(scope, digest, sizeof digest);
}

char *ksv_hex(ksv_scope *scope, const unsigned char *bytes, size_t length) {
    char *text = ksv_alloc(scope, 2 * length + 1, 1);
    for (size_t i = 0; i < 2 * length; i++)
        text[i] = "0123456789abcdef"[(bytes[i / 2] >> (i % 2 ? 0 : 4)) & 15];
    return text;
}
