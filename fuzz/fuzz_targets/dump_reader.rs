//! Any file is read or refused, whatever its line ends and encoding, and a stream that is written
//! in one of the forms comes back.

#![no_main]

use pm4::dump::Dump;
use pm4::{DebugTrace, ErrorKind};

fn any_file(bytes: &[u8]) {
    for outcome in [Dump::from_text(bytes), Dump::from_binary(bytes)] {
        let dump = match outcome {
            Ok(dump) => dump,
            Err(error) => {
                assert!(
                    error.kind() == ErrorKind::Malformed && !error.to_string().contains(char::is_control)
                );
                continue;
            }
        };
        let lens = || dump.sections().iter().map(|section| section.dwords().len());
        assert!(lens().min() > Some(0) && lens().sum::<usize>() <= bytes.len().div_ceil(2));
        let titles = dump.sections().iter().filter_map(|section| section.title());
        assert!(
            titles
                .chain(dump.notes().iter().map(String::as_str))
                .all(|text| !text.contains(char::is_control))
        );
    }
    if let Some(text) = str::from_utf8(bytes).ok().filter(|text| !text.contains(|c| c < '\t' || c == '\r')) {
        let windows = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(Dump::from_text(&utf16), Dump::from_text(bytes));
    }
}

fn round_trip(body: &[[u8; 4]]) {
    // A stream starts with a header, which is what tells it from addresses and AQL packets.
    let stream: Vec<u32> =
        [0xFFFF_1000].into_iter().chain(body.iter().copied().map(u32::from_le_bytes)).collect();
    let each = |word: fn((usize, &u32)) -> String| stream.iter().enumerate().map(word).collect::<String>();
    let mut forms = vec![
        each(|(_, dword)| format!("{dword:08x}\n")),
        each(|(_, dword)| format!("{dword:x} ")),
        each(|(index, dword)| format!("{:#x} \t {dword:#X}\n", index * 4)).replacen(" \t", ":", 1),
        format!("uint32_t a[] = {{ {} }};", each(|(_, dword)| format!("{dword}u, "))),
    ];
    // A log cannot tell a PRED_EXEC of count 0 from the first of a pair.
    if !stream.windows(2).any(|pair| pair[0] >> 8 == 0xC0_0023 && pair[1] & 0x3FFF == 0) {
        forms.push(DebugTrace::new(&stream).to_string());
    }
    for text in forms {
        let dump = Dump::from_text(text.as_bytes()).unwrap_or_else(|error| panic!("{error} in {text}"));
        assert_eq!(dump.sections()[0].dwords(), stream, "{text}");
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    any_file(bytes);
    round_trip(bytes[..bytes.len().min(64)].as_chunks().0);
});
