/* read/etl/declared.c: the layout of every event that a trace does not describe itself, and its typed table's decoder.
 * layout.h has the notation, and docs/formats.md says which of them a real file confirms. */
#include "read/etl/reader.h"

#define KERNEL(task) \
    { \
        "Windows Kernel", task "/" \
    }

/* clang-format off */
const struct td_etl_group_name td_etl_group_names[TD_ETL_GROUPS] = {
    [0x00] = KERNEL("EventTrace"), [0x01] = KERNEL("DiskIO"), [0x02] = KERNEL("Memory"), [0x03] = KERNEL("Process"),
    [0x04] = KERNEL("FileIO"), [0x05] = KERNEL("Thread"), [0x06] = KERNEL("TcpIp"), [0x08] = KERNEL("UdpIp"),
    [0x09] = KERNEL("Registry"), [0x0b] = KERNEL("SystemConfig"), [0x0f] = KERNEL("PerfInfo"), [0x10] = KERNEL("Heap"),
    [0x14] = KERNEL("Image"), [0x18] = KERNEL("StackWalk"), [0x1a] = KERNEL("ALPC"),
    [TD_ETL_IMAGE_IDS] = {"KernelTraceControl", "ImageID/"}, [TD_ETL_MERGED_CONFIG] = KERNEL("SysConfig"),
    [TD_ETL_DESCRIPTIONS] = {"KernelTraceControl", "MetaData/"}, [TD_ETL_WIN32K] = {"Microsoft-Windows-Win32k", ""},
    [TD_ETL_MULTI_MAIN] = {"Multi-Main", ""}, [TD_ETL_MULTI_WORKER] = {"Multi-Worker", ""},
    [TD_ETL_MULTI_FRAME_RATE] = {"Multi-FrameRate", ""}, [TD_ETL_MULTI_INPUT] = {"Multi-Input", ""},
    [TD_ETL_RUNTIME] = {"Microsoft-Windows-DotNETRuntime", ""},
    [TD_ETL_RUNTIME_RUNDOWN] = {"Microsoft-Windows-DotNETRuntimeRundown", ""},
};

#define TRANSFERS "0a Read/read, 0b Write/write"
#define TRANSFER "u32 Disk, x32 IrpFlags, u32 Size, pad4, u64 Offset, P FileKey, P Irp, u64 Duration"
#define FLUSH "u32 Disk, x32 IrpFlags, u64 Duration, P Irp"
#define INITS "0c ReadInit, 0d WriteInit, 0f FlushInit"

#define LIVES "01 Start, 02 Stop, 03 DCStart, 04 DCStop"
#define PROCESS "u32 Pid, u32 ParentPid, i32 Session, i32 ExitStatus"
#define PROCESS4 "P Key, " PROCESS ", P PageDirectory, x32 Flags, owner User, astr Name, wstr CommandLine, wstr Package, " \
    "wstr AppId, date ExitTime"
#define THREAD "u32 Pid, u32 Tid | P StackBase, P StackLimit, P UserStackBase, P UserStackLimit"
#define IMAGES "02 Unload, 03 DCStart, 04 DCStop, 0a Load"
#define IMAGE2 "P Base, size Size, u32 Pid, x32 Checksum, x32 TimeDateStamp, u8 SignatureLevel, u8 SignatureType, pad2, " \
    "P DefaultBase, pad16, wstr Path"

#define PDB "P Base, u32 Pid, guid Signature, u32 Age, astr PdbName"
#define CREATE "x32 Options, x32 Attributes, x32 Share, wstr Path"
#define FILE2 "P Irp, size Tid, P FileObject, P FileKey"
#define FILE3 "P Irp, P FileObject, P FileKey"
#define FILE_TRANSFERS "43 Read/read, 44 Write/write"
#define FILE_SIMPLE "41 Cleanup/cleanup, 42 Close/close, 49 Flush/flush"
#define FILE_INFOS "45 SetInfo/set info, 46 Delete/delete, 47 Rename/rename, 4a QueryInfo/query info, 4b FSControl/control"
#define FILE_LISTS "48 DirEnum/list, 4d DirNotify/notify"
#define FILE_LIST "u32 Length, u32 InfoClass, u32 Index, wstr Pattern"

