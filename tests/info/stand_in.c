/* A stand-in for libamd_smi.so MAJOR.MINOR, with two GPUs and a NIC. SMI_* variables change its
 * answers. It logs start-up and shut-down to stderr. */

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define AT_LEAST(major, minor) (MAJOR * 100 + MINOR >= (major) * 100 + (minor))

#include "types.h"

enum { OK, INVALID, UNSUPPORTED, NO_ROOM = 15, NOT_FOUND = 31, NOT_STARTED, NO_DRIVER = 34 };

static uint64_t started;
/* A handle points at one of these, and each is also its own socket. */
static int things[3] = {0, 1, 2};
static int *const nic = &things[2];

static int64_t setting(const char *name, int64_t otherwise) {
    const char *value = getenv(name);
    return value ? strtoll(value, NULL, 0) : otherwise;
}

int amdsmi_init(uint64_t flags) {
    fprintf(stderr, "init %d\n", (int)flags);
    if (flags & setting("SMI_REFUSED_FLAGS", 0)) return NO_DRIVER;
    started = flags;
    return OK;
}

int amdsmi_shut_down(void) {
    fprintf(stderr, "shut down\n");
    started = 0;
    return OK;
}

int amdsmi_get_lib_version(uint32_t *out) {
    if (MAJOR == 24 && !started) return NOT_STARTED;
    out[0] = MAJOR, out[1] = MINOR, out[2] = setting("SMI_RELEASE", 3);
    return OK;
}

int amdsmi_status_code_to_string(int status, const char **out) {
    *out = "no driver";
    return status == NO_DRIVER ? OK : INVALID;
}

static int give(int *first, uint32_t number, uint32_t *count, int **out) {
    if (!started) return NOT_STARTED;
    if (out && *count < number) return NO_ROOM;
    *count = number;
    for (uint32_t i = 0; out && i < number; i++) out[i] = first + i;
    return OK;
}

int amdsmi_get_socket_handles(uint32_t *count, int **out) {
    return give(things, started & 16 ? 3 : 2, count, out);
}

int amdsmi_get_processor_handles(int *socket, uint32_t *count, int **out) {
    return give(socket, socket != nic, count, out);
}

int amdsmi_get_processor_handles_by_type(int *socket, int type, int **out, uint32_t *count) {
    return give(socket, type == (socket == nic ? 7 : 1), count, out);
}

int amdsmi_get_gpu_device_bdf(int *gpu, uint64_t *out) {
    *out = *gpu ? setting("SMI_SECOND_ADDRESS", 0x10c08) : setting("SMI_FIRST_ADDRESS", 0x2700);
    return OK;
}

int amdsmi_get_gpu_asic_info(int *gpu, amdsmi_asic_info_t *out) {
    memset(out, 0, sizeof *out);
    sprintf(out->market_name, "Card \"%d\"", *gpu);
    strcpy(out->asic_serial, *gpu ? "N/A" : "0xABC");
    out->vendor_id = 0x1002, out->device_id = 0x74a1, out->oam_id = *gpu ? -1 : 5;
    out->num_of_compute_units = 304, out->target_graphics_version = 0x942;
    return OK;
}

int amdsmi_get_gpu_metrics_info(int *gpu, amdsmi_gpu_metrics_t *out) {
    memset(out, 0xFF, sizeof *out);
    if (*gpu) return setting("SMI_METRICS_STATUS", OK);
    out->temperature_edge = 41, out->temperature_hotspot = 52, out->temperature_mem = 43;
    out->average_gfx_activity = 97, out->average_umc_activity = 12, out->average_mm_activity = 3;
    out->average_socket_power = 140, out->energy_accumulator = 1ull << 40, out->current_gfxclk = 2050;
    out->throttle_status = 0x10004, out->pcie_link_width = 16, out->pcie_link_speed = 320;
    out->current_socket_power = 610, out->vcn_activity[3] = 7, out->pcie_bandwidth_inst = 18;
    out->xgmi_read_data_acc[7] = 1000, out->xgmi_write_data_acc[7] = 2000;
    out->current_gfxclks[7] = 2040, out->jpeg_activity[31] = 9;
    return OK;
}

int amdsmi_get_gpu_memory_usage(int *gpu, int kind, uint64_t *out) {
    *out = (uint64_t)(6 - kind + *gpu) << 30;
    return OK;
}

int amdsmi_get_temp_metric(int *gpu, int sensor, int metric, int64_t *out) {
    if (metric != 0) return INVALID;
    if (*gpu && sensor == 0) return UNSUPPORTED;
    *out = sensor ? 52 : -1;
    return OK;
}

