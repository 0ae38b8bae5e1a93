tracedig_SOURCES += \
	%D%/actions.c %D%/actions.h \
	%D%/app.c %D%/app.h \
	%D%/chain.c \
	%D%/config.c %D%/config.h \
	%D%/draw.c \
	%D%/editor.c \
	%D%/frame.c \
	%D%/hangs.c \
	%D%/input.c \
	%D%/keymap.c \
	%D%/lanes.c \
	%D%/navigate.c \
	%D%/outline.c %D%/outline.h \
	%D%/overlay.h \
	%D%/page.c \
	%D%/picker.c \
	%D%/plots.c \
	%D%/prompt.c \
	%D%/readout.c \
	%D%/stack_box.c %D%/stack_box.h \
	%D%/stacks.c \
	%D%/table.c \
	%D%/term.c %D%/term.h \
	%D%/theme.c %D%/theme.h \
	%D%/timeline.c \
	%D%/tui.c %D%/tui.h \
	%D%/view.c %D%/view.h