#define REGISTRY_CALLS "0a Create/create, 0b Open/open, 0c Delete/delete, 0d Query/query, 0e SetValue/set value, " \
    "0f DeleteValue/delete value, 10 QueryValue/query value, 11 EnumerateKey/list keys, " \
    "12 EnumerateValueKey/list values, 13 QueryMultipleValue/query values, 14 SetInformation/set info, 15 Flush/flush, " \
    "1a Virtualize/virtualize, 1b Close/close, 1c SetSecurity/set security, 1d QuerySecurity/query security"
#define REGISTRY_KEYS "16 KCBCreate, 17 KCBDelete, 18 KCBRundownBegin, 19 KCBRundownEnd"
#define REGISTRY1 "P Status, P Kcb, u64 Duration, u32 Index, wstr Name"
#define REGISTRY2 "u64 InitialTime, x32 Status, u32 Index, P Kcb, wstr Name"

#define NET(ip) "u32 Pid, u32 Size, " ip " Daddr, " ip " Saddr, port Dport, port Sport | "
#define NET_END "u32 Sequence, P ConnectionId"
#define NET_SEND "u32 StartTime, u32 EndTime, " NET_END
#define NET_OPEN "u16 Mss, u16 Sack, u16 Timestamps, u16 WindowScaling, u32 Window, i16 RcvScale, i16 SndScale, " NET_END

#define WALK "u64 EventTime, u32 Pid, u32 Tid, "
#define INTERRUPT "u64 InitialTime, P Routine"
#define DELAY "u32 SinceInputRemoveMs | u32 SinceOldestInputMs, wstr Class, wstr TopLevelClass, wstr ImagePath, " \
    "u32 Message, x64 WParam"
#define SCOPES(group) \
    {group, 0, "64 Begin", "astr Name, i32 Depth", td_etl_decode_scope}, \
    {group, 0, "65 End", "astr Name, i32 Depth, f32 Ms", td_etl_decode_scope}, \
    {group, 0, "66 Mark/mark", "astr Name", td_etl_decode_mark}
#define METHOD "x64 MethodID, x64 ModuleID, x64 MethodStartAddress, u32 MethodSize, x32 MethodToken, x32 MethodFlags, " \
    "wstr MethodNamespace, wstr MethodName, wstr MethodSignature"
#define MODULE "x64 ModuleID, x64 AssemblyID, x32 ModuleFlags, pad4, wstr ModuleILPath, wstr ModuleNativePath"
#define MOUSE "x32 Flags, i32 X, i32 Y"

