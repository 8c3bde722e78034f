/* Counter passes. */
#include "support.h"

static bool all_bytes_are(const void* memory, size_t bytes, unsigned char value) {
    const unsigned char* at = memory;
    return at[0] == value && memcmp(at, at + 1, bytes - 1) == 0;
}

void pass_buffers(void) {
    aqlprofile_pmc_event_t events[] = {EVENT(SQ, 0, 4), EVENT(GRBM, 0, 2)};
    aqlprofile_pmc_profile_t profile = {MI300X(), events, COUNT(events)};
    aqlprofile_pmc_aql_packets_t packets;
    aqlprofile_handle_t handle;
    heap_t heap = {.offset = 8, .drop_copies = true};
    memset(&packets, UNWRITTEN, sizeof packets);
    OK(aqlprofile_pmc_create_packets(&handle, &packets, profile, CALLBACKS(&heap)));
    CHECK(packets.start_packet.header == 0xA5A5);
    CHECK(all_bytes_are(&packets.start_packet.completion_signal, 8, UNWRITTEN));

    /* The flags and the order are aqlprofile's (memorymanager.hpp, counters.cpp). */
    buffer_t results = heap_find(&heap, true, AQLPROFILE_MEMORY_HINT_DEVICE_UNCACHED, 0);
    buffer_t commands = heap_find(&heap, true, AQLPROFILE_MEMORY_HINT_DEVICE_NONCOHERENT, 0);
    CHECK(heap.live == 2 && heap.buffers[0].at == results.at && results.bytes == (8 + 32 + 1) * 8);
    stream_t read = stream_of(&packets.read_packet, commands),
             start = stream_of(&packets.start_packet, commands);
    CHECK((const char*)read.at == commands.at && start.at == read.at + (read.dwords + 63) / 64 * 64);
    CHECK(stream_of(&packets.stop_packet, commands).at == start.at + (start.dwords + 63) / 64 * 64);
    CHECK(heap.copies > 0 && all_bytes_are(commands.at, commands.bytes, UNWRITTEN));
    aqlprofile_pmc_delete_packets(handle);
    CHECK(heap.live == 0);

    heap = (heap_t){0};
    OK(aqlprofile_pmc_create_packets(&handle, &packets, profile, heap_allocate, NULL, heap_copy, &heap));
    OK(pm4_model_run(handle, events, (uint64_t[]){1000, 1}, 2));
    samples_t all = {0}, some = {.stop_at = 3, .stop_with = HSA_STATUS_INFO_BREAK};
    samples_t failing = {.stop_at = 2, .stop_with = CALLERS};
    OK(aqlprofile_pmc_iterate_data(handle, add_sample, &all));
    OK(aqlprofile_pmc_iterate_data(handle, add_sample, &some));
    CHECK(aqlprofile_pmc_iterate_data(handle, add_sample, &failing) == CALLERS);
    CHECK(all.count == 40 && all.sum == 32008 && some.count == 3 && failing.count == 2);
    aqlprofile_pmc_delete_packets(handle);
    CHECK(heap.live == 2);
    for (int i = 0; i < 2; i++) heap_free(heap.buffers[i].at, &heap);
}

static hsa_status_t add_plain(aqlprofile_pmc_event_t event, uint64_t id, uint64_t value, void* samples) {
    return event.flags.raw ? HSA_STATUS_SUCCESS : add_sample(event, id, value, samples);
}

void repeated_events(void) {
    aqlprofile_pmc_event_t events[] = {EVENT(SQ, 0, 4), {0, 4, {AQLPROFILE_ACCUMULATION_HI_RES}, BLOCK(SQ)}};
    aqlprofile_handle_t handle;
    heap_t heap = {0};
    samples_t samples = {0};
    OK(create_pass(&handle, MI300X(), events, 2, &heap));
    OK(pm4_model_run(handle, events, (uint64_t[]){10, 10}, 2));
    OK(aqlprofile_pmc_iterate_data(handle, add_plain, &samples));
    CHECK(samples.count == 32 && samples.sum == 32 * 10);
    REFUSED(pm4_model_run(handle, events, (uint64_t[]){10, 20}, 2), INVALID, "10 and 20");
    aqlprofile_pmc_delete_packets(handle);
}

void bad_passes(void) {
    aqlprofile_pmc_event_t event = EVENT(SQ, 0, 4);
    aqlprofile_pmc_profile_t profile = {MI300X(), &event, 1};
    aqlprofile_pmc_aql_packets_t packets;
    aqlprofile_handle_t handle;
    heap_t heap = {0};
    REFUSED(aqlprofile_pmc_create_packets(NULL, &packets, profile, CALLBACKS(&heap)), INVALID, "null");
    REFUSED(aqlprofile_pmc_create_packets(&handle, NULL, profile, CALLBACKS(&heap)), INVALID, "null");
    REFUSED(aqlprofile_pmc_create_packets(&handle, &packets, profile, NULL, heap_free, heap_copy, &heap),
            INVALID, "null");
    REFUSED(aqlprofile_pmc_create_packets(&handle, &packets, profile, heap_allocate, heap_free, NULL, &heap),
            INVALID, "null");
    REFUSED(create_pass(&handle, profile.agent, NULL, 1, &heap), INVALID, "null");
    REFUSED(create_pass(&handle, profile.agent, NULL, 0, &heap), ERROR, "event");
    REFUSED(create_pass(&handle, profile.agent, &event, 0, &heap), ERROR, "event");
    REFUSED(create_pass(&handle, (aqlprofile_agent_handle_t){12345}, &event, 1, &heap),
            HSA_STATUS_ERROR_INVALID_AGENT, "agent");
    CHECK(heap.live == 0);

    OK(create_pass(&handle, profile.agent, &event, 1, &heap));
    REFUSED(aqlprofile_pmc_iterate_data(handle, NULL, NULL), INVALID, "null");
    REFUSED(pm4_model_run(handle, NULL, (uint64_t[]){1}, 1), INVALID, "null");
    REFUSED(pm4_model_run(handle, &event, NULL, 1), INVALID, "null");
    aqlprofile_pmc_delete_packets(handle);
}

