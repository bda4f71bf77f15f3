extern "Rust" {
    fn lilygate_calls(text: &str, data: &[u8], attempt: fn(&dyn Fn()));
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| unsafe { lilygate_calls(&String::from_utf8_lossy(data), data, libfuzzer_sys::survive) });
