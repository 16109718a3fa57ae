/* A libFuzzer target for dgann_load. Whatever it accepts must be safe to run and must save as the
 * same bytes; whatever it refuses must leave the arena alone. */
#include "dgann.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER = 18, UNTOUCHED = 0x5A };

static uint32_t field(const uint8_t *at, int bytes)
{
    return bytes == 0 ? 0 : at[0] | field(at + 1, bytes - 1) << 8;
}

static void check_accepted(const dgann_network *network, const uint8_t *data, uint32_t hash)
{
    assert(dgann_network_check(network) == DGANN_OK);
    int16_t *sources = malloc((network->inputs + network->hidden) * sizeof *sources);
    int32_t *outputs = malloc(network->outputs * sizeof *outputs);
    for (int i = 0; i < network->inputs; i++) sources[i] = i % 2 ? INT16_MIN : INT16_MAX;
    dgann_predict(outputs, network, sources);

    const size_t size = dgann_stored_size(network);
    uint8_t *again = malloc(size);
    assert(dgann_save(again, size, NULL, network, hash) == DGANN_OK);
    assert(memcmp(again, data, size) == 0);
    free(again);
    free(outputs);
    free(sources);
}

/* Asks for what the header announces, in an arena of exactly that size, at an odd address. */
static void try_loading(const uint8_t *data, size_t size)
{
    uint8_t header[HEADER] = {0};
    memcpy(header, data, size < HEADER ? size : HEADER);
    const uint32_t hash = field(header + 4, 4);
    dgann_network network = {field(header + 8, 2), field(header + 10, 2), field(header + 12, 2),
                             NULL, NULL};
    const size_t arena_size = DGANN_NETWORK_SIZE((network.hidden + network.outputs) % 2048u,
                                                 field(header + 14, 4) % 4096u);
    uint8_t *block = memset(malloc(arena_size + 1), UNTOUCHED, arena_size + 1);
    if (dgann_load(&network, block + 1, arena_size, data, size, NULL, hash) == DGANN_OK) {
        check_accepted(&network, data, hash);
    } else {
        assert(network.units == NULL && network.weights == NULL);
        assert(block[0] == UNTOUCHED && memcmp(block, block + 1, arena_size) == 0);
    }
    free(block);
}

static void mend_checksum(uint8_t *data, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size - 4; i++) {
        crc ^= data[i];
        for (int bit = 0; bit < 8; bit++) crc = crc % 2 ? crc / 2 ^ 0xEDB88320u : crc / 2;
    }
    for (int i = 0; i < 4; i++) data[size - 4 + i] = (uint8_t)(~crc >> 8 * i);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_loading(data, size);
    if (size < 4) return 0;
    /* Mutations rarely keep the checksum right, which would hide all that lies behind it. */
    uint8_t *mended = memcpy(malloc(size), data, size);
    mend_checksum(mended, size);
    try_loading(mended, size);
    free(mended);
    return 0;
}
