//! The host, and what the kernel says of its GPUs.

use crate::{Case, assert_noted};
use serde_json::{Value, json};

fn host(name: &str, line_end: &str) -> Case {
    let cpu = |number| {
        format!(
            "processor\t: {number}\nvendor_id\t: AuthenticAMD\nmodel\t\t: 17\nmodel name\t: AMD EPYC 9654\n"
        ) + &format!("physical id\t: {}\nflags\t\t: {}\n\n", number / 192, "fpu ".repeat(400))
    };
    let files = [
        ("proc/cpuinfo", &*(0..384).map(cpu).collect::<String>()),
        ("proc/meminfo", "MemTotal:       67108864 kB\nMemFree:  5 kB\n"),
        ("proc/sys/kernel/hostname", "node7\n"),
        ("proc/sys/kernel/ostype", "Linux\n"),
        ("proc/sys/kernel/osrelease", "6.8.0\n"),
        ("etc/os-release", "NAME=Ubuntu\nPRETTY_NAME=\"Ubuntu 24.04\"\n"),
        ("opt/rocm/.info/version", "7.2.0\n"),
        ("sys/bus/pci/devices/0000:27:00.0/pp_dpm_sclk", "0: 500Mhz\n1: 2050Mhz *\n"),
        ("sys/bus/pci/devices/0000:27:00.0/power_dpm_force_performance_level", "auto\n"),
    ];
    files.iter().fold(Case::new(name), |case, (name, text)| case.file(name, &text.replace('\n', line_end)))
}

#[test]
fn a_saved_tree_gives_every_field() {
    for line_end in ["\n", "\r\n"] {
        let info = host("fields", line_end).file("sys/module/amdgpu/version", "6.16.13\n").json();
        assert_eq!((&info["format"], &info["host"]), (&json!(1), &json!("node7")));
        assert_eq!(
            info["os"],
            json!({ "name": "Linux", "release": "6.8.0", "distribution": "Ubuntu 24.04" })
        );
        let cpu = json!({ "vendor": "AuthenticAMD", "model": "AMD EPYC 9654", "sockets": 2, "threads": 384 });
        assert_eq!(info["cpu"], cpu);
        assert_eq!(info["ram_bytes"], 64u64 << 30);
        assert_eq!([&info["rocm"], &info["driver"]], ["7.2.0", "6.16.13"]);
        let mut gpu = info["gpus"][0].clone();
        // AMD's data sheet for the MI300X gives 1307.4 TFLOP/s.
        assert!((gpu["peak_gops"].take()["fp16"].as_f64().unwrap() - 1_307_400.0).abs() < 100.0);
        gpu.as_object_mut().unwrap().remove("product").unwrap();
        let expected = json!({
            "index": 0, "target": "gfx942", "xccs": 8, "ses": 32, "cus": 304, "sas_per_se": 1,
            "pci_address": "0000:27:00.0", "wave_size": 64, "lds_bytes": 65536, "max_clock_mhz": 2100,
            "current_clock_mhz": 2050, "power_level": "auto", "peak_gops": null, "smi": null, "fabric": null,
        });
        assert_eq!(gpu, expected);
    }
}

#[test]
fn the_text_is_a_summary() {
    let (text, _) = host("text", "\n").smi([27, 1]).saved();
    let expected = r#"host     node7
OS       Ubuntu 24.04, Linux 6.8.0
CPU      AMD EPYC 9654, 2 sockets, 384 threads
RAM      64.0 GiB
ROCm     7.2.0
driver   6.8.0
AMD SMI  27.1.3
GPU 0    Card "0", gfx942, 0000:27:00.0, 8 XCCs, 32 SEs, 304 CUs
         2050 MHz now, 2100 MHz at most, power level auto
         hotspot 52 °C, 610 W, 97% busy, 6.0 GiB of VRAM in use, 2 processes
         fabric usable: yes, ualoe, ready, 800000 Mb/s
GPU 1    Card "1", gfx942, 0001:0c:01.0, 8 XCCs, 32 SEs, 304 CUs
         2100 MHz at most
         hotspot 52 °C, 7.0 GiB of VRAM in use, 0 processes
NIC      Adapter, 2 ports, 2 RDMA devices
"#;
    assert_eq!(text.split_once("Z\n").unwrap().1, expected);
}

#[test]
fn an_empty_tree_takes_nothing_from_this_machine() {
    let case = Case::empty("empty").file("rocm/.info/version", "9.9");
    case.build("rocm/lib/libamd_smi.so.27", [27, 1], 16, &[]);
    case.build("opt/rocm/lib/libamd_smi.so.27", [27, 1], 16, &[]);
    let rocm = case.root.join("rocm");
    let case = case.set("ROCM_PATH", rocm.display()).set("LD_LIBRARY_PATH", rocm.join("lib").display());
    let mut info = case.json();
    assert!(info["time"].take().is_string());
    let expected = json!({
        "format": 1, "time": null, "host": null, "os": { "name": null, "release": null, "distribution": null },
        "cpu": { "vendor": null, "model": null, "sockets": null, "threads": null }, "ram_bytes": null,
        "rocm": null, "driver": null, "amd_smi": null, "gpus": [], "nics": null,
        "notes": ["AMD SMI is not asked about a saved tree"],
    });
    assert_eq!(info, expected);
    assert!(case.saved().0.ends_with("GPU      none\n"));
}

#[test]
fn a_link_out_of_the_tree_is_not_followed() {
    let outside = Case::empty("outside").file(".info/version", "9.9");
    let case = Case::empty("link").file("opt/other", "");
    std::os::unix::fs::symlink(&outside.root, case.root.join("opt/rocm")).unwrap();
    let info = case.json();
    assert_eq!(info["rocm"], Value::Null);
    assert_noted(&info, "/opt/rocm/.info/version is not read, as it links out of the sysroot");
}

#[test]
fn a_sysroot_that_is_no_folder_is_refused() {
    let case = Case::empty("no_folder");
    let mut command = case.command(env!("CARGO_BIN_EXE_pm4"));
    let output = command.args(["info", "--sysroot"]).arg(case.root.join("absent")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("absent is no folder"));
}

#[test]
fn this_machine_is_as_uname_says() {
    let case = Case::empty("local").smi([27, 1]);
    let uname = case.command("uname").arg("-snr").output().unwrap().stdout;
    let info = case.local_json();
    let ours =
        [&info["os"]["name"], &info["host"], &info["os"]["release"]].map(|text| text.as_str().unwrap());
    assert_eq!(ours.join(" "), String::from_utf8_lossy(&uname).trim());
}
