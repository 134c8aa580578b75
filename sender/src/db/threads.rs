//! Where SQLite's statements run. They block, so each is handed to a thread. Publishing and the
//! delivery loop run whole on such a thread, and then need no hand-over.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::Result;

/// Threads apart from the app's, which DNS lookups that hang could all take.
static THREADS: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_current_thread().thread_name("lacre-sqlite").build().expect("with no driver, nothing can fail")
});

tokio::task_local! {
    static MAY_BLOCK: ();
}

pub(super) fn may_block() -> bool {
    MAY_BLOCK.try_with(|_| ()).is_ok()
}

pub(super) async fn hand_over<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    outcome_of(THREADS.spawn_blocking(work)).await
}

/// Runs work on a thread of its own, where it [`may_block`].
pub(super) fn spawn<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
    // The work ends with the app's runtime, whose timers would panic from then on.
    let (runtime, (mut app, witness)) = (Handle::current(), oneshot::channel::<()>());
    let thread = THREADS.spawn_blocking(move || {
        runtime.block_on(async {
            tokio::select! {
                biased;
                () = app.closed() => None,
                output = MAY_BLOCK.scope((), work) => Some(output),
            }
        })
    });
    tokio::spawn(async move {
        let _witness = witness;
        outcome_of(thread).await.ok().flatten().expect("it is cut short only once this task is gone")
    })
}

/// What a task gave. Its panic goes on here.
pub(crate) async fn outcome_of<T>(task: JoinHandle<T>) -> Result<T> {
    task.await.map_err(|error| match error.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => sqlx::Error::WorkerCrashed.into(),
    })
}
