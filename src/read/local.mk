libtd_a_SOURCES += \
	%D%/container.c %D%/container.h \
	%D%/etl/etl.c \
	%D%/etl/events.c \
	%D%/etl/io.c %D%/etl/io.h \
	%D%/etl/lives.c \
	%D%/etl/reader.h \
	%D%/etl/record.c %D%/etl/record.h \
	%D%/etl/streams.c \
	%D%/etl/walks.c %D%/etl/walks.h \
	%D%/etl/xpress.c %D%/etl/xpress.h \
	%D%/format.c %D%/format.h \
	%D%/load.c %D%/load.h \
	%D%/merge.c %D%/merge.h \
	%D%/perf/header.c \
	%D%/perf/io.c \
	%D%/perf/lives.c \
	%D%/perf/order.c \
	%D%/perf/perf.c \
	%D%/perf/reader.h \
	%D%/perf/record.c %D%/perf/record.h \
	%D%/perf/samples.c \
	%D%/perf/survey.c \
	%D%/perf/switches.c \
	%D%/perf/tracepoints.c