/* A second process starts after the count is taken. */
int amdsmi_get_gpu_process_list(int *gpu, uint32_t *count, amdsmi_proc_info_t *out) {
    uint32_t room = *count;
    *count = *gpu ? 0 : setting(room ? "SMI_PROCESSES" : "SMI_COUNTED", room ? 2 : 1);
    if (!room) return OK;
    for (uint32_t i = 0; i < *count && i < room; i++, out++) {
        memset(out, 0, sizeof *out);
        strcpy(out->name, "train"), strcpy(out->container_name, "box");
        out->pid = 100 + i, out->mem = 60;
        out->memory_usage.gtt_mem = 10, out->memory_usage.cpu_mem = 20, out->memory_usage.vram_mem = 30;
        out->cu_occupancy = 4, out->evicted_time = 5, out->sdma_usage = 6;
    }
    return *count > room ? NO_ROOM : OK;
}

#if MAJOR >= 26
int amdsmi_get_gpu_fabric_info(int *gpu, amdsmi_fabric_info_t *out) {
    amdsmi_fabric_info_t info;
    memset(&info, 0, sizeof info);
#if MAJOR >= 27
    uint32_t asked = out->fabric_version, *version = &info.fabric_version;
    amdsmi_fabric_info_v1_t *v1 = &info.fabric_info.v1;
#else
    uint32_t asked = out->fabric_info.version, *version = &info.fabric_info.version;
    amdsmi_fabric_info_v1_t *v1 = &info.fabric_info.fabric_version.v1;
#endif
    if (asked != 0) return INVALID;
    if (*gpu) return 40;
    *version = setting("SMI_FABRIC_VERSION", 1);
    v1->fabric_type = setting("SMI_FABRIC_TYPE", 0), v1->accel_state = setting("SMI_FABRIC_STATE", 2);
    v1->accelerator_id = 3, v1->bandwidth = 800000, v1->latency = UINT32_MAX, v1->addr_mode = 1;
    v1->ppod_size = 72, v1->vpod_id = 2, v1->vpod_size = 4;
    for (int i = 0; i < 16; i++) v1->ppod_id[i] = 0xA0 + i;
    for (int i = 0; i < LOCALS; i++) v1->local_accelerators[i] = 10 + i;
    size_t bytes = setting("SMI_FABRIC_BYTES", sizeof info);
    memset(out, 0, bytes);
    memcpy(out, &info, bytes < sizeof info ? bytes : sizeof info);
    int64_t stray = setting("SMI_FABRIC_STRAY", 0);
    if (stray) ((char *)out)[stray] = 0;
    return OK;
}

#if MAJOR >= 27
int amdsmi_fabric_telem_id_to_string(uint64_t id, const char **out) {
    *out = id == 1 ? "WRITTEN" : "UNKNOWN";
    return id == 1 ? OK : NOT_FOUND;
}
#else
const char *amdsmi_fabric_telem_id_to_string(uint64_t id) { return id == 1 ? "RETURNED" : "UNKNOWN"; }
#endif
#endif

#if AT_LEAST(26, 3)
int amdsmi_get_nic_asic_info(int *handle, amdsmi_nic_asic_info_t *out) {
    memset(out, 0, sizeof *out);
    strcpy(out->product_name, "Adapter"), strcpy(out->vendor_name, "AMD");
    strcpy(out->permanent_address, "02:00:00:00:00:01");
    out->vendor_id = 0x1dd8, out->device_id = 8;
    return handle == nic ? OK : INVALID;
}

int amdsmi_get_nic_port_info(int *handle, amdsmi_nic_port_info_t *out) {
    memset(out, 0, sizeof *out);
    out->num_ports = setting("SMI_PORTS", 2);
    for (int i = 0; i < 32; i++) {
        sprintf(out->ports[i].netdev, "eth%d", i), strcpy(out->ports[i].link_state, "up");
        out->ports[i].mtu = 9000, out->ports[i].link_speed = 400000;
    }
    return handle == nic ? OK : INVALID;
}

int amdsmi_get_nic_rdma_dev_info(int *handle, amdsmi_nic_rdma_devices_info_t *out) {
    memset(out, 0, sizeof *out);
    out->num_rdma_dev = 2;
    for (int i = 0; i < 2; i++) {
        amdsmi_nic_rdma_dev_info_t *device = &out->rdma_dev_info[i];
        sprintf(device->rdma_dev, "rdma%d", i), strcpy(device->node_guid, "g"), strcpy(device->fw_ver, "1.2");
        device->num_rdma_ports = 2 - i;
        for (int j = 0; j < 2; j++) {
            amdsmi_nic_rdma_port_info_t *port = &device->rdma_port_info[j];
            sprintf(port->netdev, "eth%d", j), strcpy(port->state, "ACTIVE");
            port->rdma_port = j + 1, port->max_mtu = 4096, port->active_mtu = 1024;
        }
    }
    return handle == nic ? OK : INVALID;
}

int amdsmi_get_nic_rdma_port_statistics(int *handle, uint32_t port, uint32_t *count, amdsmi_nic_stat_t *out) {
    *count = 2;
    for (int i = 0; out && i < 2; i++) strcpy(out[i].name, i ? "tx" : "rx"), out[i].value = 10 * port + i;
    return handle == nic ? OK : INVALID;
}
#endif
