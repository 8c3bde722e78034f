//! Small saved trees, laid out as Linux's kfd_topology.c and amdgpu_discovery.c lay out sysfs.

use std::{fs, path::PathBuf};

pub const NODES: &str = "sys/class/kfd/kfd/topology/nodes";
/// Where [`node`] puts a GPU.
pub const PCI: &str = "sys/bus/pci/devices/0000:0c:00.0";

pub struct Tree(pub PathBuf);

impl Tree {
    /// A CPU as node 0, then a node for each `properties` file.
    pub fn new(name: &str, nodes: &[String]) -> Self {
        let tree = Self(PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("trees").join(name));
        let _ = fs::remove_dir_all(&tree.0);
        tree.write(&format!("{NODES}/0/properties"), "cpu_cores_count 8\nsimd_count 0\nsimd_per_cu 0\n");
        for (properties, number) in nodes.iter().zip(1..) {
            tree.write(&format!("{NODES}/{number}/properties"), properties);
            tree.write(&format!("{NODES}/{number}/gpu_id"), &format!("{}\n", 4000 + number));
        }
        tree
    }

    pub fn write(&self, file: &str, text: &str) -> &Self {
        let path = self.0.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }
}

pub fn node(version: u32, [xccs, ses, cus, arrays]: [u32; 4]) -> String {
    let (simds_per_cu, wave) = if version < 100_000 { (4, 64) } else { (2, 32) };
    format!(
        "cpu_cores_count 0\nsimd_count {}\nsimd_per_cu {simds_per_cu}\narray_count {}\n\
         simd_arrays_per_engine {arrays}\nnum_xcc {xccs}\ngfx_target_version {version}\n\
         wave_front_size {wave}\nlds_size_in_kb 64\nmax_engine_clk_fcompute 2100\ndevice_id 29857\n\
         location_id 3072\ndomain 0\ndrm_render_minor 128\nfw_version 186\nhive_id 12345678901234567890\n",
        cus * simds_per_cu,
        ses * arrays,
    )
}

pub fn mi300x() -> String {
    node(90_402, [8, 32, 304, 1])
}

pub fn rx7900xtx() -> String {
    node(110_000, [1, 6, 96, 2])
}
