#include "symbols/download.h"

#include "base/kept.h"
#include "base/units.h"
#include "store/cache.h"

#include <ctype.h>
#include <curl/curl.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    MISS_HOURS = 12,
    USUAL_TIMEOUT_S = 30,
    MOST_FAILURES = 4, /* in a row */
    FIRST_SERVER_ERROR = 500,
    MOST_REDIRECTS = 5,
    SPARE_DISK_BYTES = 256 << 20,
    LARGEST_FILE_GB = 16,
    NOT_FOUND = 404,
    FIRST_ERROR = 400,
};

/* libcurl and all that it needs take longer to load than a trace does to open, so it is loaded at its first use. */
static struct {
    CURL *(*easy_init)(void);
    CURLcode (*easy_setopt)(CURL *, CURLoption, ...);
    CURLcode (*easy_perform)(CURL *);
    CURLcode (*easy_getinfo)(CURL *, CURLINFO, ...);
    const char *(*easy_strerror)(CURLcode);
    CURL *handle; /* kept, with its connections */
} curl;

static bool load_curl(struct td_error *err)
{
    void *library = curl.handle ? NULL : dlopen("libcurl.so.4", RTLD_NOW);
    if (!library)
        return curl.handle || td_fail(err, TD_ERR_SYSTEM, "downloads need libcurl: %s", dlerror());
#define LOAD(name) memcpy(&curl.name, &(void *){dlsym(library, "curl_" #name)}, sizeof curl.name)
    LOAD(easy_init), LOAD(easy_setopt), LOAD(easy_perform), LOAD(easy_getinfo), LOAD(easy_strerror);
#undef LOAD
    curl.handle = curl.easy_init();
    return curl.handle || td_fail(err, TD_ERR_SYSTEM, "libcurl cannot start");
}

char *td_url_of(const char *server, const char *const *parts)
{
    struct td_text url = {0};
    td_text_add(&url, server);
    while (url.length && url.bytes[url.length - 1] == '/')
        td_text_truncate(&url, url.length - 1);
    for (; *parts; parts++) {
        td_text_add(&url, "/");
        for (const unsigned char *letter = (const unsigned char *)*parts; *letter; letter++)
            td_text_printf(&url, (*letter < 0x80 && isalnum(*letter)) || strchr("._-", *letter) ? "%c" : "%%%02X",
                           *letter);
    }
    return url.bytes;
}

static const char *host_of(const char *url)
{
    return strstr(url, "//") + strlen("//");
}

void td_url_add_shown(const char *url, struct td_text *text)
{
    const char *host = host_of(url), *at = memrchr(host, '@', strcspn(host, "/"));
    td_text_append(text, url, (size_t)(host - url));
    td_text_add_clean(text, at ? at + 1 : host);
}

struct transfer {
    const struct td_search *search;
    int fd;
    uint64_t size;
    struct td_error error;
};

static size_t receive(const char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct statvfs disk;
    bool has_room =
        transfer->size >> 30 < LARGEST_FILE_GB && (fstatvfs(transfer->fd, &disk) != 0 || !disk.f_blocks ||
                                                   (uint64_t)disk.f_bavail * disk.f_frsize > SPARE_DISK_BYTES);
    bool ok = has_room ? td_file_write_at(transfer->fd, bytes, size * count, transfer->size, &transfer->error)
                       : td_fail(&transfer->error, TD_ERR_SYSTEM, "no room for it in the cache");
    transfer->size += size * count;
    return ok ? size * count : 0;
}

static int report(void *context, curl_off_t total, curl_off_t done, curl_off_t total_sent, curl_off_t sent)
{
    struct transfer *transfer = context;
    (void)total_sent;
    (void)sent;
    return !td_progress_report(transfer->search->progress, "Downloading", (uint64_t)done,
                               (uint64_t)TD_MAX(total, done + 1), &transfer->error);
}