const struct td_etl_declaration td_etl_declarations[] = {
    {0x00, 0, "00 Header", "u32 BufferSize, u8 Major, u8 Minor, u16 LogFormat, u32 Build, u32 Cpus, date EndTime, "
     "u32 TimerResolution, u32 MaxFileSize, x32 LogMode, u32 BuffersWritten, u32 StartBuffers, u32 PointerSize, "
     "u32 EventsLost, u32 MHz, P LoggerName, P LogFileName, i32 TimeZoneBias, pad172, date BootTime, u64 PerfFreq, "
     "date StartTime, u32 Clock, u32 BuffersLost, wstr SessionName, wstr Path", NULL},
    {0x00, 0, "05 Extension, 20 EndExtension", "x32 Mask0, x32 Mask1, x32 Mask2, x32 Mask3, x32 Mask4, x32 Mask5, "
     "x32 Mask6, x32 Mask7, u32 Version", NULL},
    {0x00, 0, "08 RundownComplete, 50 PartitionInfo, 52 PartitionInfoV2", "", NULL},

    {0x01, 0, TRANSFERS, TRANSFER, td_etl_decode_disk},
    {0x01, 3, TRANSFERS, TRANSFER ", u32 Tid", td_etl_decode_disk},
    {0x01, 0, "0e FlushBuffers/flush", FLUSH, td_etl_decode_disk},
    {0x01, 3, "0e FlushBuffers/flush", FLUSH ", u32 Tid", td_etl_decode_disk},
    {0x01, 0, INITS, "P Irp", td_etl_decode_disk_init},
    {0x01, 3, INITS, "P Irp, u32 Tid", td_etl_decode_disk_init},
    {0x01, 0, "22 DriverCall", "u32 Major, u32 Minor, P Routine, P FileObject, P Irp, u32 MatchId", td_etl_decode_driver_call},
    {0x01, 0, "34 DriverCompleteRequest/complete", "P Routine, P Irp, u32 MatchId", td_etl_decode_driver_call},
    {0x01, 0, "23 DriverReturn, 35 DriverCompleteRequestReturn", "P Irp, u32 MatchId", td_etl_decode_driver_return},
    {0x01, 0, "25 DriverCompletionRoutine", "P Routine, P Irp, u32 MatchId", NULL},

    {0x02, 0, "0a TransitionFault/transition, 0b DemandZeroFault/demand zero, 0c CopyOnWrite/copy on write, "
     "0d GuardPageFault/guard page, 0f AccessViolation/access violation", "P Address, P Ip", td_etl_decode_soft_fault},
    {0x02, 0, "0e HardPageFault", "P Address, P Ip", NULL},
    {0x02, 0, "20 HardFault/hard", "u64 InitialTime, u64 Offset, P Address, P FileKey, u32 Tid, u32 Size", td_etl_decode_hard_fault},
    {0x02, 0, "62 VirtualAlloc, 63 VirtualFree, 80 VirtualAllocDCStart", "P Base, size Size, u32 Pid, x32 Flags", td_etl_decode_virtual},
    {0x02, 0, "81 VirtualAllocDCStop", "P Base, size Size, u32 Pid, x32 Flags", NULL},

    {0x03, 0, LIVES, "P PageDirectory, " PROCESS ", owner User, astr Name", td_etl_decode_process},
    {0x03, 2, LIVES, "P Key, " PROCESS ", owner User, astr Name, wstr CommandLine", td_etl_decode_process},
    {0x03, 3, LIVES ", 27 Defunct", "P Key, " PROCESS ", P PageDirectory, owner User, astr Name, wstr CommandLine", td_etl_decode_process},
    {0x03, 4, LIVES ", 27 Defunct", PROCESS4, td_etl_decode_process},
    {0x03, 0, "0b Terminate", "u32 Pid", NULL},
    {0x03, 0, "20 PerfCtr/exit, 21 PerfCtrRundown/rundown", "u32 Pid, u32 PageFaults, u32 Handles, pad4, size PeakVirtual, "
     "size PeakWorkingSet, size PeakPagefile, size PeakPagedPool, size PeakNonPagedPool | size Virtual, size WorkingSet, "
     "size Pagefile, size PagedPool, size NonPagedPool, size Private", td_etl_decode_counters},

    {0x04, 0, "00 Name, 20 FileCreate, 23 FileDelete, 24 FileRundown", "P FileKey, wstr Path", td_etl_decode_file_name},
    {0x04, 0, "40 Create/create", "P Irp, size Tid, P FileObject, " CREATE, td_etl_decode_file_operation},
    {0x04, 3, "40 Create/create", "P Irp, P FileObject, u32 Tid, " CREATE, td_etl_decode_file_operation},
    {0x04, 0, FILE_TRANSFERS, "u64 Offset, " FILE2 ", u32 Size | x32 Flags", td_etl_decode_file_operation},
    {0x04, 3, FILE_TRANSFERS, "u64 Offset, " FILE3 ", u32 Tid, u32 Size | x32 Flags", td_etl_decode_file_operation},
    {0x04, 0, FILE_SIMPLE, FILE2, td_etl_decode_file_operation},
    {0x04, 3, FILE_SIMPLE, FILE3 ", u32 Tid", td_etl_decode_file_operation},
    {0x04, 0, FILE_INFOS, FILE2 " | P Extra, u32 InfoClass", td_etl_decode_file_operation},
    {0x04, 3, FILE_INFOS, FILE3 ", P Extra, u32 Tid | u32 InfoClass", td_etl_decode_file_operation},
    {0x04, 0, FILE_LISTS, FILE2 " | " FILE_LIST, td_etl_decode_file_operation},
    {0x04, 3, FILE_LISTS, FILE3 ", u32 Tid | " FILE_LIST, td_etl_decode_file_operation},
    {0x04, 3, "4f DeletePath, 50 RenamePath, 51 SetLinkPath", FILE3 ", P Extra, u32 Tid, u32 InfoClass, wstr Path", NULL},
    {0x04, 0, "4c OperationEnd", "P Irp, size Extra, x32 Status", td_etl_decode_file_end},

    {0x05, 0, LIVES, THREAD ", P KernelStart, P StartAddress, P Teb, u32 ServiceTag", td_etl_decode_thread},
    {0x05, 3, LIVES, THREAD ", P Affinity, P StartAddress, P Teb, u32 ServiceTag, u8 BasePriority, u8 PagePriority, "
     "u8 IoPriority, u8 ThreadFlags, wstr Name", td_etl_decode_thread},
    {0x05, 0, "24 CSwitch", "u32 NewTid, u32 OldTid, i8 NewPriority, i8 OldPriority, u8 PreviousCState, pad1, "
     "u8 OldWaitReason, u8 OldWaitMode, u8 OldState | u8 OldIdealCpu, u32 NewWaitTime, i32 OldQuantumLeft", td_etl_decode_switch},
    {0x05, 0, "25 CompactCSwitch", "u64 InitialTime, rest Frames", td_etl_note_compact},
    {0x05, 0, "30 SetPriority, 31 SetBasePriority, 33 SetPagePriority, 34 SetIoPriority", "u32 Tid, u8 Old, u8 New", NULL},
    {0x05, 0, "32 ReadyThread", "u32 NewTid, u8 AdjustReason, i8 AdjustIncrement, u8 Flags | pad1", td_etl_decode_ready},
    {0x05, 0, "48 SetName", "u32 Pid, u32 Tid, wstr Name", td_etl_decode_thread_name},

    {0x06, 2, "0a Send/send", NET("ip4") NET_SEND, td_etl_decode_net},
    {0x06, 2, "1a SendIPV6/send", NET("ip6") NET_SEND, td_etl_decode_net},
    {0x06, 2, "0c Connect/connect, 0f Accept/accept", NET("ip4") NET_OPEN, td_etl_decode_net},
    {0x06, 2, "1c ConnectIPV6/connect, 1f AcceptIPV6/accept", NET("ip6") NET_OPEN, td_etl_decode_net},
    {0x06, 2, "0b Recv/receive, 0d Disconnect/disconnect, 0e Retransmit/retransmit, 10 Reconnect/reconnect, "
     "12 TCPCopy/copy", NET("ip4") NET_END, td_etl_decode_net},
    {0x06, 2, "1b RecvIPV6/receive, 1d DisconnectIPV6/disconnect, 1e RetransmitIPV6/retransmit, "
     "20 ReconnectIPV6/reconnect, 22 TCPCopyIPV6/copy", NET("ip6") NET_END, td_etl_decode_net},
    {0x06, 2, "11 Fail", "u16 Protocol, u16 Code", NULL},
    {0x08, 2, "0a Send/send, 0b Recv/receive", NET("ip4") NET_END, td_etl_decode_net},
    {0x08, 2, "1a SendIPV6/send, 1b RecvIPV6/receive", NET("ip6") NET_END, td_etl_decode_net},
    {0x08, 2, "11 Fail", "u16 Protocol, u16 Code", NULL},

    {0x09, 1, REGISTRY_CALLS, REGISTRY1, td_etl_decode_registry},
    {0x09, 2, REGISTRY_CALLS, REGISTRY2, td_etl_decode_registry},
    {0x09, 1, REGISTRY_KEYS, REGISTRY1, td_etl_decode_key_name},
    {0x09, 2, REGISTRY_KEYS, REGISTRY2, td_etl_decode_key_name},

    {0x0b, 0, "0a CPU", "u32 MHz, u32 Cpus, u32 MemoryMB, u32 PageSize, u32 Granularity | w256 Computer, w134 Domain, "
     "P HyperThreading", td_etl_decode_computer},
    {0x0b, 0, "0b PhyDisk", "u32 Disk, u32 BytesPerSector, u32 SectorsPerTrack, u32 TracksPerCylinder, u64 Cylinders, "
     "bytes16 ScsiAddress, w256 Model, u32 Partitions, u8 WriteCache, pad1, w3 BootDrive", NULL},
    {0x0b, 0, "0c LogDisk", "u64 Offset, u64 Size, u32 Disk, u32 RecordSize, u32 DriveType, w4 Letter, pad4, u32 Partition, "
     "u32 SectorsPerCluster, u32 BytesPerSector, pad4, u64 FreeClusters, u64 Clusters, w16 FileSystem", NULL},
    {0x0b, 0, "0d NIC", "bytes8 Mac, u32 MacLength, u32 Ipv4Index, u32 Ipv6Index, wstr Description, wstr Addresses, "
     "wstr DnsServers", NULL},
    {0x0b, 0, "0e Video", "u32 Memory, u32 Width, u32 Height, u32 Depth, u32 Refresh, w256 Chip, w256 Dac, w256 Adapter, "
     "w256 Bios, w256 DeviceId, u32 State", NULL},
    {0x0b, 3, "0f Services", "u32 Pid, u32 State, u32 ServiceTag, wstr Name, wstr Description, wstr Process, "
     "wstr LoadOrderGroup, wstr SvchostGroup", td_etl_decode_service},
    {0x0b, 0, "10 Power, 11 Network, 12 Optical, 15 IRQ, 17 IDEChannel, 18 NumaNode, 1a ProcessorGroup, 1b ProcessorNumber, "
     "1c DPI", "", NULL},
    {0x0b, 3, "16 PnP", "pad12, wstr DeviceId, wstr Description, wstr FriendlyName, wstr PdoName", td_etl_decode_device},
    {0x0b, 4, "16 PnP", "guid Class, pad8, wstr DeviceId, wstr Description, wstr FriendlyName, wstr PdoName, wstr Service", td_etl_decode_device},
    {0x0b, 5, "16 PnP", "guid Class, pad8, x32 Status, u32 Problem, wstr DeviceId, wstr Description, wstr FriendlyName, "
     "wstr PdoName, wstr Service", td_etl_decode_device},
    {0x0b, 0, "19 Platform", "wstr Manufacturer, wstr Product, wstr BiosDate, wstr BiosVersion", td_etl_decode_platform},

    {0x0f, 0, "22 Mark/mark", "astr Name", td_etl_decode_mark},
    {0x0f, 0, "2e Sample", "P Address, u32 Tid | u16 Count, u8 Flags, u8 Rank", td_etl_decode_sample},
    {0x0f, 0, "2f PmcSample", "P Address, u32 Tid, u16 Source", NULL},
    {0x0f, 0, "32 ISR-MSI/isr, 43 ISR/isr", INTERRUPT " | u8 Claimed, u16 Vector, pad1, u32 MessageNumber", td_etl_decode_interrupt},
    {0x0f, 0, "42 ThreadedDPC/threaded dpc, 44 DPC/dpc, 45 TimerDPC/timer dpc", INTERRUPT, td_etl_decode_interrupt},
    {0x0f, 0, "33 SysClEnter", "P Routine", td_etl_decode_syscall},
    {0x0f, 0, "34 SysClExit", "x32 Status", td_etl_decode_syscall},
    {0x0f, 0, "48 SetInterval, 49 CollectionStart, 4a CollectionEnd", "u32 Source, u32 NewInterval, u32 OldInterval, "
     "wstr SourceName", td_etl_decode_interval},

    {0x10, 0, "20 Create", "P Heap, x32 Flags", NULL},
    {0x10, 0, "21 Alloc/alloc", "P Heap, size Size, P Address | u32 Source", td_etl_decode_heap},
    {0x10, 0, "22 ReAlloc/realloc", "P Heap, P Address, P OldAddress, size Size | size OldSize, u32 Source", td_etl_decode_heap},
    {0x10, 0, "23 Destroy", "P Heap", td_etl_decode_heap},
    {0x10, 0, "24 Free", "P Heap, P Address | u32 Source", td_etl_decode_heap},

    {0x14, 0, IMAGES, "P Base, u32 Size, wstr Path", td_etl_decode_image},
    {0x14, 1, IMAGES, "P Base, size Size, u32 Pid, wstr Path", td_etl_decode_image},
    {0x14, 2, IMAGES, IMAGE2, td_etl_decode_image},
    {0x14, 0, "21 KernelBase, 22 HypercallPage", "P Base", NULL},

    {0x18, 0, "20 Stack", WALK "rest Frames", td_etl_decode_stack},
    {0x18, 0, "23 KeyDelete, 24 KeyRundown", "P Key, rest Frames", td_etl_decode_key_definition},
    {0x18, 0, "25 StackKeyKernel, 26 StackKeyUser", WALK "P Key", td_etl_decode_key_use},

    {TD_ETL_IMAGE_IDS, 0, "00 Info", "P Base, size Size, u32 Pid, x32 TimeDateStamp, wstr OriginalName", NULL},
    {TD_ETL_IMAGE_IDS, 0, "20 None", "P Base, u32 Pid", NULL},
    {TD_ETL_IMAGE_IDS, 0, "23 DbgID_NB10", "P Base, u32 Pid, u32 Offset, x32 Signature, u32 Age, astr PdbName", NULL},
    {TD_ETL_IMAGE_IDS, 0, "24 DbgID_RSDS", PDB, td_etl_decode_pdb},
    {TD_ETL_IMAGE_IDS, 0, "25 DbgID_ILRSDS", PDB, NULL},
    {TD_ETL_IMAGE_IDS, 0, "40 FileVersion", "u32 Size, x32 TimeDateStamp, wstr OriginalName, wstr Description, wstr FileVersion, "
     "wstr BinaryVersion, wstr Language, wstr Product, wstr Company, wstr ProductVersion, wstr FileId, wstr ProgramId", NULL},
    {TD_ETL_MERGED_CONFIG, 0, "20 BuildInfo", "date InstallTime, wstr BuildLab, wstr Product", NULL},
    {TD_ETL_MERGED_CONFIG, 0, "21 SystemPaths", "wstr SystemDirectory, wstr WindowsDirectory", NULL},
    {TD_ETL_MERGED_CONFIG, 0, "22 UnknownVolume", "wstr NtPath", NULL},
    {TD_ETL_MERGED_CONFIG, 0, "23 VolumeMapping", "wstr NtPath, wstr DosPath", NULL},
    {TD_ETL_DESCRIPTIONS, 0, "20 EventInfo", "guid Provider, pad16, u16 Id, u8 Version, rest Frames", NULL},
    {TD_ETL_DESCRIPTIONS, 0, "21 EventMapInfo", "guid Provider, rest Frames", NULL},

    {TD_ETL_WIN32K, 0, "02 FocusChange", "u32 OldTid, u32 NewTid", NULL},
    {TD_ETL_WIN32K, 0, "1a FocusedProcessChange/focus", "u32 Session, u32 OldPid, u32 NewPid", td_etl_decode_focus},
    {TD_ETL_WIN32K, 0, "23 WaitCursor", "u32 Tid, u32 Pid, u32 Session, u32 CursorType, u32 DisplayMs", NULL},
    {TD_ETL_WIN32K, 0, "24 ThreadRundown, 2d ThreadExit", "u32 Tid, x32 Flags, u32 SinceInputCheckMs, u32 SinceInputRemoveMs, "
     "u32 SinceOldestInputMs", NULL},
    {TD_ETL_WIN32K, 0, "25 InputProcessDelay/InputProcessDelay", "x32 Flags, " DELAY, td_etl_decode_ui_delay},
    {TD_ETL_WIN32K, 0, "26 MessageCheckDelay/MessageCheckDelay", "x32 Flags, u32 DelayMs, " DELAY, td_etl_decode_ui_delay},

    {TD_ETL_RUNTIME, 0, "8f MethodLoadVerbose, 90 MethodUnloadVerbose", METHOD, td_etl_decode_method},
    {TD_ETL_RUNTIME, 0, "98 ModuleLoad, 99 ModuleUnload", MODULE, td_etl_decode_managed_module},
    {TD_ETL_RUNTIME_RUNDOWN, 0, "8f MethodDCStartVerbose, 90 MethodDCEndVerbose", METHOD, td_etl_decode_method},
    {TD_ETL_RUNTIME_RUNDOWN, 0, "99 ModuleDCStart, 9a ModuleDCEnd", MODULE, td_etl_decode_managed_module},
    SCOPES(TD_ETL_MULTI_MAIN),
    SCOPES(TD_ETL_MULTI_WORKER),
    {TD_ETL_MULTI_MAIN, 0, "67 ThreadId", "i32 Tid, astr Name", NULL},
    {TD_ETL_MULTI_MAIN, 0, "72 MarkW/mark", "wstr Name", td_etl_decode_mark},
    {TD_ETL_MULTI_MAIN, 0, "68 Mark1I/mark, 69 Mark2I/mark, 76 Mark3I/mark, 77 Mark4I/mark",
     "astr Name, i32 Data1, i32 Data2, i32 Data3, i32 Data4", td_etl_decode_mark},
    {TD_ETL_MULTI_MAIN, 0, "6a Mark1F/mark, 6b Mark2F/mark, 74 Mark3F/mark, 75 Mark4F/mark",
     "astr Name, f32 Data1, f32 Data2, f32 Data3, f32 Data4", td_etl_decode_mark},
    {TD_ETL_MULTI_MAIN, 0, "6c WorkingSet/working set", "wstr Name, wstr Process, u32 Counter, u32 PrivateKiB, "
     "u32 ProportionalKiB, u32 TotalKiB", td_etl_decode_counters},
    {TD_ETL_MULTI_MAIN, 0, "6d Battery/battery", "astr State, f32 Percent, astr Rate", td_etl_decode_counters},
    {TD_ETL_MULTI_MAIN, 0, "6e Frequency/frequency", "wstr Name, f64 MHz", td_etl_decode_counters},
    {TD_ETL_MULTI_MAIN, 0, "6f Power/power", "wstr Name, f64 Watts, f64 MilliwattHours", td_etl_decode_counters},
    {TD_ETL_MULTI_MAIN, 0, "70 Temperature/temperature", "wstr Name, f64 Celsius, f64 MaxCelsius", td_etl_decode_counters},
    {TD_ETL_MULTI_MAIN, 0, "71 TimerInterval/timer", "f64 Ms", td_etl_decode_counters},
    {TD_ETL_MULTI_MAIN, 0, "73 Throttling", "f32 Data1, f32 Data2, f32 Data3, f32 Data4, wstr Status", NULL},
    {TD_ETL_MULTI_MAIN, 0, "78 PerfCounter/counter", "u32 Counter, wstr Name, f64 Value", td_etl_decode_counters},
    {TD_ETL_MULTI_FRAME_RATE, 0, "c8 Frame/frame", "i32 Counter, f32 Ms", td_etl_decode_counters},
    {TD_ETL_MULTI_INPUT, 0, "90 MouseDown/mouse down, 91 MouseUp/mouse up", "i32 Button, " MOUSE, td_etl_decode_mark},
    {TD_ETL_MULTI_INPUT, 0, "92 MouseMove", MOUSE, NULL},
    {TD_ETL_MULTI_INPUT, 0, "93 MouseWheel/mouse wheel", "x32 Flags, i32 Delta, i32 X, i32 Y", td_etl_decode_mark},
    {TD_ETL_MULTI_INPUT, 0, "94 KeyDown/key", "u32 Code, astr Name, u32 Repeat, x32 Flags", td_etl_decode_mark},
};
/* clang-format on */

const size_t td_etl_declaration_count = TD_COUNT(td_etl_declarations);
