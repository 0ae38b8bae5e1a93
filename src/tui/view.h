/* tui/view.h: all that the user has chosen to look at, as plain data. Going back restores a copy of it. */
#ifndef TD_TUI_VIEW_H
#define TD_TUI_VIEW_H

#include "query/preset.h"
#include "query/timeline.h"
#include "tui/outline.h"

enum { TD_LINE_SIZE = 512, TD_MAX_PLOTS = 16 };

enum td_frame_rule { TD_RULE_FOCUS, TD_RULE_HIDE, TD_RULE_FOLD, TD_FRAME_RULES };
enum td_comparison { TD_COMPARE_NOT, TD_COMPARE_RANGE, TD_COMPARE_TRACE };

struct td_view {
    enum td_focus pane;
    bool on_timeline;

    struct td_spans selection; /* empty for all time */
    char filter[TD_LINE_SIZE];
    uint32_t only_thread; /* to which the table and the stacks are limited, or TD_NONE */

    struct td_span visible;
    int64_t cursor_ns;
    int64_t anchor_ns;                  /* where the selection that is being made began, or TD_NULL */
    struct td_plot plots[TD_MAX_PLOTS]; /* from the top */
    size_t plot_count;
    struct td_lane lane; /* under the cursor */

    /* The lane that a table was opened from, and to whose rows it is limited. Its plot has no graph if there is none.
     */
    struct td_plot scope_plot;
    struct td_lane scope_lane;

    const struct td_schema *table;
    const char *table_title;
    struct td_pivot pivot;
    bool with_idle;
    size_t hidden_columns; /* scrolled off to the left */

    const struct td_tree_preset *tree;
    bool inverted;
    char frame_rules[TD_FRAME_RULES][TD_LINE_SIZE]; /* regexes, or "" */
    size_t flame_zoom; /* how many of the frames that lead to its cursor lie above its top */
    uint64_t function; /* the key of that whose calls are listed, or 0 for all */
    bool by_total;
    const struct td_column *histogram; /* of the table, or NULL for its first duration */

    enum td_comparison comparison;
    struct td_spans old_selection;
    bool opens_hot_path, opens_sole_groups; /* as soon as the lower pane has its lines */

    uint32_t subject; /* the thread that the chain explains, or TD_NONE */
    bool is_stall;    /* the selection is a hang of that thread */
    td_ids trail;     /* the threads that led to it */

    struct td_outline_state outlines[TD_PANE_COUNT];
};

void td_view_init(struct td_view *view, struct td_source *source);
struct td_view td_view_copy(const struct td_view *view);
void td_view_fini(struct td_view *view);

void td_view_use_preset(struct td_view *view, const struct td_preset *preset);
/* Shows a table's rows, ungrouped. */
void td_view_use_table(struct td_view *view, const struct td_schema *schema);
static inline bool td_pane_has_tree(enum td_focus pane)
{
    return pane == TD_FOCUS_STACKS || pane == TD_FOCUS_FLAME || pane == TD_FOCUS_FUNCTIONS;
}

/* The table that the lower pane is made from, or NULL. */
const struct td_schema *td_view_schema(const struct td_view *view);
/* Whether it shows anything of the table `events`. */
bool td_view_needs_events(const struct td_view *view);
/* Folds a pane's lines and puts its cursor at the top. */
void td_view_reset_outline(struct td_view *view, enum td_focus pane);
/* From the selection's start to its end, or the whole trace. */
struct td_span td_view_span(const struct td_view *view, const struct td_trace *trace);
/* Shows `length_ns` of the trace, with `time_ns` at `percent` of the width if the trace's ends allow. */
void td_view_show(struct td_view *view, const struct td_trace *trace, int64_t length_ns, int64_t time_ns,
                  int64_t percent);

#endif
