//! Calls one function of a crate, and decides the conditions that the program's arguments name.

use std::collections::BTreeMap;
use std::mem::{size_of, transmute_copy, ManuallyDrop};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

pub use std::mem::forget;

/// Spares a loop a system call on each of its turns.
const MAX_MARKS: u32 = 1000;
/// The bytes behind a made-up reference.
const ROOM: usize = 1 << 16;

type Call = (&'static str, fn());

static MARKS: Mutex<Option<BTreeMap<&'static str, u32>>> = Mutex::new(None);
static CALLS: Mutex<Vec<Call>> = Mutex::new(Vec::new());

pub fn mark(file: &'static str) {
    let mut marks = MARKS.lock().unwrap();
    let count = marks.get_or_insert_with(BTreeMap::new).entry(file).or_default();
    if *count < MAX_MARKS {
        *count += 1;
        let _ = std::fs::metadata(file);
    }
}

pub fn turn(name: &str, holds: bool) -> bool {
    std::env::args().skip(2).find(|turn| &turn[1..] == name).map_or(holds, |turn| turn.starts_with('+'))
}

/// Lists a call before main, since no path may lead from there to a private module.
#[macro_export]
macro_rules! offer {
    ($key:expr, $call:expr) => {
        const _: () = {
            extern "C" fn lilygate_offer() {
                $crate::list($key, || unsafe { $crate::forget($call) })
            }
            #[used]
            #[link_section = ".init_array"]
            static LILYGATE_OFFER: extern "C" fn() = lilygate_offer;
        };
    };
}

pub fn list(key: &'static str, call: fn()) {
    CALLS.lock().unwrap().push((key, call));
}

pub fn run() {
    let key = std::env::args().nth(1).unwrap_or_default();
    let wanted = CALLS.lock().unwrap().iter().find(|(offered, _)| *offered == key).copied();
    if let Some((_, call)) = wanted {
        call();
    }
    std::thread::sleep(std::time::Duration::from_millis(20)); // It may have started a thread.
}

/// Makes up a value: a sample of text or bytes, a reference to zeros, or zeros.
///
/// # Safety
///
/// There is none. The function may crash on it, and a crash is no finding.
pub unsafe fn any<T>() -> T {
    let zeros = vec![0u128; ROOM.max(size_of::<T>()) / 16 + 1].leak().as_ptr();
    match std::any::type_name::<T>() {
        "&str" => cast("sample"),
        "&[u8]" | "&mut [u8]" => cast(b"sample".to_vec().leak()),
        "&std::path::Path" => cast(Path::new("sample")),
        "std::path::PathBuf" => cast(PathBuf::from("sample")),
        "alloc::string::String" => cast(String::from("sample")),
        "&alloc::string::String" => cast(Box::new(String::from("sample"))),
        "alloc::vec::Vec<u8>" => cast(b"sample".to_vec()),
        name if name.starts_with(['&', '*']) => cast([zeros as usize, 0]),
        _ => zeros.cast::<T>().read_unaligned(),
    }
}

unsafe fn cast<From, To>(value: From) -> To {
    transmute_copy(&ManuallyDrop::new(value))
}
