/* model/methods.h: generated code that the trace itself names, as .NET does. Most names come only at its end. */
#ifndef TD_MODEL_METHODS_H
#define TD_MODEL_METHODS_H

#include "base/map.h"
#include "base/memory.h"
#include "base/spans.h"
#include "model/rows.h"

struct td_builder;

struct td_method {
    uint64_t start, size;
    uint64_t owner;      /* the runtime's id of the module that it belongs to */
    struct td_span life; /* as far as the trace shows */
    uint32_t process, name;
};

struct td_methods {
    TD_VEC(struct td_method) all;
    struct td_map live, owner_names; /* by process and start; by process and owner */
    struct td_map unloaders;         /* the processes that have dropped a method */
};

/* Does nothing if it is there already. */
void td_method_add(struct td_builder *builder, struct td_method method);
/* Its address may be used again from now on. */
void td_method_end(struct td_builder *builder, struct td_method method, int64_t time_ns);
void td_method_name_owner(struct td_builder *builder, uint32_t process, uint64_t owner, uint32_t name);
/* Call once, before the next. */
void td_methods_settle(struct td_methods *methods);
/* Replaces a frame that lies in no image, if it lay in a method. */
void td_methods_resolve(struct td_builder *builder, uint32_t process, int64_t time_ns, struct td_frame *frame);
void td_methods_fini(struct td_methods *methods);

#endif
