use alloc::vec::Vec;

use wasm_bindgen::prelude::*;

use crate::Result;

#[wasm_bindgen(js_name = readSavedRequest)]
pub fn read_saved_request(file: &[u8]) -> Result<Vec<u8>> {
    Ok(lacre::SavedRequest::parse(file)?.to_lines())
}
