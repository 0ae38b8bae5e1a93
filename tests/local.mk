check_PROGRAMS = %D%/unit/run %D%/unit/queries
%C%_unit_run_SOURCES = %D%/unit/units.c %D%/unit/testing.h
%C%_unit_run_LDADD = libtd.a $(CORE_LIBS) -lcmocka
%C%_unit_queries_SOURCES = %D%/unit/queries.c %D%/unit/testing.h
%C%_unit_queries_LDADD = $(%C%_unit_run_LDADD)

EXTRA_DIST += %D%/fixtures %D%/support %D%/workload %D%/pictures.py %D%/run.py \
	%D%/test_views.py %D%/test_habits.py %D%/scorecard.py %D%/trim_kallsyms.py \
	%D%/test_elf.py %D%/test_forms.py %D%/test_pdb.py %D%/test_unwind.py \
	%D%/test_commands.py %D%/test_corpus.py %D%/test_etl.py %D%/test_events.py %D%/test_files.py \
	%D%/test_graphs.py %D%/test_perf.py %D%/test_scale.py %D%/test_screens.py %D%/test_tables.py %D%/test_why.py

# `make check ONLY=test_etl` runs some of the Python tests.
check-local: $(check_PROGRAMS) tracedig
	%D%/unit/run
	%D%/unit/queries
	TRACEDIG=$(abs_builddir)/tracedig python3 $(srcdir)/%D%/run.py $(ONLY)
