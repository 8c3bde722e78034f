//! Our C API beside another library's, in one run.
//!
//! `PM4_PEER=/opt/rocm/lib/libhsa-amd-aqlprofile64.so cargo bench --bench peer --features capi`
//!
//! Without the variable only ours is timed. Each case runs in a process of its own, because
//! aqlprofile can give a second GPU the first one's streams.

#[path = "../tests/common/c_api.rs"]
mod c_api;

use c_api::*;
use std::ffi::{CString, c_void};
use std::hint::black_box;
use std::time::{Duration, Instant};

/// A name, a product, and the counters, each of which is asked of every usable instance.
const CASES: [(&str, &str, &str); 3] = [
    ("sq_waves", "mi210", "SQ_WAVES"),
    ("l2_hit_miss", "mi210", "SQ_WAVES GRBM_GUI_ACTIVE TCC_HIT TCC_MISS"),
    (
        "full_pass",
        "mi300x",
        "SQ:298 SQ:289 SQ:291 SQ:260 SQ:292 SQ:293 SQ:290 SQ:323 TA:42 TA:43 TD:17 TD:21 TCP:12 TCP:0 \
         TCP:1 TCP:21 TCC:80 TCC:73 TCC:14 TCC:2 CPC:25 CPC:26 CPF:20 CPF:23 SPI:48 SPI:49 SPI:52 SPI:47 \
         SPI:123 SPI:125 GRBM:0 GRBM:30",
    ),
];
/// Successive calls ask for different events, so that a cache of whole requests does not help.
const VARIANTS: u32 = 16;
const ROUNDS: usize = 61;
const BATCH: Duration = Duration::from_millis(3);

type Create =
    unsafe extern "C" fn(*mut u64, *mut Packets, Profile, Allocate, Free, CopyBytes, *mut c_void) -> u32;

struct Library {
    agent: u64,
    create: Create,
    iterate: unsafe extern "C" fn(u64, OnSample, *mut c_void) -> u32,
    delete: unsafe extern "C" fn(u64),
}

/// Both buffers are allocated once, so that neither side is charged for the caller's allocator.
#[repr(C, align(4096))]
struct Caller {
    commands: [u32; 1 << 18],
    results: [u64; 1 << 15],
    command_bytes: u64,
    /// A checksum over the samples, in order.
    samples: u64,
}

// SAFETY, for the four callbacks: `user` is the one `Caller`.
unsafe extern "C" fn allocate(pointer: *mut *mut c_void, bytes: u64, flags: u32, user: *mut c_void) -> u32 {
    const DEVICE_UNCACHED: u32 = 2;
    let caller = user.cast::<Caller>();
    unsafe {
        if flags >> 2 == DEVICE_UNCACHED {
            pointer.write((&raw mut (*caller).results).cast());
        } else {
            pointer.write((&raw mut (*caller).commands).cast());
            (*caller).command_bytes = bytes;
        }
    }
    0
}

unsafe extern "C" fn free(_: *mut c_void, _: *mut c_void) {}

unsafe extern "C" fn copy(to: *mut c_void, from: *const c_void, bytes: usize, _: *mut c_void) -> u32 {
    unsafe {
        to.copy_from_nonoverlapping(from, bytes);
    }
    0
}

unsafe extern "C" fn on_sample(event: Event, id: u64, value: u64, user: *mut c_void) -> u32 {
    let sum = unsafe { &mut (*user.cast::<Caller>()).samples };
    *sum = sum.rotate_left(1) ^ (u64::from(event.id) + id + value);
    0
}

impl Library {
    fn ours(info: &AgentInfo) -> Self {
        let mut agent = 0;
        assert_eq!(unsafe { aqlprofile_register_agent(&mut agent, info) }, 0);
        // Opaque, so that our side is called through a pointer as the other is.
        black_box(Self {
            agent,
            create: aqlprofile_pmc_create_packets,
            iterate: aqlprofile_pmc_iterate_data,
            delete: aqlprofile_pmc_delete_packets,
        })
    }

    fn load(path: &std::ffi::OsStr, info: &AgentInfo) -> Result<Self, libloading::Error> {
        // SAFETY: the user names a library with aqlprofile's version 2 API, and it stays loaded.
        unsafe {
            let library = Box::leak(Box::new(libloading::Library::new(path)?));
            let register = library.get::<unsafe extern "C" fn(*mut u64, *const AgentInfo) -> u32>(
                b"aqlprofile_register_agent",
            )?;
            let mut agent = 0;
            assert_eq!(register(&mut agent, info), 0, "the peer refuses the agent");
            Ok(Self {
                agent,
                create: *library.get(b"aqlprofile_pmc_create_packets")?,
                iterate: *library.get(b"aqlprofile_pmc_iterate_data")?,
                delete: *library.get(b"aqlprofile_pmc_delete_packets")?,
            })
        }
    }

    fn create(&self, events: &[Event], caller: *mut Caller, packets: &mut Packets) -> u64 {
        let (mut handle, profile) =
            (0, Profile { agent: self.agent, events: events.as_ptr(), count: events.len() as u32 });
        assert_eq!(
            unsafe { (self.create)(&mut handle, packets, profile, allocate, free, copy, caller.cast()) },
            0
        );
        handle
    }

