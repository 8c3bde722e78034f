//! aqlprofile's version 2 API, declared from its header and not from our source.

#![allow(dead_code, reason = "each user needs a part")]

use std::ffi::{c_char, c_int, c_void};

#[repr(C)]
pub struct AgentInfo {
    pub gfxip: *const c_char,
    /// XCCs, SEs, CUs, and SAs per SE.
    pub topology: [u32; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub struct Event {
    pub index: u32,
    pub id: u32,
    pub flags: u32,
    pub block: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Profile {
    pub agent: u64,
    pub events: *const Event,
    pub count: u32,
}

/// Start, stop and read.
#[derive(Default)]
#[repr(C, align(8))]
pub struct Packets(pub [[u32; 16]; 3]);

#[repr(C)]
pub struct TraceProfile {
    pub agent: u64,
    /// Names and values.
    pub parameters: *const [u32; 2],
    pub count: u32,
}

#[repr(C)]
pub struct CodeObject {
    pub id: u64,
    pub addr: u64,
    pub bytes: u64,
    pub agent: u64,
    /// `isUnload` and `fromStart`, from bit 0.
    pub flags: u32,
}

pub type OnTrace = unsafe extern "C" fn(u32, *mut c_void, u64, *mut c_void) -> u32;
pub type Allocate = unsafe extern "C" fn(*mut *mut c_void, u64, u32, *mut c_void) -> u32;
pub type Free = unsafe extern "C" fn(*mut c_void, *mut c_void);
pub type CopyBytes = unsafe extern "C" fn(*mut c_void, *const c_void, usize, *mut c_void) -> u32;
pub type OnSample = unsafe extern "C" fn(Event, u64, u64, *mut c_void) -> u32;
pub type OnCoordinate = unsafe extern "C" fn(c_int, c_int, c_int, c_int, *const c_char, *mut c_void) -> u32;

// Linked in from the crate, whose `capi` feature exports them.
unsafe extern "C" {
    pub fn aqlprofile_register_agent(agent: *mut u64, info: *const AgentInfo) -> u32;
    pub fn aqlprofile_validate_pmc_event(agent: u64, event: *const Event, valid: *mut bool) -> u32;
    pub fn aqlprofile_pmc_create_packets(
        handle: *mut u64,
        packets: *mut Packets,
        profile: Profile,
        allocate: Allocate,
        free: Free,
        copy: CopyBytes,
        user: *mut c_void,
    ) -> u32;
    pub fn aqlprofile_pmc_iterate_data(handle: u64, callback: OnSample, user: *mut c_void) -> u32;
    pub fn aqlprofile_pmc_delete_packets(handle: u64);
    /// It fills in the start and stop packets.
    pub fn aqlprofile_att_create_packets(
        handle: *mut u64,
        packets: *mut Packets,
        profile: TraceProfile,
        allocate: Allocate,
        free: Free,
        copy: CopyBytes,
        user: *mut c_void,
    ) -> u32;
    pub fn aqlprofile_att_iterate_data(handle: u64, callback: OnTrace, user: *mut c_void) -> u32;
    /// It fills in the first packet.
    pub fn aqlprofile_att_codeobj_marker(
        packet: *mut Packets,
        handle: *mut u64,
        object: CodeObject,
        allocate: Allocate,
        free: Free,
        user: *mut c_void,
    ) -> u32;
    pub fn pm4_last_error() -> *const c_char;
    pub fn aqlprofile_att_delete_packets(handle: u64);
    pub fn aqlprofile_iterate_event_coord(
        agent: u64,
        event: Event,
        id: u64,
        callback: OnCoordinate,
        user: *mut c_void,
    ) -> u32;
}
