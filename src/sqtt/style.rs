//! What differs between the generations' thread-trace units.
//!
//! The register values are those in aqlprofile's streams, and gfx1250's those of its newer source.
//! Field positions are from Linux's register headers.

use crate::Generation;

#[derive(Debug)]
pub(super) struct Style {
    /// `None` on gfx9 and gfx9.4, whose unit is programmed in another way altogether.
    pub rdna: Option<Rdna>,
    /// SQ_THREAD_TRACE_TOKEN_MASK for a full trace, and for occupancy alone.
    pub tokens: [u32; 2],
    /// One SE's window must be below this.
    pub window_limit: u64,
    pub address_bits: u32,
    /// Whether an SE that is not traced is set a page aside.
    pub spare_pages: bool,
    /// Bits of SQ_THREAD_TRACE_STATUS.
    pub busy: u32,
    pub translation_error: u32,
    pub full: u32,
    pub write_pointer: u32,
    /// Whether the write pointer counts from address 0 and not from the window's start.
    pub absolute_pointer: bool,
    pub swapping: Option<Swapping>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Rdna {
    /// SQ_THREAD_TRACE_MASK without the WGP and the SIMD.
    pub mask: u32,
    /// The token mask of an SE that is not traced.
    pub no_tokens: u32,
    /// SQ_THREAD_TRACE_CTRL with the mode off.
    pub ctrl: u32,
    /// Whether the unit's registers are written by COPY_DATA.
    pub privileged: bool,
    /// Whether a buffer's base has two registers of its own, and does not share one with the size.
    pub split_base: bool,
    /// Whether SPI must pass events on to the unit, which then takes a finish event.
    pub events: bool,
    pub flush_control: bool,
    /// Whether the stop flushes a single data buffer. Several are always flushed.
    pub flush_data: bool,
}

/// How a unit that fills several buffers says that one is full.
#[derive(Clone, Copy, Debug)]
pub(super) struct Swapping {
    pub status: &'static str,
    pub full: u32,
    pub too_late: u32,
}

const GFX9: Style = Style {
    rdna: None,
    tokens: [0xF_BC6F, 0xF_906F],
    window_limit: 1 << 34,
    address_bits: 48,
    spare_pages: true,
    busy: 1 << 30,
    translation_error: 1 << 28,
    full: 1 << 31,
    write_pointer: (1 << 30) - 1,
    absolute_pointer: false,
    swapping: Some(Swapping { status: "SQ_THREAD_TRACE_STATUS", full: 1 << 31, too_late: 0 }),
};

const RDNA2: Rdna = Rdna {
    mask: 0x1_0000,
    no_tokens: 0x300_07FF,
    ctrl: 0xA042_3F40,
    privileged: true,
    split_base: false,
    events: false,
    flush_control: false,
    flush_data: false,
};

const GFX10: Style = Style {
    rdna: Some(RDNA2),
    tokens: [0x8_0683, 0x308_07CF],
    busy: 1 << 25,
    translation_error: 1 << 24,
    full: 0,
    write_pointer: (1 << 29) - 1,
    swapping: None,
    ..GFX9
};

const RDNA3: Rdna = Rdna {
    mask: 0x3_0000,
    no_tokens: 0xF00_07FF,
    ctrl: 0xA042_3940,
    privileged: false,
    flush_control: true,
    ..RDNA2
};

const GFX11: Style = Style {
    rdna: Some(RDNA3),
    tokens: [0xC08_0683, 0x308_07CF],
    window_limit: 1 << 29,
    absolute_pointer: true,
    ..GFX10
};

const RDNA4: Rdna = Rdna {
    no_tokens: 0x1F00_07FF,
    ctrl: 0xA040_5940,
    privileged: true,
    split_base: true,
    events: true,
    ..RDNA3
};

const GFX12: Style = Style {
    rdna: Some(RDNA4),
    tokens: [0x8C1F_4003, 0x308_07FF],
    address_bits: 57,
    swapping: Some(Swapping { status: "SQ_THREAD_TRACE_STATUS2", full: 0b11, too_late: 1 << 4 }),
    ..GFX10
};

const GFX1250: Style = Style {
    // LOWATER_OFFSET 3 and GL1X_PREFETCH_PAGE 13.
    rdna: Some(Rdna { ctrl: 0xA6B0_5940, flush_data: true, ..RDNA4 }),
    // Without EXCLUDE_BARRIER_WAIT.
    tokens: [0x8C1F_0003, 0x308_07FF],
    spare_pages: false,
    ..GFX12
};

pub(super) fn of(generation: Generation) -> &'static Style {
    match generation {
        Generation::Gfx9 | Generation::Gfx94 => &GFX9,
        Generation::Gfx10 => &GFX10,
        Generation::Gfx11 => &GFX11,
        Generation::Gfx12 => &GFX12,
        Generation::Gfx1250 => &GFX1250,
    }
}
