/* Stored networks. */
#ifndef DGANN_STORAGE_H
#define DGANN_STORAGE_H

#include "dgann.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Storing --------------------------------------------------------------------------------- */

/* A stored network is the same bytes on every target, and carries a version, a checksum and an
 * encoding hash. That is any number which names what the inputs and outputs mean; a trainable
 * header brings its own. Neither call needs a second copy of the network in RAM. */

/* cdef: begin */
/* Access to memory that a plain pointer cannot reach, or NULL. For an AVR's EEPROM, pass
 * eeprom_read_byte and eeprom_update_byte. */
typedef uint8_t (*dgann_get_byte)(const uint8_t *from);
typedef void (*dgann_put_byte)(uint8_t *to, uint8_t byte);

/* How many bytes dgann_save writes. */
uint32_t dgann_stored_size(const dgann_network *network);

/* Writes each byte once, in order. If `size` is too small, it writes none. */
dgann_status dgann_save(uint8_t *to, size_t size, dgann_put_byte put, const dgann_network *network,
                        uint32_t encoding_hash);

/* Lays the stored network out in `arena`, which takes DGANN_NETWORK_SIZE and may be the one that
 * the network is in now. Set the network's inputs, hidden and outputs first: your buffers depend
 * on them, so a copy with other counts is DGANN_ERR_CONFIG. `size` may exceed the copy's own.
 * The bytes are read twice, checked and then copied, so on any error nothing is written. */
dgann_status dgann_load(dgann_network *network, void *arena, size_t arena_size, const uint8_t *from,
                        size_t size, dgann_get_byte get, uint32_t encoding_hash);
/* cdef: end */

/* dgann_stored_size as a constant. */
#define DGANN_STORED_SIZE(units, weights) (22u + 10u * (uint32_t)(units) + 2u * (uint32_t)(weights))

#ifdef __cplusplus
}
#endif

#endif
