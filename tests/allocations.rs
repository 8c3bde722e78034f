//! What runs once per dispatch must not allocate.

use pm4::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

struct Counting;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

// SAFETY: both methods pass their arguments on to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocations<T>(work: impl FnOnce() -> Result<T>) -> usize {
    let before = ALLOCATIONS.get();
    work().unwrap();
    ALLOCATIONS.get() - before
}

#[test]
#[cfg_attr(feature = "debug-trace", ignore = "printing allocates")]
fn binding_and_summing_do_not_allocate() -> Result<()> {
    let gpu = Gpu::new("mi300x")?;
    let counters = ["SQ_WAVES", "TCC_HIT", "RPB:1"];
    assert!(allocations(|| Profile::new(&gpu, counters)) > 0);
    let profile = Profile::new(&gpu, counters)?;
    let pass = &profile.passes()[0];
    let mut commands = vec![0; pass.command_bytes() / 4];
    let (results, mut totals) = (vec![1; pass.result_bytes() / 8], vec![0; pass.events().len()]);
    assert_eq!(allocations(|| pass.bind(&mut commands, GpuAddr::new(1 << 20), GpuAddr::new(1 << 30))), 0);
    assert_eq!(allocations(|| pass.totals(&results, &mut totals)), 0);
    Ok(())
}
