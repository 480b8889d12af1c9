//! The module's imports and exports, as docs/wasm-abi.md specifies them.

pub(crate) use host::try_call;

/// Runs the plugin's top level. An error keeps the plugin from loading.
pub fn load(top_level: fn() -> crate::Result<()>) {
    // Without this, a panic is only "trap: unreachable".
    std::panic::set_hook(Box::new(|panic| host::set_result(&panic.to_string(), true)));
    if let Err(error) = top_level() {
        host::set_result(&error.to_string(), true);
    }
}

/// Returns a block of `size` bytes for the host to fill. It is freed by `__free`, or taken by the guest.
#[unsafe(no_mangle)]
extern "C" fn __alloc(size: usize) -> *mut u8 {
    Box::into_raw(vec![0u8; size].into_boxed_slice()).cast()
}

/// # Safety
///
/// The block came from `__alloc` with that size, and nothing else owns it.
unsafe fn take(address: *mut u8, size: usize) -> Box<[u8]> {
    unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(address, size)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __free(address: *mut u8, size: usize) {
    drop(unsafe { take(address, size) });
}

/// Tells kcode to keep an instance for the next call.
#[unsafe(no_mangle)]
extern "C" fn __reusable() {}

#[unsafe(no_mangle)]
unsafe extern "C" fn invoke(name: *const u8, name_size: usize, argument: *const u8, argument_size: usize) {
    // kcode owns both blocks, and frees them once this returns.
    let name = unsafe { std::slice::from_raw_parts(name, name_size) };
    let argument = unsafe { std::slice::from_raw_parts(argument, argument_size) };
    match crate::run_handler(&String::from_utf8_lossy(name), argument) {
        Ok(json) => host::set_result(&json, false),
        Err(error) => host::set_result(&crate::json!(error.to_string()).to_string(), true),
    }
}

#[cfg(target_arch = "wasm32")]
mod host {
    #[link(wasm_import_module = "kcode")]
    extern "C" {
        #[link_name = "try_call"]
        fn host_try_call(function: *const u8, function_size: usize, arguments: *const u8, arguments_size: usize)
            -> u64;
        fn set_invoke_result(json: *const u8, size: usize, is_error: i32);
    }

    pub(crate) fn try_call(function: &str, arguments: &str) -> Box<[u8]> {
        // The reply is a block from __alloc, which is now the guest's.
        unsafe {
            let packed = host_try_call(function.as_ptr(), function.len(), arguments.as_ptr(), arguments.len());
            super::take((packed >> 32) as usize as *mut u8, packed as u32 as usize)
        }
    }

    pub(super) fn set_result(text: &str, is_error: bool) {
        unsafe { set_invoke_result(text.as_ptr(), text.len(), is_error.into()) }
    }
}

/// On any other target the crate still builds, so that editors and unit tests work.
#[cfg(not(target_arch = "wasm32"))]
mod host {
    pub(crate) fn try_call(_function: &str, _arguments: &str) -> Box<[u8]> {
        br#"{"error": "the host API is only there when kcode runs the plugin"}"#.as_slice().into()
    }

    pub(super) fn set_result(_text: &str, _is_error: bool) {}
}
