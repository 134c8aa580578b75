//! Finds lacre's tables, and makes them when they are first missed.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use lacre::inbox::Operation;
use lacre::receive::{Claim, Fault, MISSING_TABLE};
use sqlx::Pool;
use tokio::sync::OnceCell;

use super::dialect::{Dialect, Values};
use crate::failure::because;
use crate::store::Answer;
use crate::{BoxError, lock};

pub(super) const NO_VALUES: Values = Values::Claim(Claim { namespace: "", id: "", token: "" }, None, 0);

/// The core's statements, for tables with one prefix.
pub(super) struct Texts {
    home: String,
    claims: HashMap<&'static str, Vec<Arc<str>>>,
    inbox: Vec<Vec<Arc<str>>>,
}

impl Texts {
    fn new<DB: Dialect>(home: String) -> Self {
        let numbered = |statements: Vec<String>| -> Vec<Arc<str>> {
            let names = [(":namespace", "$1"), (":id", "$2"), (":token", "$3"), (":millis", "$4"), (":lease", "$5")];
            let names = names.into_iter().chain([(":input", "$1"), ("{home}", &home)]);
            let number = |sql| names.clone().fold(sql, |sql: String, (name, spelling)| sql.replace(name, spelling));
            statements.into_iter().map(|sql| number(sql).into()).collect()
        };
        let mut claims: HashMap<_, _> =
            DB::STATEMENTS.all().map(|(name, _)| (name, numbered(DB::STATEMENTS.sequence(name)))).collect();
        claims.insert("inbox_setup", numbered(DB::INBOX.setup()));
        let inbox = Operation::ALL.iter().map(|(operation, _)| numbered(DB::INBOX.of(*operation))).collect();
        Self { home, claims, inbox }
    }

    pub fn all(&self, name: &str) -> &[Arc<str>] {
        self.claims.get(name).map_or(&[], Vec::as_slice)
    }

    /// The statement that does the section's work, which is its last.
    pub fn main(&self, name: &str) -> Arc<str> {
        self.all(name).last().cloned().unwrap_or_default()
    }

    pub fn inbox(&self, operation: Operation) -> &[Arc<str>] {
        &self.inbox[operation as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Needs {
    Claims,
    Inbox,
}

pub(super) struct Tables<DB: Dialect> {
    pub pool: Pool<DB>,
    pub may_create: bool,
    /// Each open transaction holds a reference.
    pub under_way: Arc<()>,
    texts: Mutex<Option<Arc<Texts>>>,
    located: OnceCell<()>,
    /// For each of [`Needs`], whether its tables have worked.
    seen: [AtomicBool; 2],
}

impl<DB: Dialect> Tables<DB> {
    pub fn new(pool: Pool<DB>, may_create: bool) -> Self {
        Self {
            pool,
            may_create,
            under_way: Arc::default(),
            texts: Mutex::default(),
            located: OnceCell::new(),
            seen: Default::default(),
        }
    }

    pub async fn texts(&self) -> sqlx::Result<Arc<Texts>> {
        // The first requests share one lookup of the tables. Separate ones would queue for the
        // pool behind the handlers.
        self.located.get_or_try_init(async || Box::pin(self.locate()).await.map(drop)).await?;
        Ok(lock(&self.texts).clone().expect("locating sets it"))
    }

    /// Does `work`, and again if it found the tables moved or had to make them.
    pub async fn with<'a, T>(&self, needs: Needs, work: impl Fn(Arc<Texts>) -> Answer<'a, T>) -> Result<T, BoxError> {
        let mut texts = self.texts().await?;
        let result = loop {
            let error = match work(texts.clone()).await {
                Err(error) if MISSING_TABLE.iter().any(|words| error.to_string().contains(words)) => error,
                result => break result,
            };
            let (was_seen, home) = (self.has_seen(needs), texts.home.clone());
            texts = self.locate().await?;
            if texts.home != home {
                continue;
            }
            if was_seen {
                // Another event's attempt may have just made them.
                break work(texts).await.map_err(|cause| because(Fault::TableVanished, Some(cause)));
            }
            if !self.may_create {
                break Err(error);
            }
            if !self.has_seen(Needs::Claims) {
                self.run_each(texts.all("setup")).await?;
            }
            if needs == Needs::Inbox {
                self.run_each(texts.all("inbox_setup")).await?;
            }
            break work(texts).await;
        }?;
        // The inbox's statements use the claims too.
        self.seen[..=needs as usize].iter().for_each(|seen| seen.store(true, Ordering::Relaxed));
        Ok(result)
    }

    fn has_seen(&self, needs: Needs) -> bool {
        self.seen[needs as usize].load(Ordering::Relaxed)
    }

    async fn run_each(&self, statements: &[Arc<str>]) -> sqlx::Result<()> {
        let mut connection = self.pool.acquire().await?;
        for statement in statements {
            DB::script(&mut connection, statement.clone()).await?;
        }
        Ok(())
    }

    async fn locate(&self) -> sqlx::Result<Arc<Texts>> {
        let known = lock(&self.texts).clone();
        let mut texts = known.unwrap_or_else(|| Arc::new(Texts::new::<DB>(String::new())));
        if !DB::IS_FILE {
            let has_worked = self.has_seen(Needs::Claims);
            let mut home = self.ask_home(&texts).await?;
            if home.is_none() && self.may_create && !has_worked {
                self.run_each(texts.all("setup")).await?;
                home = self.ask_home(&texts).await?;
            }
            if let Some(home) = home.or((!has_worked).then(String::new)).filter(|home| *home != texts.home) {
                texts = Arc::new(Texts::new::<DB>(home));
            }
        }
        Ok(lock(&self.texts).insert(texts).clone())
    }

    async fn ask_home(&self, texts: &Texts) -> sqlx::Result<Option<String>> {
        Ok(DB::rows(&mut *self.pool.acquire().await?, texts.main("locate"), NO_VALUES).await?.pop())
    }
}
