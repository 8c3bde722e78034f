//! Counter packets and their samples.

use super::handles::{self, Object};
use super::memory::{Allocation, Allocator, COMMANDS, Copier, RESULTS};
use super::status::{Outcome, Status, guard};
use super::types::*;
use super::{agents, coordinates};
use crate::error::error;
use crate::model::Model;
use crate::{Gpu, Packets, Pass, Phase, Result, Unit};
use core::cell::Cell;
use core::ffi::c_void;
use std::{sync::Arc, vec, vec::Vec};

const CREATOR: &str = "aqlprofile_pmc_create_packets";

pub struct Counters {
    pub gpu: &'static Gpu,
    pub pass: Pass,
    results: Allocation,
    commands: Allocation,
    packets: Packets,
}

impl Counters {
    pub fn of(handle: Handle) -> Outcome<Arc<Self>> {
        handles::get(handle, CREATOR, |object| {
            if let Object::Counters(counters) = object { Some(counters.clone()) } else { None }
        })
    }

    pub fn results(&self) -> &[u64] {
        // SAFETY: allocated for this, and callers read only once the GPU is done.
        unsafe { self.results.slice(self.pass.result_bytes() / 8) }
    }
}

// Commands reach the caller's memory only through its copy callback, so they are bound here first.
std::thread_local!(static STAGING: Cell<Vec<u32>> = const { Cell::new(Vec::new()) });

/// # Safety
/// As [`list`].
unsafe fn events(events: *const PmcEvent, count: u32) -> Outcome<Vec<crate::Event>> {
    if count as usize >= crate::pmc::assign::MAX_EVENTS {
        let most = crate::pmc::assign::MAX_EVENTS - 1;
        return Err(error!(DoesNotFit, "{count} events are too many; give at most {most}").into());
    }
    // SAFETY: as above.
    let raw = unsafe { list(events, count, "events") }?;
    let mut events = Vec::with_capacity(raw.len());
    for event in raw {
        events.push(event.event()?);
    }
    Ok(events)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aqlprofile_pmc_create_packets(
    handle: *mut Handle,
    packets: *mut [RawPacket; 3],
    profile: PmcProfile,
    allocate: Option<Allocate>,
    free: Option<Free>,
    copy: Option<CopyBytes>,
    user: *mut c_void,
) -> Status {
    guard(CREATOR, || {
        let (handle, out_packets) = (out(handle, "handle")?, out(packets, "packets")?.cast::<RawPacket>());
        let (gpu, allocator, copier) =
            (agents::gpu(profile.agent)?, Allocator::new(allocate, free, user)?, Copier::new(copy, user)?);
        // SAFETY: the module's contract.
        let events = unsafe { events(profile.events, profile.count) }?;
        let pass = Pass::new(gpu, &events)
            .map_err(|error| if events.is_empty() { Status::ERROR.because(error) } else { error.into() })?;
        let results = allocator.allocate(pass.result_bytes() as u64, RESULTS)?;
        let commands = allocator.allocate(pass.command_bytes() as u64, COMMANDS)?;
        // Taken out of its cell, because the callback may call this function again.
        let mut staged = STAGING.try_with(Cell::take).unwrap_or_default();
        staged.resize(staged.len().max(pass.command_bytes() / 4), 0);
        let packets = pass.bind(&mut staged, commands.addr(), results.addr())?;
        [Phase::Read, Phase::Start, Phase::Stop]
            .into_iter()
            .try_for_each(|phase| copier.upload(&staged, &commands, packets.get(phase)))?;
        let _ = STAGING.try_with(|cell| cell.set(staged));
        let created =
            handles::insert(Object::Counters(Arc::new(Counters { gpu, pass, results, commands, packets })));
        // SAFETY: neither is null, so both are valid.
        unsafe {
            for (index, packet) in [packets.start(), packets.stop(), packets.read()].into_iter().enumerate() {
                RawPacket::fill(out_packets.add(index), packet);
            }
            handle.write(created);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn aqlprofile_pmc_delete_packets(handle: Handle) {
    guard("aqlprofile_pmc_delete_packets", || {
        handles::delete(handle, CREATOR, |object| matches!(object, Object::Counters(_)))
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aqlprofile_pmc_iterate_data(
    handle: Handle,
    callback: Option<OnSample>,
    user: *mut c_void,
) -> Status {
    guard("aqlprofile_pmc_iterate_data", || {
        let (callback, counters) = (given(callback, "callback")?, Counters::of(handle)?);
        let (layout, results) = (&counters.pass.layout, counters.results());
        for round in 0..layout.rounds() {
            for counter in &layout.counters {
                let (Some(event), Some(die)) = (counter.reported(), layout.die_in(round, counter)) else {
                    continue;
                };
                let (event, grid) =
                    (PmcEvent::from(counters.pass.events()[usize::from(event)]), layout.grid(counter.block));
                let instance = u64::from(die) * coordinates::instances(counters.gpu, counter.block)
                    + u64::from(counter.instance);
                let (first_id, first_slot) =
                    (instance * u64::from(grid.len()), layout.first(counter, die) as usize);
                for cell in 0..grid.len() {
                    let site = grid.site(cell);
                    // As in aqlprofile, a missing WGP keeps its id and reads 0.
                    let live = layout.live(counter.block, site.se, site.sa) >> site.wgp & 1 == 1;
                    let value = if live {
                        results[first_slot + cell as usize] & crate::pmc::sample::mask(counter.is_wide())
                    } else {
                        0
                    };
                    // SAFETY: the caller's own callback, with its own data.
                    let status = unsafe { callback(event, first_id + u64::from(cell), value, user) };
                    if status != Status::SUCCESS {
                        return status.ends_iteration("sample");
                    }
                }
            }
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pm4_model_run(
    handle: Handle,
    events: *const PmcEvent,
    counts: *const u64,
    count: u32,
) -> Status {
    guard("pm4_model_run", || {
        // SAFETY: the module's contract.
        let (events, counts) = unsafe { (self::events(events, count)?, list(counts, count, "counts")?) };
        let counters = Counters::of(handle)?;
        let Counters { gpu, pass, results, commands, packets } = &*counters;
        let run = || -> Result<Vec<u64>> {
            let mut model = Model::new(gpu)?;
            model.map(results.addr(), pass.result_bytes())?;
            model.map(commands.addr(), pass.command_bytes())?;
            for packet in [packets.start(), packets.read(), packets.stop()] {
                // SAFETY: the copy callback put this stream there, in memory with host access.
                let stream = unsafe {
                    core::slice::from_raw_parts(
                        commands.at(packet.stream_addr()).cast::<u32>(),
                        packet.stream_len(),
                    )
                };
                model.write(packet.stream_addr(), stream)?;
            }
            model.submit(packets.start().dwords())?;
            events
                .iter()
                .zip(counts)
                .try_for_each(|(&event, &count)| model.plant(event.base(), Unit::new(), count))?;
            model.submit(packets.read().dwords())?;
            model.submit(packets.stop().dwords())?;
            let mut slots = vec![0; pass.result_bytes() / 8];
            model.read(results.addr(), &mut slots[..]).map(|()| slots)
        };
        let slots = run()?;
        // SAFETY: the result buffer has host access and exactly this size.
        unsafe { results.pointer.cast::<u64>().copy_from_nonoverlapping(slots.as_ptr(), slots.len()) };
        Ok(())
    })
}
