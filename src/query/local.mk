libtd_a_SOURCES += \
	%D%/filter.c %D%/filter.h \
	%D%/group.c \
	%D%/lacks.c %D%/lacks.h \
	%D%/pivot.c %D%/pivot.h \
	%D%/preset.c %D%/preset.h \
	%D%/query.h \
	%D%/range.c %D%/range.h \
	%D%/reader.c %D%/reader.h \
	%D%/regex.c %D%/regex.h \
	%D%/result.c %D%/result.h \
	%D%/scan.c %D%/scan.h \
	%D%/source.c %D%/source.h \
	%D%/spec.c %D%/spec.h \
	%D%/test.c %D%/test.h \
	%D%/timeline.c %D%/timeline.h \
	%D%/tree.c %D%/tree.h \
	%D%/value.c %D%/value.h
