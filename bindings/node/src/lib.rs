//! The core for Node. `npm/src/core.ts` describes this surface, whose classes are
//! here functions of a handle.

#![allow(clippy::too_many_arguments, reason = "flat arguments cross the boundary fastest")]
#![allow(missing_docs, reason = "core.ts has them")]

pub mod catch_up;
mod handles;
pub mod inbox;
pub mod keyring;
pub mod receive;
mod text;

/// A core error on its way to the facade, which gives it its class.
fn refuse(error: lacre::Error) -> napi::Error {
    napi::Error::from_reason(error.to_string())
}
