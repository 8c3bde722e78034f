/* A stand-in for libhsa-runtime64.so.1. The attribute numbers are those of hsa.h and hsa_ext_amd.h. */
#include "support.h"

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, int attribute, void* value) {
    static const struct {
        char name[64];
        uint32_t is_gpu, xccs, ses, cus, sas;
    } agents[] = {
        [HSA_CPU] = {"Some CPU", 0, 0, 0, 16, 0},        [HSA_MI300X] = {"gfx942", 1, 8, 32, 304, 1},
        [HSA_RX9070XT] = {"gfx1201", 1, 1, 4, 64, 2},    [HSA_RX7900XTX] = {"gfx1100", 1, 1, 6, 96, 2},
        [HSA_UNKNOWN_GPU] = {"gfx803", 1, 1, 4, 64, 1},
    };
    if (agent.handle < HSA_CPU || agent.handle >= COUNT(agents)) return HSA_STATUS_ERROR_INVALID_AGENT;
    uint32_t* number = value;
    switch (attribute) {
    case 0: memcpy(value, agents[agent.handle].name, 64); break;
    case 17: *number = agents[agent.handle].is_gpu; break;
    case 0xA002: *number = agents[agent.handle].cus; break;
    case 0xA00C: *number = agents[agent.handle].ses; break;
    case 0xA00D: *number = agents[agent.handle].sas; break;
    case 0xA111: *number = agents[agent.handle].xccs; break;
    default: return INVALID;
    }
    return HSA_STATUS_SUCCESS;
}
