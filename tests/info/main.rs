//! `pm4 info` on saved trees, with a stand-in for AMD SMI that the real loading code loads.

mod fabric;
mod host;
mod smi;

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{ffi::OsStr, fs};

/// A saved tree in a folder of the test's own, and the variables to run with.
struct Case {
    root: PathBuf,
    variables: Vec<(&'static str, String)>,
}

impl Case {
    fn empty(name: &str) -> Self {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("info").join(name);
        let _ = fs::remove_dir_all(&root);
        fs::create_dir_all(&root).unwrap();
        Self { root, variables: Vec::new() }
    }

    /// The stand-in's two GPUs.
    fn new(name: &str) -> Self {
        Self::empty(name).gpu(1, 0, 0x2700).gpu(2, 1, 0x0c08)
    }

    fn file(self, name: &str, text: &str) -> Self {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    /// An MI300X.
    fn gpu(self, node: u32, domain: u32, location: u32) -> Self {
        let properties = format!(
            "cpu_cores_count 0\nsimd_count 1216\nsimd_per_cu 4\narray_count 32\nsimd_arrays_per_engine 1\n\
             cu_per_simd_array 10\nnum_xcc 8\ngfx_target_version 90402\nwave_front_size 64\n\
             lds_size_in_kb 64\nmax_engine_clk_fcompute 2100\ndomain {domain}\nlocation_id {location}\n"
        );
        self.file(&format!("sys/class/kfd/kfd/topology/nodes/{node}/properties"), &properties)
    }

    fn set(mut self, name: &'static str, value: impl ToString) -> Self {
        self.variables.push((name, value.to_string()));
        self
    }

    /// Builds the stand-in as `file`, without the functions in `missing`.
    fn build(&self, file: &str, [major, minor]: [u32; 2], locals: u32, missing: &[&str]) -> String {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut cc = Command::new("cc");
        cc.args(["-std=c99", "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o"]).arg(&path);
        cc.args([format!("-DMAJOR={major}"), format!("-DMINOR={minor}"), format!("-DLOCALS={locals}")]);
        cc.args(missing.iter().map(|name| format!("-Damdsmi_{name}=hidden_{name}")));
        cc.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/info/stand_in.c"));
        assert!(cc.status().expect("these tests need a C compiler").success(), "{cc:?}");
        path.display().to_string()
    }

    fn smi_with(self, version: [u32; 2], locals: u32, missing: &[&str]) -> Self {
        let library = self.build("stand_in.so", version, locals, missing);
        self.set("PM4_AMD_SMI", library)
    }

    fn smi(self, version: [u32; 2]) -> Self {
        self.smi_with(version, 16, &[])
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_remove("PM4_AMD_SMI").env_remove("ROCM_PATH").envs(self.variables.clone());
        command
    }

    /// Stdout and stderr of a run that succeeds.
    fn run(&self, args: &[&str]) -> (String, String) {
        let output = self.command(env!("CARGO_BIN_EXE_pm4")).arg("info").args(args).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{}: {stderr}", output.status);
        (stdout, stderr)
    }

    fn saved(&self) -> (String, String) {
        self.run(&["--sysroot", self.root.to_str().unwrap()])
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.run(&["--json", "--sysroot", self.root.to_str().unwrap()]).0).unwrap()
    }

    /// Of the machine that runs the test.
    fn local_json(&self) -> Value {
        serde_json::from_str(&self.run(&["--json"]).0).unwrap()
    }
}

#[track_caller]
fn assert_noted(info: &Value, part: &str) {
    let notes = info["notes"].as_array().unwrap();
    assert_eq!(notes.iter().filter(|note| note.as_str().unwrap().contains(part)).count(), 1, "{notes:?}");
}
