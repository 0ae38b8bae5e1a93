/* read/etl/catalog.h: the shapes of events that are not built in: from the descriptions that a merge adds, from the
 * manifests that programs log or the user names, and from the schemas that TraceLogging events carry. */
#ifndef TD_READ_ETL_CATALOG_H
#define TD_READ_ETL_CATALOG_H

#include "read/etl/property.h"
#include "read/etl/record.h"

/* A logged manifest that has not come whole yet. */
struct td_etl_draft {
    struct td_text xml;
    uint16_t next_chunk;
};

struct td_etl_catalog {
    struct td_etl_shapes shapes;
    TD_VEC(struct td_etl_shape) all;
    struct td_map ids, provider_names, draft_ids, learnt;
    TD_VEC(struct td_etl_draft) drafts;
};

void td_etl_catalog_init(struct td_etl_catalog *catalog);
void td_etl_catalog_fini(struct td_etl_catalog *catalog);

/* Does nothing unless the record describes other events. */
void td_etl_catalog_learn(struct td_etl_catalog *catalog, const struct td_etl_record *record);
/* NULL if it knows none. Valid until the next call. */
const struct td_etl_shape *td_etl_catalog_find(struct td_etl_catalog *catalog, const struct td_etl_record *record);
/* A provider's name, or else its GUID, which is then in `scratch`. */
const char *td_etl_catalog_provider(const struct td_etl_catalog *catalog, struct td_cursor guid,
                                    struct td_text *scratch);

/* For those who read descriptions. */
uint64_t td_etl_guid_key(struct td_cursor guid);
/* Names the shape "TASK/OPCODE", or as much of that as there is. Its properties are those from `first_property` on. */
void td_etl_catalog_add(struct td_etl_catalog *catalog, uint64_t key, struct td_etl_shape shape, const char *task,
                        const char *opcode);

static inline uint64_t td_etl_event_key(uint64_t provider, uint16_t id, uint8_t version)
{
    return td_hash_add(provider, td_pair(id, version));
}

/* manifest.c. The XML may be in UTF-8 or UTF-16. */
bool td_etl_manifest_read(struct td_etl_catalog *catalog, struct td_cursor xml, struct td_error *err);
/* tracelogging.c */
void td_etl_schema_read(struct td_etl_catalog *catalog, uint64_t key, const struct td_etl_record *record);

#endif
