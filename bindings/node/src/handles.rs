//! Keys by number. napi's `External` makes a small verification an eighth slower, and would wipe them
//! only at V8's next full collection.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use lacre::{Error, Webhook};
use napi::Result;

use crate::refuse;

/// Never reused, so a stale one cannot reach another endpoint's keys.
pub type Handle = i64;

thread_local! {
    static LAST: Cell<Handle> = const { Cell::new(0) };
    static KEYS: RefCell<BTreeMap<Handle, Webhook>> = const { RefCell::new(BTreeMap::new()) };
}

pub fn insert(keys: Webhook) -> Handle {
    LAST.set(LAST.get() + 1);
    KEYS.with_borrow_mut(|all| all.insert(LAST.get(), keys));
    LAST.get()
}

pub fn remove(handle: Handle) {
    KEYS.with_borrow_mut(|all| all.remove(&handle));
}

pub fn with<T>(handle: Handle, work: impl FnOnce(&Webhook) -> std::result::Result<T, Error>) -> Result<T> {
    let freed = || napi::Error::from_reason("the keyring was freed");
    KEYS.with_borrow(|all| work(all.get(&handle).ok_or_else(freed)?).map_err(refuse))
}
