//! Does the I/O of the core's catch-up.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use lacre::events_api::{Answer, CatchUp, CatchUpOptions, CatchUpResult, TIMEOUT_SECONDS};
use lacre::{Code, Error};
use reqwest::{Client, redirect};

use crate::{Outcome, Receiver};

impl Receiver {
    /// Fetches the events that this endpoint missed, and dispatches them oldest first.
    ///
    /// ```no_run
    /// # use std::time::{Duration, SystemTime};
    /// # async fn recover(receiver: lacre_receiver::Receiver, key: &str) -> Result<(), lacre::Error> {
    /// let since = SystemTime::now() - Duration::from_secs(86_400);
    /// let options = lacre_receiver::CatchUpOptions::new("https://api.chargefy.io", key, "we_1", since);
    /// println!("{} were missed", receiver.catch_up(options).await?.handled);
    /// # Ok(()) }
    /// ```
    pub async fn catch_up(&self, options: CatchUpOptions<'_>) -> Result<CatchUpResult, Error> {
        let mut run = CatchUp::new(options, self.0.store.retention_millis(), SystemTime::now().into())?;
        let client = client()?;
        while let Some(url) = run.url() {
            let millis = match get(&client, url, &run).await {
                Ok((status, headers, body)) => run.read(&Answer::from_http(status, &headers, &body))?,
                Err(error) => run.read(&Answer::default()).map_err(|failure| because(&failure, error))?,
            };
            tokio::time::sleep(Duration::from_millis(millis.into())).await;
        }
        while let Some([_, payload]) = run.backlog.current() {
            // `on_error` has had the reason for a failure.
            let outcome = self.dispatch(payload.to_owned(), None).await;
            run.backlog.record(outcome.unwrap_or_else(|error| Outcome::Refused(error.code())).as_str());
        }
        Ok(run.backlog.result().clone())
    }
}

fn client() -> Result<Client, Error> {
    let builder = Client::builder().user_agent("lacre").redirect(redirect::Policy::none());
    let built = builder.timeout(Duration::from_secs(TIMEOUT_SECONDS.into())).build();
    built.map_err(|error| because(&Error::new(Code::ApiFailed, "no HTTP client could be made."), error))
}

async fn get(client: &Client, url: String, run: &CatchUp) -> reqwest::Result<(StatusCode, HeaderMap, Bytes)> {
    let request = run.api().headers().fold(client.get(url), |request, (name, value)| request.header(name, value));
    let response = request.send().await?;
    Ok((response.status(), response.headers().clone(), response.bytes().await?))
}

fn because(failure: &Error, error: reqwest::Error) -> Error {
    let error = error.without_url();
    let causes = std::iter::successors(Some::<&dyn std::error::Error>(&error), |cause| cause.source());
    Error::new(failure.code(), format!("{} ({})", failure.message(), causes.last().unwrap_or(&error)))
}
