libtd_a_SOURCES += \
	%D%/cache.c %D%/cache.h \
	%D%/index.c %D%/index.h \
	%D%/memo.c %D%/memo.h \
	%D%/shelf.c %D%/shelf.h \
	%D%/strings.c %D%/strings.h \
	%D%/table.c %D%/table.h \
	%D%/trie.c %D%/trie.h \
	%D%/writer.c %D%/writer.h
