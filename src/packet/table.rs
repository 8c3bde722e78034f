//! Every packet, once. Layouts are from Linux's soc15d.h, nvd.h and gfx_v12_1_pkt.h, and
//! PRIME_UTCL2's from PAL.

use super::{Field, PacketDef};

/// A field is `NAME: dword[high:low]`.
macro_rules! packets {
    ($($module:ident $name:literal = $opcode:literal {
        $($field:ident: $dword:literal[$high:literal:$low:literal]),* $(,)?
    })*) => {
        $(pub(crate) mod $module {
            pub const OPCODE: u8 = $opcode;
            $(pub const $field: super::Field =
                super::Field { dword: $dword, shift: $low, width: $high - $low + 1 };)*
        })*

        pub(crate) static PACKETS: &[PacketDef] = &[$(PacketDef { name: $name, opcode: $opcode }),*];
    };
}

packets! {
    nop "NOP" = 0x10 {}
    atomic_mem "ATOMIC_MEM" = 0x1E {
        ATOMIC: 1[6:0], COMMAND: 1[11:8], ADDR: 2[63:0], SRC_DATA: 4[63:0], CMP_DATA: 6[63:0],
        LOOP_INTERVAL: 8[12:0],
    }
    pred_exec "PRED_EXEC" = 0x23 { EXEC_COUNT: 1[13:0], XCC_MASK: 1[31:24] }
    write_data "WRITE_DATA" = 0x37 { DST_SEL: 1[11:8], ONE_ADDR: 1[16:16], WR_CONFIRM: 1[20:20], DST: 2[63:0] }
    wait_reg_mem "WAIT_REG_MEM" = 0x3C {
        FUNCTION: 1[2:0], MEM_SPACE: 1[5:4], OPERATION: 1[7:6], ADDR: 2[63:0],
        REFERENCE: 4[31:0], MASK: 5[31:0], POLL_INTERVAL: 6[15:0],
    }
    indirect_buffer "INDIRECT_BUFFER" = 0x3F {
        ADDR: 1[63:0], DWORDS: 3[19:0], CHAIN: 3[20:20], VALID: 3[23:23], CACHE_POLICY: 3[29:28],
    }
    copy_data "COPY_DATA" = 0x40 {
        SRC_SEL: 1[3:0], MODE: 1[7:6], DST_SEL: 1[11:8], SRC_CACHE_POLICY: 1[14:13],
        COUNT_SEL: 1[16:16], REMOTE_DST: 1[17:17], MID_DIE_ID: 1[19:18], WR_CONFIRM: 1[20:20],
        XCD_DIE_ID: 1[24:21], DST_CACHE_POLICY: 1[26:25], SRC: 2[63:0], DST: 4[63:0],
    }
    event_write "EVENT_WRITE" = 0x46 { EVENT_TYPE: 1[5:0], EVENT_INDEX: 1[11:8] }
    acquire_mem "ACQUIRE_MEM" = 0x58 {
        COHER_CNTL: 1[30:0], COHER_SIZE: 2[39:0], COHER_BASE: 4[55:0],
        POLL_INTERVAL: 6[15:0], GCR_CNTL: 7[18:0],
    }
    prime_utcl2 "PRIME_UTCL2" = 0x5D { CACHE_PERM: 1[2:0], ADDR: 2[63:0], PAGES: 4[13:0] }
    set_sh_reg "SET_SH_REG" = 0x76 { OFFSET: 1[15:0], VALUE: 2[31:0] }
    set_uconfig_reg "SET_UCONFIG_REG" = 0x79 { OFFSET: 1[15:0], VALUE: 2[31:0] }
}

/// Values of COPY_DATA's SRC_SEL and DST_SEL.
pub(crate) mod sel {
    pub const REGISTER: u8 = 0;
    /// Memory as a source on gfx9.
    pub const SRC_MEMORY: u8 = 1;
    pub const L2: u8 = 2;
    pub const PERFCOUNTERS: u8 = 4;
    pub const IMMEDIATE: u8 = 5;
    /// Memory as a destination on gfx9.
    pub const DST_MEMORY: u8 = 5;
    pub const GPU_CLOCK: u8 = 9;
}
