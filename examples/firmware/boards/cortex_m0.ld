MEMORY
{
    flash (rx) : ORIGIN = 0x00000000, LENGTH = 256K
    ram (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(reset)
SECTIONS
{
    stack_top = ORIGIN(ram) + LENGTH(ram);
    .text : { LONG(stack_top) KEEP(*(.vectors)) *(.text*) *(.rodata*) } > flash
    .ARM.exidx : { *(.ARM.exidx*) } > flash
    .data : ALIGN(4) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > ram AT > flash
    data_image = LOADADDR(.data);
    .bss : { *(.bss*) . = ALIGN(4); bss_end = .; } > ram
    stack_bottom = bss_end;
}
