/* read/perf/sockets.c: the rows of `net`, from the tracepoints of sockets and of TCP.
 * Most come in a softirq, on whatever thread it interrupts. So a socket's process is remembered from those that do not.
 */
#include "read/perf/reader.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

/* The places of the fields, as tracepoints.c lists them. */
enum {
    LOCAL_PORT,
    REMOTE_PORT,
    LOCAL,
    REMOTE,
    FAMILY,
    LOCAL_V6,
    REMOTE_V6,
    SOCKET,
    OLD_STATE,
    NEW_STATE,
    PROTOCOL,
    LENGTH = OLD_STATE
};
enum { TRANSFER_SOCKET, TRANSFER_FAMILY, TRANSFER_PROTOCOL, TRANSFER_RESULT, TRANSFER_FLAGS };

struct payload {
    const struct td_perf_event *event;
    struct td_cursor raw;
    bool is_own; /* it came in the thread's own call */
};

static uint64_t value_of(struct payload *payload, size_t field)
{
    return td_perf_field_value(&payload->raw, payload->event->fields[field]);
}

/* An address is given by itself, in a field for each family, or as a sockaddr. */
static uint32_t end_of(struct td_builder *builder, struct payload *payload, size_t side)
{
    struct td_cursor address = td_perf_field_text(payload->raw, payload->event->fields[LOCAL + side]), head = address;
    if (address.left == sizeof(struct sockaddr_in6)) {
        bool is_ipv6 = td_cursor_u16(&head) == AF_INET6;
        td_cursor_skip(&address,
                       is_ipv6 ? offsetof(struct sockaddr_in6, sin6_addr) : offsetof(struct sockaddr_in, sin_addr));
        address.left = is_ipv6 ? sizeof(struct in6_addr) : sizeof(struct in_addr);
    } else if (payload->event->fields[FAMILY].size ? value_of(payload, FAMILY) == AF_INET6 : !td_cursor_u32(&head)) {
        address = td_perf_field_text(payload->raw, payload->event->fields[LOCAL_V6 + side]);
    }
    return td_endpoint_text(builder, address, (uint16_t)value_of(payload, LOCAL_PORT + side));
}

static struct td_perf_socket *socket_at(struct td_perf *perf, uint64_t address)
{
    uint32_t *id = td_map_at(&perf->socket_ids, address);
    if (*id == TD_NONE) {
        *id = (uint32_t)perf->sockets.count;
        td_vec_push(&perf->sockets, (struct td_perf_socket){.process = TD_NONE});
    }
    return &perf->sockets.items[*id];
}

static const char *change_of(uint64_t old_state, uint64_t state)
{
    static const char *const words[] = {
        [TCP_ESTABLISHED] = "accept", [TCP_SYN_SENT] = "connecting",       [TCP_SYN_RECV] = "accepting",
        [TCP_FIN_WAIT1] = "closing",  [TCP_FIN_WAIT2] = "half closed",     [TCP_TIME_WAIT] = "time wait",
        [TCP_CLOSE] = "disconnect",   [TCP_CLOSE_WAIT] = "closed by peer", [TCP_LAST_ACK] = "closing",
        [TCP_LISTEN] = "listen",      [TCP_CLOSING] = "closing",
    };
    if (old_state == TCP_SYN_SENT && (state == TCP_ESTABLISHED || state == TCP_CLOSE))
        return state == TCP_CLOSE ? "connect failed" : "connect";
    return state && state < TD_COUNT(words) ? words[state] : "other";
}

static void read_change(struct td_perf *perf, struct payload *payload, struct td_note *note)
{
    uint64_t state = value_of(payload, NEW_STATE), port = value_of(payload, LOCAL_PORT);
    struct td_perf_socket *socket = socket_at(perf, value_of(payload, SOCKET));
    if (state == TCP_SYN_RECV)
        socket->process = td_map_get(&perf->socket_owners, port);
    else if (payload->is_own)
        socket->process = note->process;
    if (state == TCP_LISTEN)
        *td_map_at(&perf->socket_owners, port) = socket->process;

    note->type = td_builder_text(perf->builder, change_of(value_of(payload, OLD_STATE), state));
    note->process = socket->process;
    if (state == TCP_CLOSE) {
        td_map_remove(&perf->socket_owners, td_pair(note->name, note->detail));
        *socket = (struct td_perf_socket){.process = TD_NONE};
    } else {
        *socket = (struct td_perf_socket){socket->process, note->name, note->detail};
        *td_map_at(&perf->socket_owners, td_pair(note->name, note->detail)) = socket->process;
    }
}

/* False if it moved no data over the network. */
static bool read_transfer(struct td_perf *perf, struct payload *payload, struct td_note *note)
{
    uint64_t family = value_of(payload, TRANSFER_FAMILY), protocol = value_of(payload, TRANSFER_PROTOCOL);
    uint32_t id = td_map_get(&perf->socket_ids, value_of(payload, TRANSFER_SOCKET));
    note->value = (int32_t)value_of(payload, TRANSFER_RESULT);
    note->extra =
        protocol == IPPROTO_TCP ? note->extra : td_builder_text(perf->builder, protocol == IPPROTO_UDP ? "udp" : "ip");
    if (id != TD_NONE) {
        note->name = perf->sockets.items[id].local;
        note->detail = perf->sockets.items[id].remote;
    }
    return (family == AF_INET || family == AF_INET6) && note->value > 0 &&
           !(value_of(payload, TRANSFER_FLAGS) & MSG_PEEK);
}

static bool read_note(struct td_perf *perf, struct payload *payload, struct td_note *note)
{
    enum td_perf_role role = payload->event->role;
    if (role == TD_PERF_SOCKET_TRANSFER)
        return read_transfer(perf, payload, note);
    note->name = end_of(perf->builder, payload, 0);
    note->detail = end_of(perf->builder, payload, 1);
    if (role == TD_PERF_SOCKET_STATE) {
        if (payload->event->fields[PROTOCOL].size && (uint8_t)value_of(payload, PROTOCOL) != IPPROTO_TCP)
            return false;
        read_change(perf, payload, note);
    } else if (!payload->is_own) {
        note->process = td_map_get(&perf->socket_owners, td_pair(note->name, note->detail));
    }
    note->value = role == TD_PERF_SOCKET_SEGMENT ? (int64_t)(uint32_t)value_of(payload, LENGTH) : TD_NULL;
    return role != TD_PERF_SOCKET_SEGMENT || (note->value && !perf->has_receives);
}

bool td_perf_decode_socket(struct td_perf *perf, const struct td_perf_digest *digest, struct td_origin origin)
{
    struct payload payload = {td_perf_event_of(perf, digest), .raw = td_perf_sample_of(perf, digest).raw};
    struct td_note note = td_note_at(perf->builder, td_perf_site(digest, origin));
    payload.is_own =
        !(td_perf_field_value(&payload.raw, payload.event->flags) & (TD_PERF_IN_HARD_INTERRUPT | TD_PERF_IN_SOFTIRQ));
    note.thread = payload.is_own ? note.thread : TD_NONE;
    note.type = payload.event->word;
    note.extra = td_builder_text(perf->builder, "tcp");
    note.stack = td_perf_stack(perf, digest, origin);
    if (read_note(perf, &payload, &note) && !payload.raw.overrun)
        td_note_add(perf->builder, TD_NET, &note);
    return !payload.raw.overrun;
}
