/* The functions of <iprof/control.h> under IPROF_DISABLE. `make format` writes this file. */
#pragma GCC system_header
// clang-format off
IPROF_API iprof_status iprof_pause(void) { return IPROF_OFF; }
IPROF_API iprof_status iprof_resume(void) { return IPROF_OFF; }
IPROF_API iprof_status iprof_zero(void) { return IPROF_OFF; }
IPROF_API iprof_status iprof_dump(const char *label) { return IPROF_OFF; }
IPROF_API uint64_t iprof_counter_read(uint32_t id) { return 0; }
IPROF_API uint64_t iprof_method_read(iprof_method_id method) { return 0; }
IPROF_API iprof_status iprof_snapshot_take(iprof_snapshot **out) { if (out) *out = NULL; return IPROF_OFF; }
IPROF_API void iprof_snapshot_free(iprof_snapshot *snapshot) {}
IPROF_API iprof_counts iprof_snapshot_total(const iprof_snapshot *snapshot) { static iprof_counts zero; return zero; }
IPROF_API bool iprof_snapshot_method(const iprof_snapshot *snapshot, size_t index, iprof_row *row) { return false; }
IPROF_API bool iprof_snapshot_thread(const iprof_snapshot *snapshot, size_t index, iprof_row *row) { return false; }
IPROF_API uint64_t iprof_snapshot_count(const iprof_snapshot *snapshot, uint32_t id) { return 0; }
IPROF_API iprof_status iprof_region_begin(iprof_region **out) { if (out) *out = NULL; return IPROF_OFF; }
IPROF_API iprof_status iprof_region_end(iprof_region *region, iprof_snapshot **out) { if (out) *out = NULL; return IPROF_OFF; }
