libtd_a_SOURCES += \
	%D%/basis.c %D%/basis.h \
	%D%/elf.c %D%/elf.h \
	%D%/kallsyms.c %D%/kallsyms.h \
	%D%/names.c %D%/names.h \
	%D%/symtab.c %D%/symtab.h
