/* A stand-in for libhsa-runtime64.so.1. The attribute numbers are those of hsa.h and hsa_ext_amd.h. */
#include "support.h"

typedef struct {
    char name[64];
    uint32_t xccs, ses, cus, sas;
} described_t;

static const described_t AGENTS[] = {
    [HSA_CPU] = {"Some CPU", 0, 0, 16, 0},       [HSA_MI300X] = {"gfx942", 8, 32, 304, 1},
    [HSA_RX9070XT] = {"gfx1201", 1, 4, 64, 2},   [HSA_RX7900XTX] = {"gfx1100", 1, 6, 96, 2},
    [HSA_UNKNOWN_GPU] = {"gfx803", 1, 4, 64, 1}, [HSA_HARVESTED] = {"gfx1100", 1, 2, 14, 2},
};

/* A handle is an index into the table, or the address of the caller's own description. */
hsa_status_t hsa_agent_get_info(hsa_agent_t agent, int attribute, void* value) {
    bool listed = agent.handle >= HSA_CPU && agent.handle < COUNT(AGENTS);
    if (!listed && agent.handle < 4096) return HSA_STATUS_ERROR_INVALID_AGENT;
    const described_t* described = listed ? &AGENTS[agent.handle] : (const described_t*)agent.handle;
    uint32_t* number = value;
    switch (attribute) {
    case 0: memcpy(value, described->name, 64); break;
    case 0xA002: *number = described->cus; break;
    case 0xA006: *number = 0x300; break; /* The PCI location, and below its domain. */
    case 0xA00C: *number = described->ses; break;
    case 0xA00D: *number = described->sas; break;
    case 0xA00F: *number = 1; break;
    case 0xA111: *number = described->xccs; break;
    default: return INVALID;
    }
    return HSA_STATUS_SUCCESS;
}