    /// The commands, the AQL packets and the samples' checksum.
    fn output(&self, events: &[Event], caller: *mut Caller) -> (Vec<u32>, [[u32; 16]; 3], u64) {
        let mut packets = Packets::default();
        unsafe {
            (*caller).samples = 0;
            (*caller).commands.fill(0);
            let handle = self.create(events, caller, &mut packets);
            (0..).zip(&mut (*caller).results).for_each(|(count, slot)| *slot = count);
            assert_eq!((self.iterate)(handle, on_sample, caller.cast()), 0);
            (self.delete)(handle);
            let caller = &*caller;
            (caller.commands[..caller.command_bytes as usize / 4].to_vec(), packets.0, caller.samples)
        }
    }
}

/// The median nanoseconds of each job, from batches that take turns.
fn time(jobs: &mut [Box<dyn FnMut(usize) + '_>]) -> Vec<f64> {
    let batch = |job: &mut dyn FnMut(usize), calls: usize| {
        let start = Instant::now();
        (0..calls).for_each(job);
        start.elapsed()
    };
    let calls: Vec<usize> = jobs
        .iter_mut()
        .map(|job| (4..).map(|power| 1 << power).find(|&calls| batch(job, calls) >= BATCH).unwrap())
        .collect();
    let mut times = vec![Vec::new(); jobs.len()];
    for _ in 0..ROUNDS {
        for ((job, &calls), times) in jobs.iter_mut().zip(&calls).zip(&mut times) {
            times.push(batch(job, calls).as_nanos() as f64 / calls as f64);
        }
    }
    times.iter_mut().map(|times| *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1).collect()
}

fn requests(gpu: &pm4::Gpu, counters: &str) -> Vec<Vec<Event>> {
    let blocks = [
        ("CPC", 0),
        ("CPF", 1),
        ("GRBM", 3),
        ("SPI", 5),
        ("SQ", 6),
        ("TA", 10),
        ("TCA", 11),
        ("TCC", 12),
        ("TCP", 13),
        ("TD", 14),
    ];
    let profile = pm4::Profile::new(gpu, counters.split_whitespace()).unwrap();
    let raw = |variant: u32, event: &pm4::Event| {
        let (_, block) = blocks.into_iter().find(|&(name, _)| name == event.block()).unwrap();
        Event { index: event.instance(), id: event.id() ^ variant, flags: 0, block }
    };
    (0..VARIANTS)
        .map(|variant| profile.passes()[0].events().iter().map(|event| raw(variant, event)).collect())
        .collect()
}

fn run(name: &str, product: &str, counters: &str) {
    let gpu = pm4::Gpu::new(product).unwrap();
    let (gfxip, size) = (CString::new(gpu.target()).unwrap(), gpu.topology());
    let info = AgentInfo {
        gfxip: gfxip.as_ptr(),
        topology: [size.xccs(), size.ses(), size.cus(), size.sas_per_se()],
    };
    let mut libraries = vec![Library::ours(&info)];
    libraries.extend(
        std::env::var_os("PM4_PEER")
            .map(|path| Library::load(&path, &info).expect("PM4_PEER cannot be used")),
    );
    let requests = requests(&gpu, counters);
    let caller: *mut Caller = unsafe { std::alloc::alloc_zeroed(std::alloc::Layout::new::<Caller>()) }.cast();
    for (peer, events) in
        libraries[1..].iter().flat_map(|peer| requests.iter().map(move |events| (peer, events)))
    {
        let agree = peer.output(events, caller) == libraries[0].output(events, caller);
        assert!(
            agree,
            "{name}: the peer's streams or samples differ from ours; docs/compatibility.md names the version that agrees"
        );
    }
    let source = libraries[0].output(&requests[0], caller).0;
    let mut jobs: Vec<Box<dyn FnMut(usize)>> = vec![Box::new(|_| unsafe {
        copy(
            black_box(caller).cast(),
            black_box(source.as_ptr()).cast(),
            size_of_val(&source[..]),
            caller.cast(),
        );
    })];
    for library in &libraries {
        let (requests, mut packets) = (&requests, Packets::default());
        let handle = library.create(&requests[0], caller, &mut packets);
        jobs.push(Box::new(move |call| unsafe {
            (library.delete)(library.create(&requests[call % VARIANTS as usize], caller, &mut packets))
        }));
        jobs.push(Box::new(move |_| {
            assert_eq!(unsafe { (library.iterate)(handle, on_sample, caller.cast()) }, 0)
        }));
    }
    let times = time(&mut jobs);
    println!("{product}/{name}: {} bytes of commands, memcpy {:.0} ns", size_of_val(&source[..]), times[0]);
    for (index, what) in [(1, "create + delete"), (2, "iterate_data")] {
        let peer = times.get(index + 2).map_or(String::new(), |peer| {
            format!("  peer {peer:9.0} ns  {:5.1} times faster", peer / times[index])
        });
        let copies = if index == 1 {
            format!("  ({:.1} times the memcpy)", times[1] / times[0])
        } else {
            String::new()
        };
        println!("  {what:15} {:8.0} ns{peer}{copies}", times[index]);
    }
}

fn main() {
    let wanted = std::env::args().skip(1).find(|arg| !arg.starts_with('-'));
    for (name, product, counters) in CASES {
        match wanted.as_deref() {
            Some(wanted) if wanted == name => run(name, product, counters),
            Some(_) => {}
            None => assert!(
                std::process::Command::new(std::env::current_exe().unwrap())
                    .arg(name)
                    .status()
                    .unwrap()
                    .success()
            ),
        }
    }
}
