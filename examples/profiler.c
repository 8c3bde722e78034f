/* A whole profiler loop, on the model: cc profiler.c $(pkg-config --cflags --libs pm4)
 * The counts are made up. On a GPU the memory is HSA's, and the packets go into a queue around a kernel. */
#include <pm4.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void must(hsa_status_t status) {
    if (status == HSA_STATUS_SUCCESS) return;
    fprintf(stderr, "error: %s\n", pm4_last_error());
    exit(EXIT_FAILURE);
}
static hsa_status_t allocate(void** memory, uint64_t bytes, aqlprofile_buffer_desc_flags_t kind, void* user) {
    (void)kind, (void)user;
    return (*memory = malloc(bytes)) ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_OUT_OF_RESOURCES;
}
static void release(void* memory, void* user) { (void)user, free(memory); }
static hsa_status_t copy(void* to, const void* from, size_t bytes, void* user) {
    (void)user, memcpy(to, from, bytes);
    return HSA_STATUS_SUCCESS;
}
static hsa_status_t print(const char* name, double value, uint32_t flags, void* file) {
    fprintf(file, "%s = %g%s\n", name, value, flags & PM4_VALUE_DIVIDED_BY_ZERO ? " (divided by zero)" : "");
    return HSA_STATUS_SUCCESS;
}

int main(int argc, char** argv) {
    const char* names[] = {"SQ_WAVES", "L2CacheHit"};
    aqlprofile_agent_handle_t agent;
    pm4_profile_t profile;
    uint32_t passes;
    must(pm4_register_gpu(&agent, argc > 1 ? argv[1] : "mi300x"));
    must(pm4_profile_create(&profile, agent, names, sizeof names / sizeof *names));
    must(pm4_profile_pass_count(profile, &passes));
    fputs(pm4_profile_notes(profile), stderr);

    aqlprofile_handle_t handles[passes];
    for (uint32_t i = 0; i < passes; i++) { /* The work runs once for each pass. */
        aqlprofile_pmc_profile_t pass;
        aqlprofile_pmc_aql_packets_t packets;
        must(pm4_profile_pass(profile, i, &pass));
        must(aqlprofile_pmc_create_packets(&handles[i], &packets, pass, allocate, release, copy, NULL));
        /* Stands in for start, a kernel, read and stop: each event happens 100 times on each unit. */
        uint64_t counts[pass.event_count];
        for (uint32_t event = 0; event < pass.event_count; event++) counts[event] = 100;
        must(pm4_model_run(handles[i], pass.events, counts, pass.event_count));
    }
    must(pm4_profile_values(profile, handles, passes, print, stdout));
    for (uint32_t i = 0; i < passes; i++) aqlprofile_pmc_delete_packets(handles[i]);
    pm4_profile_delete(profile);
    return EXIT_SUCCESS;
}
