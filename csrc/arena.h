/* Carving arrays out of the caller's memory. */
#ifndef DGANN_ARENA_H
#define DGANN_ARENA_H

#include "dgann.h"

/* The first aligned byte of an arena. Every size macro has DGANN_ALIGNMENT to spare for this. */
static inline uint8_t *arena_start(void *arena)
{
    return (uint8_t *)arena + (size_t)(0u - (uintptr_t)arena) % DGANN_ALIGNMENT;
}

/* Takes DGANN_ARRAY_SIZE(count, item_bytes) bytes. The caller has checked that they are there. */
static inline void *arena_take(uint8_t **next, size_t count, size_t item_bytes)
{
    void *array = *next;
    *next += (count * item_bytes + DGANN_ALIGNMENT - 1u) / DGANN_ALIGNMENT * DGANN_ALIGNMENT;
    return array;
}

#endif
