ENTRY(reset)
SECTIONS
{
    . = 0x80000000;
    .text : { KEEP(*(.reset)) *(.text*) *(.rodata* .srodata*) }
    /* On a page of its own, or each store would make QEMU translate the code again. */
    .data : ALIGN(4K) { *(.data* .sdata*) }
    .bss : { *(.bss* .sbss*) }
    stack_bottom = ALIGN(16);
    stack_top = stack_bottom + 16K;
}