static CURLcode perform(struct transfer *transfer, const char *url, long *status)
{
    const char *wanted = getenv("TRACEDIG_DOWNLOAD_TIMEOUT");
    int64_t timeout_s;
    if (!wanted || !td_parse_integer(wanted, &timeout_s) || timeout_s <= 0)
        timeout_s = USUAL_TIMEOUT_S;
#define SET(option, value) curl.easy_setopt(curl.handle, CURLOPT_##option, value)
    SET(URL, url);
    SET(PROTOCOLS_STR, "http,https");
    SET(REDIR_PROTOCOLS_STR, "http,https");
    SET(FOLLOWLOCATION, 1L);
    SET(MAXREDIRS, (long)MOST_REDIRECTS);
    SET(FAILONERROR, 1L);
    SET(NOSIGNAL, 1L);
    SET(ACCEPT_ENCODING, "");
    SET(USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    SET(CONNECTTIMEOUT, (long)timeout_s);
    SET(LOW_SPEED_TIME, (long)timeout_s);
    SET(LOW_SPEED_LIMIT, 100L);
    SET(WRITEFUNCTION, receive);
    SET(WRITEDATA, transfer);
    SET(XFERINFOFUNCTION, report);
    SET(XFERINFODATA, transfer);
    SET(NOPROGRESS, 0L);
#undef SET
    CURLcode code = curl.easy_perform(curl.handle);
    curl.easy_getinfo(curl.handle, CURLINFO_RESPONSE_CODE, status);
    return code;
}

static void give_up(const struct td_search *search, const char *url, const char *reason)
{
    char *server = td_format("%.*s", (int)((size_t)(host_of(url) - url) + strcspn(host_of(url), "/")), url);
    struct td_text sentence = {0};
    td_text_add(&sentence, "Nothing more was asked of ");
    td_url_add_shown(server, &sentence);
    td_text_printf(&sentence, ": %s.", reason);
    td_basis_add_notice(&search->findings->basis, sentence.bytes);
    td_text_fini(&sentence);
    free(server);
}

/* The file has no name until it has been checked, so nothing is left of one that breaks off. */
static bool fetch(const struct td_search *search, const char *url, struct td_cache_entry *scratch,
                  struct td_mapping *file, bool *is_missing, struct td_error *err)
{
    uint64_t server = XXH3_64bits(url, (size_t)(host_of(url) - url) + strcspn(host_of(url), "/"));
    struct transfer transfer = {search, .fd = -1};
    long status = 0;
    uint32_t *failures = td_map_at(&search->library->server_failures, server);
    *failures = *failures == TD_NONE ? 0 : *failures;
    if (*failures >= MOST_FAILURES)
        return td_fail(err, TD_ERR_SYSTEM, "not asked, since the server failed before");
    if (!load_curl(err) || !td_cache_scratch(scratch, &transfer.fd, err))
        return false;

    CURLcode code = perform(&transfer, url, &status);
    bool ok = code == CURLE_OK && td_mapping_open_copy(file, transfer.fd, &transfer.error);
    close(transfer.fd);
    *is_missing = status == NOT_FOUND;
    bool is_silent = code != CURLE_OK && !status && transfer.error.code == TD_OK;
    *failures = is_silent ? MOST_FAILURES : status >= FIRST_SERVER_ERROR ? *failures + 1 : 0;
    if (*failures >= MOST_FAILURES)
        give_up(search, url, is_silent ? curl.easy_strerror(code) : "it answers with errors");
    if (ok || transfer.error.code != TD_OK) {
        *err = transfer.error;
        return ok;
    }
    if (status >= FIRST_ERROR)
        return td_fail(err, TD_ERR_SYSTEM, *is_missing ? "not there (HTTP %ld)" : "refused (HTTP %ld)", status);
    return td_fail(err, TD_ERR_SYSTEM, "%s", curl.easy_strerror(code));
}

/* A miss is an empty file that is named after the URL. */
static void download(const struct td_search *search, struct td_wanted *wanted, const char *url, const char *shown)
{
    char *path =
        td_format("%s/misses/%016" PRIx64, search->library->downloads, (uint64_t)XXH3_64bits(url, strlen(url)));
    struct td_cache_entry miss;
    struct td_mapping file;
    struct td_error why_not;
    struct stat status;
    bool is_missing = false;
    td_cache_entry_beside(&miss, path, "");
    td_make_folder(miss.folder);
    if (stat(path, &status) == 0 && time(NULL) - status.st_mtime < MISS_HOURS * 3600L)
        td_search_note(search, shown, "not there when it was asked lately");
    else if (!fetch(search, url, &miss, &file, &is_missing, &why_not))
        td_search_note(search, shown, why_not.message);
    else
        td_search_offer(search, wanted, shown, file);

    int fd;
    if (is_missing && td_cache_draft(&miss, &fd, &why_not)) {
        td_cache_publish(&miss, &why_not);
        close(fd);
    }
    td_cache_entry_fini(&miss);
    free(path);
}

bool td_search_url(const struct td_search *search, struct td_wanted *wanted, const char *url)
{
    struct td_text shown = {0};
    td_url_add_shown(url, &shown);
    search->findings->has_servers_left |= !search->uses_network;
    if (!search->uses_network)
        td_search_note(search, shown.bytes, "not asked without --download-symbols");
    else if (!search->library->downloads)
        td_search_note(search, shown.bytes, "there is no cache to download to; --cache-dir names one");
    else if (!wanted->place && !td_search_is_cancelled(search))
        download(search, wanted, url, shown.bytes);
    td_text_fini(&shown);
    return wanted->place != NULL;
}
