//! The core for browsers, Workers and bundled Node. `npm/src/core.ts` describes this surface.

#![allow(clippy::too_many_arguments, reason = "flat arguments cross the boundary fastest")]
#![allow(missing_docs, reason = "core.ts has them")]
#![cfg_attr(target_family = "wasm", no_std)]

extern crate alloc;

mod body;
#[cfg(feature = "full")]
pub mod catch_up;
#[cfg(feature = "full")]
pub mod inbox;
pub mod keyring;
#[cfg(feature = "full")]
pub mod receive;
#[cfg(feature = "full")]
pub mod saved_request;

use alloc::string::ToString;

use wasm_bindgen::prelude::*;

/// Smaller and quicker than the default.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// Without std's handler, no panic message or its formatting is linked: a tenth of the module.
#[cfg(target_family = "wasm")]
#[panic_handler]
fn trap(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}

/// A core error on its way to the facade, which gives it its class.
pub struct Refusal(JsValue);

type Result<T> = core::result::Result<T, Refusal>;

impl From<lacre::Error> for Refusal {
    #[inline(never)]
    fn from(error: lacre::Error) -> Self {
        Self(JsError::new(&error.to_string()).into())
    }
}

impl From<Refusal> for JsValue {
    fn from(Refusal(error): Refusal) -> Self {
        error
    }
}
