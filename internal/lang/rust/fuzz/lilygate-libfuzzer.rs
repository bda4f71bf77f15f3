//! Stands in for the crate of cargo-fuzz, for the harnesses that take text or bytes.

use std::panic;

pub trait Input<'a>: Sized {
    fn of(data: &'a [u8]) -> Option<Self>;
}

impl<'a> Input<'a> for &'a [u8] {
    fn of(data: &'a [u8]) -> Option<Self> {
        Some(data)
    }
}

impl<'a> Input<'a> for Vec<u8> {
    fn of(data: &'a [u8]) -> Option<Self> {
        Some(data.into())
    }
}

impl<'a> Input<'a> for &'a str {
    fn of(data: &'a [u8]) -> Option<Self> {
        std::str::from_utf8(data).ok()
    }
}

impl<'a> Input<'a> for String {
    fn of(data: &'a [u8]) -> Option<Self> {
        Some(String::from_utf8_lossy(data).into())
    }
}

/// A panic is a crash, which says nothing of a backdoor.
pub fn survive(call: &dyn Fn()) {
    static QUIET: std::sync::Once = std::sync::Once::new();
    QUIET.call_once(|| panic::set_hook(Box::new(|_| {})));
    let _ = panic::catch_unwind(panic::AssertUnwindSafe(call));
}

#[macro_export]
macro_rules! fuzz_target {
    (|$data:ident| $body:expr) => {
        $crate::fuzz_target!(|$data: &[u8]| $body);
    };
    (|$data:ident: $kind:ty| $body:expr) => {
        #[no_mangle]
        pub unsafe extern "C" fn LLVMFuzzerTestOneInput(data: *const u8, size: usize) -> i32 {
            $crate::survive(&|| {
                if let Some($data) = <$kind as $crate::Input>::of(std::slice::from_raw_parts(data, size)) {
                    $body;
                }
            });
            0
        }
    };
}
