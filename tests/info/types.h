/* The structs of AMD SMI MAJOR.MINOR, as far as the stand-in fills them. The compiler works out the
 * offsets, so the tests do not repeat those of the crate. Fields that we set have AMD's names. */

#include <stdint.h>

#if MAJOR >= 27
typedef uint64_t accumulator;
#else
typedef uint32_t accumulator;
#endif

enum { NAME = AT_LEAST(24, 6) ? 256 : 64, LONG = MAJOR >= 25 ? 256 : 64, SHORT = MAJOR >= 25 ? 256 : 32 };

typedef struct {
    char market_name[NAME];
    uint32_t vendor_id;
    char vendor_name[LONG];
    uint32_t subvendor_id;
    uint64_t device_id;
    uint32_t revision;
    char asic_serial[SHORT];
#if AT_LEAST(24, 6)
    uint32_t oam_id;
#else
    uint16_t oam_id;
#endif
    /* Reserved before 24.7. */
    uint32_t num_of_compute_units;
    uint64_t target_graphics_version;
    uint32_t rest[16];
} amdsmi_asic_info_t;

typedef struct {
    uint32_t header;
    uint16_t temperature_edge, temperature_hotspot, temperature_mem, regulators[3];
    uint16_t average_gfx_activity, average_umc_activity, average_mm_activity, average_socket_power;
    uint64_t energy_accumulator, time;
    uint16_t average_clocks[7], current_gfxclk, other_clocks[6];
    uint32_t throttle_status;
    uint16_t fan, pcie_link_width, pcie_link_speed;
    accumulator activity[2];
    uint16_t hbm[4];
    uint64_t firmware_time;
    uint16_t voltages[3];
    uint64_t throttles;
    uint16_t current_socket_power, vcn_activity[4];
    uint32_t locks;
    uint16_t xgmi_link[2];
    uint64_t pcie_total, pcie_bandwidth_inst, pcie_errors[3], xgmi_read_data_acc[8], xgmi_write_data_acc[8];
    uint16_t current_gfxclks[8], more_clocks[12], jpeg_activity[32];
    /* More than any release has, as the table grows within a major version. */
    char rest[8192];
} amdsmi_gpu_metrics_t;

typedef struct {
    char name[SHORT];
    uint32_t pid;
    uint64_t mem, engines[8];
    struct {
        uint64_t gtt_mem, cpu_mem, vram_mem, rest[5];
    } memory_usage;
    char container_name[SHORT];
    uint32_t cu_occupancy, evicted_time;
    uint64_t sdma_usage;
#if MAJOR >= 25
    uint32_t rest[8];
#endif
} amdsmi_proc_info_t;

typedef struct {
    uint32_t accelerator_id, fabric_type, bandwidth, latency;
    uint8_t ppod_id[16];
    uint32_t ppod_size, vpod_id, vpod_size, active[32], local_accelerators[LOCALS], addr_mode, accel_state;
} amdsmi_fabric_info_v1_t;

/* Before 27 the version is nested with the payload. */
typedef struct {
    uint64_t bdf;
#if MAJOR >= 27
    uint32_t fabric_version;
    union {
        amdsmi_fabric_info_v1_t v1;
    } fabric_info;
#else
    struct {
        uint32_t version;
        union {
            amdsmi_fabric_info_v1_t v1;
        } fabric_version;
    } fabric_info;
#endif
    uint32_t reserved[15];
} amdsmi_fabric_info_t;

typedef char text[256];

typedef struct {
    uint16_t vendor_id, subvendor_id, device_id, subsystem_id;
    uint8_t revision;
    text permanent_address, product_name, part, serial, vendor_name;
} amdsmi_nic_asic_info_t;

typedef struct {
    uint32_t num_ports;
    struct {
        uint64_t bdf;
        uint32_t number;
        text type, flavour, netdev;
        uint8_t index;
        text address;
        uint8_t carrier;
        uint16_t mtu;
        text link_state;
        uint32_t link_speed, fec;
        text settings[4];
    } ports[32];
} amdsmi_nic_port_info_t;

typedef struct {
    text netdev, state;
    uint8_t rdma_port;
    uint16_t max_mtu, active_mtu;
} amdsmi_nic_rdma_port_info_t;

typedef struct {
    text rdma_dev, node_guid, type, image_guid, fw_ver;
    uint8_t num_rdma_ports;
    amdsmi_nic_rdma_port_info_t rdma_port_info[32];
} amdsmi_nic_rdma_dev_info_t;

typedef struct {
    uint8_t num_rdma_dev;
    amdsmi_nic_rdma_dev_info_t rdma_dev_info[32];
} amdsmi_nic_rdma_devices_info_t;

typedef struct {
    text name;
    uint64_t value;
} amdsmi_nic_stat_t;
