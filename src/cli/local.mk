tracedig_SOURCES += \
	%D%/cache.c \
	%D%/commands.h \
	%D%/encode.c %D%/encode.h \
	%D%/hangs.c \
	%D%/info.c \
	%D%/main.c \
	%D%/options.c %D%/options.h \
	%D%/output.c %D%/output.h \
	%D%/pack.c \
	%D%/query.c \
	%D%/report.c \
	%D%/session.c \
	%D%/stacks.c \
	%D%/symbols.c \
	%D%/tables.c \
	%D%/timeline.c \
	%D%/why.c
