/* symbols/undecorate.h: the name in a symbol that Microsoft's C++ compiler decorated, without its type. */
#ifndef TD_SYMBOLS_UNDECORATE_H
#define TD_SYMBOLS_UNDECORATE_H

#include "base/memory.h"

/* "?push@?$stack@H@app@@QEAAXH@Z" gives "app::stack<int>::push", for the caller to free. NULL if it is not understood.
 */
char *td_undecorate(const char *symbol);

#endif
