use std::error::Error as StdError;

use crate::Failure;

/// Why no answer came.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Fault {
    /// The endpoint's. It spends one of the delivery's attempts.
    #[error("{1}")]
    Theirs(Failure, String),
    /// The sender's own, such as no free file. It spends none.
    #[error("{0}")]
    Ours(String),
}

pub(super) fn classify(error: &(dyn StdError + 'static)) -> Fault {
    if let Some(fault) = causes(error).find_map(|cause| cause.downcast_ref::<Fault>()) {
        return fault.clone();
    }
    // A certificate's names may be in it, so it is cut short and kept to one line.
    let root_cause = causes(error).last().map(ToString::to_string).unwrap_or_default();
    let message = root_cause.chars().filter(|letter| !letter.is_control()).take(300).collect();
    if causes(error).filter_map(|cause| cause.downcast_ref()).any(is_shortage) {
        return Fault::Ours(message);
    }
    let is_tls = causes(error).any(|cause| cause.is::<rustls::Error>());
    Fault::Theirs(if is_tls { Failure::Tls } else { Failure::Connect }, message)
}

/// Whether this machine has run out of files or memory.
pub(super) fn is_shortage(error: &std::io::Error) -> bool {
    // ENFILE and EMFILE, or WSAEMFILE and WSAENOBUFS, which have no `ErrorKind`.
    const CODES: [i32; 2] = if cfg!(windows) { [10024, 10055] } else { [23, 24] };
    error.kind() == std::io::ErrorKind::OutOfMemory || error.raw_os_error().is_some_and(|code| CODES.contains(&code))
}

fn causes<'a>(error: &'a (dyn StdError + 'static)) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    // An `io::Error` skips its own inner error when asked for its source.
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<std::io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as &dyn StdError),
        None => error.source(),
    })
}
