#include "query/preset.h"

#include <assert.h>
#include <strings.h>

#define BY_THREAD "process,pid,thread,tid"
#define WAKE_COLUMNS "readied_by,readier_process,readier_thread,readier_tid"

const struct td_preset td_presets[] = {
    {"waits", "Each thread's waits, longest first", TD_SWITCHES, BY_THREAD,
     "count,sum:run,sum:wait,max:wait,sum:ready," WAKE_COLUMNS, "-sum:run", "-wait"},
    {"wait-stacks", "Where each thread waited, and who woke it", TD_SWITCHES,
     BY_THREAD ",stack,readier_process,readier_pid,readier_thread,readier_tid",
     "count,sum:since_last,max:since_last,sum:ready,sum:run", "-sum:since_last", "-since_last"},
    {"readiers", "Who woke each thread", TD_SWITCHES,
     BY_THREAD ",readier_process,readier_pid,readier_thread,readier_tid", "count,sum:wait,max:wait,sum:run,readied_by",
     "-count", "-wait"},
    {"latency", "Time spent ready but without a CPU", TD_SWITCHES, BY_THREAD,
     "count,sum:ready,max:full_ready,p99:full_ready,priority,cpu,old_process,old_tid", "-sum:ready", "-ready"},
    {"cpu-precise", "CPU time by thread, from context switches", TD_SWITCHES, BY_THREAD,
     "sum:run,share:run,count,max:run,cpu,priority", NULL, "-run"},
    {"cpu-sampled", "CPU samples by thread and stack", TD_SAMPLES, BY_THREAD ",stack",
     "count,sum:weight,share:weight,cpu,module", NULL, NULL},
    {"functions", "CPU samples by process, module and function", TD_SAMPLES, "process,pid,module,function",
     "count,sum:weight,share:weight,cpu,tid", NULL, NULL},
    {"disk-use", "Disk requests by process and type", TD_DISK, "process,pid,type",
     "count,sum:service,max:duration,sum:size,tid", "-sum:service", "-duration"},
    {"file-time", "File operations by process and file", TD_FILES, "process,pid,path",
     "count,sum:duration,max:duration,sum:size,status,tid", "-sum:duration", "-duration"},
    {"driver-time", "Interrupt time by driver", TD_INTERRUPTS, "type,module,name",
     "count,sum:duration,max:duration,cpu", "-sum:duration", "-duration"},
    {"causes", "The critical path by cause and thread", TD_PATH, "kind,thread,tid",
     "sum:duration,share:duration,count,depth,process", NULL, "-duration"},
};

const size_t td_preset_count = TD_COUNT(td_presets);

const struct td_tree_preset td_tree_presets[] = {
    {"CPU samples", "Where the CPU time went", TD_SAMPLES, "stack", "weight"},
    {"wait stacks", "Where threads waited", TD_SWITCHES, "stack", "wait"},
    {"readier stacks", "Where the wakes that ended those waits came from", TD_SWITCHES, "readier_stack", "wait"},
    {"critical path", "Where the threads on the critical path ran and waited", TD_PATH, "stack", "duration"},
};

const size_t td_tree_preset_count = TD_COUNT(td_tree_presets);

const struct td_preset *td_preset_find(const char *name)
{
    for (size_t i = 0; i < td_preset_count; i++)
        if (strcasecmp(td_presets[i].name, name) == 0)
            return &td_presets[i];
    return NULL;
}

void td_preset_spec(const struct td_preset *preset, struct td_spec *spec, struct td_order *row_order)
{
    const struct td_schema *schema = &td_schemas[preset->table];
    struct td_error err;
    *spec = (struct td_spec){0};
    *row_order = (struct td_order){0};
    bool ok = td_items_parse(schema, preset->groups, &spec->groups, &err) &&
              td_items_parse(schema, preset->columns, &spec->columns, &err) &&
              (!preset->order || td_order_parse(schema, preset->order, &spec->order, &err)) &&
              (!preset->row_order || td_order_parse(schema, preset->row_order, row_order, &err));
    assert(ok);
    (void)ok;
}
