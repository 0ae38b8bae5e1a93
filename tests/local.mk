check_PROGRAMS = %D%/unit/run
%C%_unit_run_SOURCES = %D%/unit/units.c
%C%_unit_run_LDADD = libtd.a $(CORE_LIBS) -lcmocka

EXTRA_DIST += %D%/fixtures %D%/support %D%/workload %D%/run.py %D%/scorecard.py %D%/trim_kallsyms.py \
	%D%/test_commands.py %D%/test_corpus.py %D%/test_etl.py %D%/test_files.py %D%/test_perf.py \
	%D%/test_screens.py %D%/test_why.py

check-local: %D%/unit/run tracedig
	%D%/unit/run
	TRACEDIG=$(abs_builddir)/tracedig python3 $(srcdir)/%D%/run.py
