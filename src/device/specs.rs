//! Published peak rates.

use DataType::{Bf16, F4, F6, F8, F16, F32, F64, I4, I8, Xf32};

/// The type of a matrix instruction's inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataType {
    /// Double precision.
    F64,
    /// Single precision.
    F32,
    /// Single precision with a shortened mantissa, also called TF32.
    Xf32,
    /// Half precision.
    F16,
    /// bfloat16.
    Bf16,
    /// 8-bit floating point.
    F8,
    /// 6-bit floating point.
    F6,
    /// 4-bit floating point.
    F4,
    /// 8-bit integer.
    I8,
    /// 4-bit integer.
    I4,
}

impl DataType {
    /// Every type.
    pub const ALL: &[Self] = &[F64, F32, Xf32, F16, Bf16, F8, F6, F4, I8, I4];

    /// AMD's name in lower case, such as `fp16` or `int8`.
    pub const fn name(self) -> &'static str {
        ["fp64", "fp32", "xf32", "fp16", "bf16", "fp8", "fp6", "fp4", "int8", "int4"][self as usize]
    }
}

type Rates = &'static [(DataType, u32)];

/// Dense operations per CU and clock. From AMD's matrix instruction calculator, whose RDNA figures are
/// per WGP and halved here; gfx950's are from rocprofiler-compute. No figure for gfx1250 is public.
const RATES: &[(&[&str], Rates)] = &[
    (&["gfx908"], &[(F32, 256), (F16, 1024), (Bf16, 512), (I8, 1024)]),
    (&["gfx90a"], &[(F64, 256), (F32, 256), (F16, 1024), (Bf16, 1024), (I8, 1024)]),
    (&["gfx942"], &[(F64, 256), (F32, 256), (Xf32, 1024), (F16, 2048), (Bf16, 2048), (F8, 4096), (I8, 4096)]),
    (
        &["gfx950"],
        &[
            (F64, 128),
            (F32, 256),
            (F16, 4096),
            (Bf16, 4096),
            (F8, 8192),
            (F6, 16384),
            (F4, 16384),
            (I8, 8192),
        ],
    ),
    (
        &["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153"],
        &[(F16, 512), (Bf16, 512), (I8, 512), (I4, 1024)],
    ),
    (&["gfx1200", "gfx1201"], &[(F16, 1024), (Bf16, 1024), (F8, 2048), (I8, 2048), (I4, 4096)]),
];

pub(super) fn per_cu_and_clock(target: &str, data: DataType) -> Option<u32> {
    let (_, rates) = RATES.iter().find(|(targets, _)| targets.contains(&target))?;
    rates.iter().find(|(listed, _)| *listed == data).map(|&(_, rate)| rate)
}
