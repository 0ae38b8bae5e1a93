/* cli/svg.h: a flame graph as a picture. It has no scripts; each box tells of itself when it is pointed at. */
#ifndef TD_CLI_SVG_H
#define TD_CLI_SVG_H

#include "query/tree.h"

void td_print_svg(struct td_tree *tree, const char *title);

#endif
