//! The core for the JVM. `src/main` is its facade.

#![allow(missing_docs, reason = "the facade has them")]

mod direct;
mod inbox;
mod keyring;
mod receive;

use lacre::Error;

uniffi::setup_scaffolding!();

/// A core error on its way to the facade, which gives it its class. The text is `code: message`.
#[derive(Debug, thiserror::Error, uniffi::Error)]
pub enum Refusal {
    #[error("{text}")]
    Coded { text: String },
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Coded { text: error.to_string() }
    }
}

type Result<T> = std::result::Result<T, Refusal>;

#[uniffi::export]
pub fn sample(event_type: String) -> Option<String> {
    lacre::catalogue::SAMPLES.iter().find(|(listed, _)| *listed == event_type).map(|&(_, body)| body.into())
}
