/* query/looks.h: a timeline's lanes as text: their names, their amounts, and one character for each bin. */
#ifndef TD_QUERY_LOOKS_H
#define TD_QUERY_LOOKS_H

#include "query/timeline.h"

enum td_look {
    TD_LOOK_NOTHING,
    TD_LOOK_RUNNING,
    TD_LOOK_READY,
    TD_LOOK_WAITING,
    TD_LOOK_LOST,
    TD_LOOK_BAR,
    TD_LOOK_LABEL
};

struct td_cell {
    enum td_look look;
    char glyph[5];
};

/* One line of a lane that is `height` lines high, counted from the top. */
struct td_lane_line {
    const struct td_timeline *timeline;
    const struct td_picture *picture;
    size_t lane;
    int line, height;
    bool ascii;
};

/* How many lines the lane asks for. */
int td_lane_height(const struct td_plot *plot, const struct td_lane *lane);
/* Fills a cell for each bin. */
void td_lane_draw(struct td_lane_line line, struct td_cell *cells);
/* Appends what stands beside that line: the lane's name, or its scale. */
void td_lane_add_margin(struct td_lane_line line, struct td_text *text);
void td_lane_add_name(const struct td_timeline *timeline, const struct td_lane *lane, struct td_text *text);
/* Appends an amount that the lane has in `length_ns`: in at most five characters if `is_brief`. */
void td_lane_add_amount(const struct td_timeline *timeline, const struct td_lane *lane, int64_t amount,
                        int64_t length_ns, bool is_brief, struct td_text *text);

#endif
