#include "query/listing.h"

#include "base/best.h"
#include "query/ranker.h"
#include "query/scan.h"

#include <pthread.h>

enum {
    LEAST_WINDOW = 2048,
    GROWTH = 16,
    /* The largest window is this many rows, or this fraction of the list if that is more. */
    ROOMY_WINDOW = 1 << 19,
    MOST_SCANS = 16,
    /* A new window keeps this much of the last, since a screen shows the rows on both sides of its cursor. */
    OVERLAP = 512,
};

struct td_listing {
    struct td_query query;
    struct td_order order;
    struct td_ranker ranker;
    size_t count, first;
    td_ids window; /* the rows from position `first` on */
};

/* One scan. Going backwards, every bit of the entries is turned over. */
struct search {
    const struct td_ranker *ranker;
    struct td_entry from; /* the first that is wanted */
    uint64_t turn;
    pthread_mutex_t lock; /* of what follows */
    struct td_best best;
    size_t count, before;
};

static void search_batch(void *context, size_t worker, struct td_batch batch)
{
    struct search *search = context;
    const struct td_entry from = search->from;
    uint64_t keys[TD_BLOCK_ROWS], turn = search->turn;
    uint32_t ids[TD_BLOCK_ROWS];
    size_t kept = 0, before = 0;
    (void)worker;

    pthread_mutex_lock(&search->lock);
    uint64_t bar = search->best.bar.key;
    pthread_mutex_unlock(&search->lock);
    td_ranker_read(search->ranker, batch, keys);
    for (size_t i = 0; i < batch.count; i++) {
        const struct td_entry entry = {keys[i] ^ turn, batch.rows[i] ^ (uint32_t)turn};
        if (td_entry_precedes(entry, from)) {
            before++;
        } else if (entry.key <= bar) {
            keys[kept] = entry.key;
            ids[kept++] = entry.id;
        }
    }
    pthread_mutex_lock(&search->lock);
    for (size_t i = 0; i < kept; i++)
        td_best_add(&search->best, (struct td_entry){keys[i], ids[i]});
    search->count += batch.count;
    search->before += before;
    pthread_mutex_unlock(&search->lock);
}

/* Makes the window `size` rows that start, or going backwards end, with `row`; or with an end of the list. */
static bool fetch(struct td_listing *listing, uint32_t row, bool backwards, size_t size, struct td_error *err)
{
    struct search search = {&listing->ranker, .turn = backwards ? UINT64_MAX : 0, PTHREAD_MUTEX_INITIALIZER,
                            td_best_of(size)};
    td_ids *window = &listing->window;
    if (!listing->ranker.reader.column && !td_ranker_init(&listing->ranker, &listing->query, &listing->order, err))
        return false;
    if (row != TD_NONE) {
        td_ranker_read(&listing->ranker, (struct td_batch){&row, 1, TD_ADJACENT}, &search.from.key);
        search.from = (struct td_entry){search.from.key ^ search.turn, row ^ (uint32_t)search.turn};
    }
    bool ok = td_scan(&listing->query, search_batch, &search, err);

    td_best_finish(&search.best, window);
    for (size_t low = 0, high = window->count; backwards && low < high--; low++) {
        uint32_t later = ~window->items[low];
        window->items[low] = ~window->items[high];
        window->items[high] = later;
    }
    listing->first = backwards ? search.count - search.before - window->count : search.before;
    listing->count = listing->query.is_urgent ? listing->count : search.count;
    pthread_mutex_destroy(&search.lock);
    return ok;
}

struct td_listing *td_listing_from(const struct td_query *query, const struct td_order *order, size_t count,
                                   td_ids first)
{
    struct td_listing *listing = td_alloc(1, sizeof *listing);
    *listing = (struct td_listing){*query, *order, .count = count, .window = first};
    listing->query.is_urgent = true;
    return listing;
}

struct td_listing *td_listing_new(const struct td_query *query, const struct td_order *order, size_t wanted,
                                  struct td_error *err)
{
    struct td_listing *listing = td_listing_from(query, order, 0, (td_ids){0});
    listing->query.is_urgent = false;
    if (!fetch(listing, TD_NONE, false, TD_CLAMP(wanted, 1, ROOMY_WINDOW), err)) {
        td_listing_free(listing);
        return NULL;
    }
    listing->query.is_urgent = true;
    return listing;
}

void td_listing_free(struct td_listing *listing)
{
    if (!listing)
        return;
    td_ranker_fini(&listing->ranker);
    td_vec_free(&listing->window);
    free(listing);
}

size_t td_listing_count(const struct td_listing *listing)
{
    return listing->count;
}

/* Moves the window towards `position`, from where it is or from the nearer end. False if it does not get nearer. */
static bool approach(struct td_listing *listing, size_t position)
{
    const td_ids *window = &listing->window;
    size_t first = listing->first, past = first + window->count, overlap = TD_MIN(window->count, OVERLAP);
    size_t distance = position < first ? first - position : position - past;
    size_t from_end = TD_MIN(position, listing->count - 1 - position),
           most = TD_MAX(ROOMY_WINDOW, listing->count / MOST_SCANS);
    struct td_error err;

    if (from_end < distance || !overlap)
        return fetch(listing, TD_NONE, from_end != position, TD_MIN(from_end + LEAST_WINDOW, most), &err) &&
               window->count;
    size_t size = TD_MIN(TD_MAX(window->count * GROWTH, distance + LEAST_WINDOW), most);
    if (position < first)
        return fetch(listing, window->items[overlap - 1], true, size, &err) && listing->first < first;
    return fetch(listing, window->items[window->count - overlap], false, size, &err) &&
           listing->first + window->count > past;
}

struct td_batch td_listing_rows(struct td_listing *listing, size_t position)
{
    static const uint32_t any_row = 0; /* for a list whose query has changed under it */
    for (int scans = 0; position - listing->first >= listing->window.count; scans++)
        if (scans > MOST_SCANS || !approach(listing, position))
            return (struct td_batch){&any_row, 1, TD_SCATTERED};
    position -= listing->first;
    return (struct td_batch){listing->window.items + position, listing->window.count - position, TD_SCATTERED};
}

size_t td_listing_find(struct td_listing *listing, uint32_t row)
{
    struct td_error err;
    for (size_t i = 0; i < listing->window.count; i++)
        if (listing->window.items[i] == row)
            return listing->first + i;
    bool found = listing->window.count < listing->count && row < td_query_table(&listing->query)->count &&
                 fetch(listing, row, false, LEAST_WINDOW, &err) && listing->window.count &&
                 listing->window.items[0] == row;
    return found ? listing->first : listing->count;
}
