use std::sync::{Mutex, MutexGuard, PoisonError};

/// One request's panic must not stop every later one.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