void bad_events(void) {
    const struct {
        aqlprofile_pmc_event_t event;
        const char* words;
    } bad[] = {
        {EVENT(GL2C, 0, 1), "GL2C"},
        {{0, 1, {0}, (hsa_ven_amd_aqlprofile_block_name_t)999}, "999"},
        {{0, 1, {0}, (hsa_ven_amd_aqlprofile_block_name_t)(0x10000 + BLOCK(SQ))}, "65542"},
        {EVENT(TCC, 16, 1), "16"},
        {EVENT(TCC, 0x10000, 1), "65536"},
        {EVENT(SQ, 0, 5000), "5000"},
        {EVENT(SQ, 0, 0x10004), "65540"},
        {{0, 4, {7}, BLOCK(SQ)}, "flags"},
        {{0, 4, {0x100}, BLOCK(SQ)}, "flags"},
    };
    aqlprofile_agent_handle_t agent = MI300X();
    aqlprofile_handle_t handle;
    heap_t heap = {0};
    for (uint32_t i = 0; i < COUNT(bad); i++) {
        bool valid = true;
        REFUSED(create_pass(&handle, agent, &bad[i].event, 1, &heap), INVALID, bad[i].words);
        REFUSED(aqlprofile_validate_pmc_event(agent, &bad[i].event, &valid), ERROR, bad[i].words);
        CHECK(!valid);
    }
    aqlprofile_pmc_event_t many[9] = {{0, 4, {AQLPROFILE_ACCUMULATION_HI_RES}, BLOCK(TCC)}};
    REFUSED(create_pass(&handle, agent, many, 1, &heap), INVALID, "TCC");
    REFUSED(create_pass(&handle, agent, many, UINT32_MAX, &heap), ERROR, "4294967295");
    for (uint32_t i = 0; i < COUNT(many); i++) many[i] = EVENT(SQ, 0, 2 + i);
    REFUSED(create_pass(&handle, agent, many, 9, &heap), ERROR, "8 counters");
    OK(create_pass(&handle, agent, many, 8, &heap));
    aqlprofile_pmc_delete_packets(handle);
    CHECK(heap.live == 0);
}

void bad_pass_memory(void) {
    aqlprofile_agent_handle_t agent = MI300X();
    aqlprofile_pmc_event_t event = EVENT(SQ, 0, 4);
    aqlprofile_handle_t handle;
    heap_t good = {0};
    OK(create_pass(&handle, agent, &event, 1, &good));
    aqlprofile_pmc_delete_packets(handle);
    CHECK(good.allocations == 2 && good.copies > 0);
    for (int call = 1; call <= good.allocations; call++) {
        heap_t fails = {.fail_at = call}, null = {.null_at = call},
               odd = {.misalign_at = call, .misaligned = 2};
        REFUSED(create_pass(&handle, agent, &event, 1, &fails), CALLERS, "alloc");
        REFUSED(create_pass(&handle, agent, &event, 1, &null), HSA_STATUS_ERROR_OUT_OF_RESOURCES, "null");
        REFUSED(create_pass(&handle, agent, &event, 1, &odd), HSA_STATUS_ERROR_INVALID_ALLOCATION, "0x");
        CHECK(fails.live == 0 && null.live == 0 && odd.live == 0);
    }
    for (int call = 1; call <= good.copies; call++) {
        heap_t heap = {.copy_fails_at = call};
        REFUSED(create_pass(&handle, agent, &event, 1, &heap), CALLERS, "copy");
        CHECK(heap.live == 0);
    }
}

/* Deletes the handle that is being read, and so calls the library from inside it. */
static hsa_status_t delete_own(aqlprofile_pmc_event_t event, uint64_t id, uint64_t value, void* handle) {
    (void)event, (void)id;
    aqlprofile_pmc_delete_packets(*(aqlprofile_handle_t*)handle);
    return value == 5 ? HSA_STATUS_SUCCESS : CALLERS;
}

void bad_pass_handles(void) {
    aqlprofile_agent_handle_t agent = MI300X();
    aqlprofile_pmc_event_t event = EVENT(SQ, 0, 4);
    aqlprofile_handle_t stale, live;
    heap_t heap = {0};
    samples_t samples = {0};
    OK(create_pass(&stale, agent, &event, 1, &heap));
    aqlprofile_pmc_delete_packets(stale);
    OK(create_pass(&live, agent, &event, 1, &heap));
    const aqlprofile_handle_t bad[] = {stale, {0}, {UINT64_MAX}, {agent.handle}};
    for (uint32_t i = 0; i < COUNT(bad); i++) {
        IGNORED(aqlprofile_pmc_delete_packets(bad[i]), "handle");
        REFUSED(aqlprofile_pmc_iterate_data(bad[i], add_sample, &samples), INVALID, "handle");
        REFUSED(pm4_model_run(bad[i], &event, (uint64_t[]){1}, 1), INVALID, "handle");
    }
    CHECK(heap.live == 2 && samples.count == 0);
    OK(pm4_model_run(live, &event, (uint64_t[]){5}, 1));
    OK(aqlprofile_pmc_iterate_data(live, delete_own, &live));
    CHECK(heap.live == 0);
}
