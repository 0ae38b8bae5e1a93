#include "query/filling.h"

size_t td_lane_id_count(const struct td_trace *trace, enum td_lane_kind kind)
{
    const size_t counts[TD_LANE_KINDS] = {1, trace->facts.cpus, trace->tables[TD_PROCESSES].count,
                                          trace->tables[TD_THREADS].count};
    return counts[kind];
}

void td_filling_init(struct td_filling *filling, const struct td_timeline *timeline, struct td_picture *picture)
{
    *filling = (struct td_filling){timeline, picture,
                                   .edges_ns = td_alloc(picture->bins.count + 1, sizeof *filling->edges_ns)};
    for (size_t i = 0; i <= picture->bins.count; i++)
        filling->edges_ns[i] = td_bins_edge(picture->bins, i);
}

void td_filling_add_lane(struct td_filling *filling, uint32_t position)
{
    const struct td_lane *lane = &filling->picture->lanes[position];
    size_t limit = td_lane_id_count(&filling->timeline->query.source->trace, lane->kind);
    if (!filling->has_kind[lane->kind])
        filling->lane_of[lane->kind] = td_alloc(limit, sizeof(uint32_t));
    filling->has_kind[lane->kind] = true;
    if (lane->kind == TD_LANE_VALUE)
        *td_map_at(&filling->value_lanes, td_lane_key(lane)) = position;
    else if (lane->id < limit)
        filling->lane_of[lane->kind][lane->id] = position + 1;
}

void td_filling_fini(struct td_filling *filling)
{
    for (size_t kind = 0; kind < TD_LANE_KINDS; kind++)
        free(filling->lane_of[kind]);
    td_map_fini(&filling->value_lanes);
    free(filling->edges_ns);
}

static void place_by_values(const struct td_filling *filling, struct td_batch batch, uint32_t *lanes)
{
    const struct td_reader *splits = filling->timeline->splits;
    int64_t values[TD_BLOCK_ROWS], ids[TD_BLOCK_ROWS];
    td_reader_read(&splits[0], batch, values);
    if (splits[1].column)
        td_reader_read(&splits[1], batch, ids);
    else
        memset(ids, 0, batch.count * sizeof *ids);
    for (size_t i = 0; i < batch.count; i++)
        lanes[i] = i && values[i] == values[i - 1] && ids[i] == ids[i - 1]
                       ? lanes[i - 1]
                       : td_map_get(&filling->value_lanes,
                                    td_lane_key(&(struct td_lane){TD_LANE_VALUE, .values = {values[i], ids[i]}}));
}

void td_filling_place(const struct td_filling *filling, enum td_lane_kind kind, struct td_batch batch, uint32_t *lanes)
{
    const struct td_query *query = &filling->timeline->query;
    const struct td_trace *trace = &query->source->trace;
    const uint32_t *lane_of = filling->lane_of[kind];
    int64_t ids[TD_BLOCK_ROWS];
    if (kind == TD_LANE_VALUE) {
        place_by_values(filling, batch, lanes);
    } else if (kind == TD_LANE_TOTAL) {
        for (size_t i = 0, lane = *lane_of - 1; i < batch.count; i++)
            lanes[i] = (uint32_t)lane;
    } else {
        td_table_read(td_query_table(query),
                      kind == TD_LANE_CPU ? td_schema_column(query->schema, "cpu")->field : query->schema->thread,
                      batch, ids);
        for (size_t i = 0; kind == TD_LANE_PROCESS && i < batch.count; i++)
            ids[i] = (uint64_t)ids[i] < trace->tables[TD_THREADS].count ? td_process_of_thread(trace, (uint32_t)ids[i])
                                                                        : TD_NULL;
        for (size_t i = 0, limit = td_lane_id_count(trace, kind); i < batch.count; i++)
            lanes[i] = (uint64_t)ids[i] < limit ? lane_of[ids[i]] - 1 : TD_NONE;
    }
}
