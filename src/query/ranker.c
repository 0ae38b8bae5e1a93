#include "query/ranker.h"

#include "query/scan.h"
#include "query/value.h"

static void mark_values(void *context, size_t worker, struct td_batch batch)
{
    const struct td_ranker *ranker = context;
    int64_t values[TD_BLOCK_ROWS];
    (void)worker;
    td_reader_read(&ranker->reader, batch, values);
    for (size_t i = 0; i < batch.count; i++)
        if ((uint64_t)values[i] < ranker->rank_count && !__atomic_load_n(&ranker->ranks[values[i]], __ATOMIC_RELAXED))
            __atomic_store_n(&ranker->ranks[values[i]], 1, __ATOMIC_RELAXED);
}

static bool rank_texts(struct td_ranker *ranker, const struct td_query *query, struct td_error *err)
{
    td_values values = {0};
    td_ids ids = {0};
    ranker->rank_count = td_value_count(query->source, ranker->reader.unit);
    ranker->ranks = td_alloc(ranker->rank_count, sizeof *ranker->ranks);
    if (!td_scan(query, mark_values, ranker, err))
        return false;

    for (uint32_t value = 0; value < ranker->rank_count; value++) {
        if (ranker->ranks[value]) {
            td_vec_push(&values, value);
            td_vec_push(&ids, value);
        }
    }
    td_value_sort(query->source, ranker->reader.unit, false, values.items, ids.items, ids.count);
    for (uint32_t i = 0; i < ids.count; i++)
        ranker->ranks[ids.items[i]] = i;
    td_vec_free(&values);
    td_vec_free(&ids);
    return true;
}

bool td_ranker_init(struct td_ranker *ranker, const struct td_query *query, const struct td_order *order,
                    struct td_error *err)
{
    const struct td_column *by = order->item.key.column;
    *ranker = (struct td_ranker){
        .column = by ? *by : (struct td_column){.unit = TD_UNIT_TIME, .field = query->schema->order}};
    if (!td_reader_init(&ranker->reader, query, (struct td_key){.column = &ranker->column}, err))
        return false;
    ranker->flip = td_value_flip(ranker->reader.unit, by && order->descending);
    return !td_unit_is_text(ranker->reader.unit) || rank_texts(ranker, query, err);
}

void td_ranker_fini(struct td_ranker *ranker)
{
    td_reader_fini(&ranker->reader);
    free(ranker->ranks);
}

TD_VECTORISED static void make_keys(uint64_t *keys, size_t count, uint64_t flip)
{
    for (size_t i = 0; i < count; i++)
        keys[i] = keys[i] == (uint64_t)TD_NULL ? UINT64_MAX : keys[i] ^ flip;
}

void td_ranker_read(const struct td_ranker *ranker, struct td_batch batch, uint64_t *keys)
{
    td_reader_read(&ranker->reader, batch, (int64_t *)keys);
    for (size_t i = 0; ranker->ranks && i < batch.count; i++)
        keys[i] = keys[i] < ranker->rank_count ? ranker->ranks[keys[i]] : (uint64_t)TD_NULL;
    make_keys(keys, batch.count, ranker->flip);
}
