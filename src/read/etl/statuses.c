/* read/etl/statuses.c: the names of the common NTSTATUS codes, without their "STATUS_". */
#include "read/etl/reader.h"

#include <stdio.h>

static const struct {
    uint32_t code;
    const char *name;
} statuses[] = {
    {0x00000000, "SUCCESS"},
    {0x00000102, "TIMEOUT"},
    {0x00000103, "PENDING"},
    {0x00000104, "REPARSE"},
    {0x00000108, "OPLOCK_BREAK_IN_PROGRESS"},
    {0x0000010b, "NOTIFY_CLEANUP"},
    {0x0000010c, "NOTIFY_ENUM_DIR"},
    {0x0000012a, "FILE_LOCKED_WITH_ONLY_READERS"},
    {0x0000012b, "FILE_LOCKED_WITH_WRITERS"},
    {0x80000005, "BUFFER_OVERFLOW"},
    {0x80000006, "NO_MORE_FILES"},
    {0x8000001a, "NO_MORE_ENTRIES"},
    {0x8000002d, "STOPPED_ON_SYMLINK"},
    {0xc0000001, "UNSUCCESSFUL"},
    {0xc0000002, "NOT_IMPLEMENTED"},
    {0xc0000003, "INVALID_INFO_CLASS"},
    {0xc0000004, "INFO_LENGTH_MISMATCH"},
    {0xc0000005, "ACCESS_VIOLATION"},
    {0xc0000008, "INVALID_HANDLE"},
    {0xc000000d, "INVALID_PARAMETER"},
    {0xc000000e, "NO_SUCH_DEVICE"},
    {0xc000000f, "NO_SUCH_FILE"},
    {0xc0000010, "INVALID_DEVICE_REQUEST"},
    {0xc0000011, "END_OF_FILE"},
    {0xc0000013, "NO_MEDIA_IN_DEVICE"},
    {0xc0000017, "NO_MEMORY"},
    {0xc0000022, "ACCESS_DENIED"},
    {0xc0000023, "BUFFER_TOO_SMALL"},
    {0xc0000033, "OBJECT_NAME_INVALID"},
    {0xc0000034, "OBJECT_NAME_NOT_FOUND"},
    {0xc0000035, "OBJECT_NAME_COLLISION"},
    {0xc000003a, "OBJECT_PATH_NOT_FOUND"},
    {0xc0000043, "SHARING_VIOLATION"},
    {0xc0000054, "FILE_LOCK_CONFLICT"},
    {0xc0000055, "LOCK_NOT_GRANTED"},
    {0xc0000056, "DELETE_PENDING"},
    {0xc000006d, "LOGON_FAILURE"},
    {0xc000007f, "DISK_FULL"},
    {0xc000009a, "INSUFFICIENT_RESOURCES"},
    {0xc00000a3, "DEVICE_NOT_READY"},
    {0xc00000b5, "IO_TIMEOUT"},
    {0xc00000ba, "FILE_IS_A_DIRECTORY"},
    {0xc00000bb, "NOT_SUPPORTED"},
    {0xc00000be, "BAD_NETWORK_PATH"},
    {0xc00000c9, "NETWORK_NAME_DELETED"},
    {0xc00000cc, "BAD_NETWORK_NAME"},
    {0xc00000e2, "OPLOCK_NOT_GRANTED"},
    {0xc0000101, "DIRECTORY_NOT_EMPTY"},
    {0xc0000103, "NOT_A_DIRECTORY"},
    {0xc0000120, "CANCELLED"},
    {0xc0000121, "CANNOT_DELETE"},
    {0xc000014b, "PIPE_BROKEN"},
    {0xc000017c, "KEY_DELETED"},
    {0xc0000185, "IO_DEVICE_ERROR"},
    {0xc000020d, "CONNECTION_RESET"},
    {0xc0000225, "NOT_FOUND"},
    {0xc0000236, "CONNECTION_REFUSED"},
    {0xc000023c, "NETWORK_UNREACHABLE"},
    {0xc000023d, "HOST_UNREACHABLE"},
    {0xc0000275, "NOT_A_REPARSE_POINT"},
};

uint32_t td_etl_status(struct td_builder *builder, uint32_t code)
{
    char unnamed[16];
    for (size_t i = 0; i < TD_COUNT(statuses); i++)
        if (statuses[i].code == code)
            return td_builder_text(builder, statuses[i].name);
    snprintf(unnamed, sizeof unnamed, "0x%08x", code);
    return td_builder_text(builder, unnamed);
}
