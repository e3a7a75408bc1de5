/* Everything is in flash. The firmware keeps its data on the stack. */
ENTRY(reset)
SECTIONS
{
    .text 0 : { KEEP(*(.vectors)) *(.text*) *(.rodata*) }
}
