//! Transactions that record an id: lacre's own, and a handler's.

use std::any::{Any, TypeId};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use lacre::Error;
use lacre::receive::{Claim, ENLIST_FAILURES, Fault, Lease, Signal};
use sqlx::{AssertSqlSafe, Transaction};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::dialect::{Dialect, Values};
use super::tables::{Needs, Texts};
use super::{SqlStore, signal_of};
use crate::failure::because;
use crate::store::{Answer, OpenTransaction, Transactions};
use crate::{BoxError, Builder, Delivery};

/// The transaction that holds an event's id. Pass `&mut *tx` to a query; lacre commits it.
pub struct Tx<DB: Dialect>(OwnedMutexGuard<Transaction<'static, DB>>);

impl<DB: Dialect> Deref for Tx<DB> {
    type Target = DB::Connection;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<DB: Dialect> DerefMut for Tx<DB> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl Builder {
    /// As [`on`](Self::on), in a transaction on the store's pool that commits the handler's writes with the event's
    /// id, or neither. The lease bounds it.
    ///
    /// ```
    /// # use lacre_receiver::{Builder, Delivery, Tx};
    /// # fn add(builder: Builder) -> Builder {
    /// builder.on_transaction("invoice.paid", async |delivery: Delivery, mut tx: Tx<sqlx::Postgres>| {
    ///     sqlx::query("INSERT INTO takings VALUES ($1)").bind(delivery.id()).execute(&mut *tx).await?;
    ///     Ok(())
    /// })
    /// # }
    /// ```
    pub fn on_transaction<DB: Dialect, Work>(
        self,
        pattern: &str,
        handler: impl Fn(Delivery, Tx<DB>) -> Work + Send + Sync + 'static,
    ) -> Self
    where
        Work: Future<Output = Result<(), BoxError>> + Send + 'static,
    {
        self.on_lent(pattern, handler)
    }
}

struct Open<DB: Dialect> {
    transaction: Arc<Mutex<Transaction<'static, DB>>>,
    texts: Arc<Texts>,
    retention_millis: Option<i64>,
    _under_way: Arc<()>,
}

impl<DB: Dialect> Transactions for SqlStore<DB> {
    fn begin<'a>(&'a self, claim: Claim<'a>, lease: Lease) -> Answer<'a, Result<Box<dyn OpenTransaction>, Signal>> {
        let values = Values::Claim(claim, self.retention_millis, lease.millis().into());
        Box::pin(self.tables.with(Needs::Claims, move |texts| {
            Box::pin(async move {
                self.sweep_if_due(&texts).await?;
                let begin =
                    if DB::IS_FILE { "BEGIN IMMEDIATE".into() } else { format!("BEGIN; {}", texts.main("guard")) };
                let mut transaction = self.tables.pool.begin_with(AssertSqlSafe(begin)).await?;
                let _under_way = self.tables.under_way.clone();
                let [usual, otherwise] = if DB::IS_FILE { ["take", "look"] } else { ["take_new", "take"] };
                let mut states = DB::rows(&mut transaction, texts.main(usual), values).await?;
                if states.is_empty() {
                    states = DB::rows(&mut transaction, texts.main(otherwise), values).await?;
                }
                Ok(match signal_of(&states) {
                    Signal::Acquired => {
                        let (transaction, retention_millis) =
                            (Arc::new(Mutex::new(transaction)), self.retention_millis);
                        Ok(Box::new(Open { transaction, texts, retention_millis, _under_way })
                            as Box<dyn OpenTransaction>)
                    }
                    refusal => Err(refusal),
                })
            })
        }))
    }

    fn are_under_way(&self) -> bool {
        Arc::strong_count(&self.tables.under_way) > 1
    }

    fn lends(&self, tx: TypeId) -> bool {
        tx == TypeId::of::<Tx<DB>>()
    }
}

/// It fails if the handler passed its `tx` to a task that still has it.
fn reclaim<T>(lent: Arc<Mutex<T>>) -> Result<T, BoxError> {
    Arc::into_inner(lent).map(Mutex::into_inner).ok_or_else(|| because(Fault::TransactionOver, None))
}

impl<DB: Dialect> OpenTransaction for Open<DB> {
    fn lend(&self) -> Option<Box<dyn Any + Send>> {
        Some(Box::new(Tx(self.transaction.clone().try_lock_owned().ok()?)))
    }

    fn commit<'a>(self: Box<Self>, claim: Claim<'a>) -> Answer<'a, ()> {
        Box::pin(async move {
            let (mut transaction, record) = (reclaim(self.transaction)?, self.texts.main("record"));
            if !DB::IS_FILE {
                // One round trip, where sqlx's own commit would be a second. What the chain leaves open is empty, and
                // is rolled back as the connection returns to the pool.
                return Ok(DB::script(&mut transaction, format!("{record} COMMIT AND CHAIN").into()).await?);
            }
            if DB::rows(&mut transaction, record, Values::Claim(claim, self.retention_millis, 0)).await?.is_empty() {
                return Err("the handler rolled the transaction back".into());
            }
            Ok(transaction.commit().await?)
        })
    }

    fn rollback(self: Box<Self>) -> Answer<'static, ()> {
        Box::pin(async move { Ok(reclaim(self.transaction)?.rollback().await?) })
    }
}

impl Delivery {
    /// Records the id inside your own transaction, so that it commits with your writes or not at all.
    /// Fails if the lease was lost. Commit before the handler returns.
    pub async fn complete<DB: Dialect>(&self, transaction: &mut Transaction<'_, DB>) -> Result<(), BoxError> {
        let store: &dyn Any = self.enlist()?;
        let store = store.downcast_ref::<SqlStore<DB>>().ok_or_else(|| Error::from(Fault::NoTransactions))?;
        store.enlist(transaction, self.claim()).await
    }
}

impl<DB: Dialect> SqlStore<DB> {
    /// The type proves that a transaction is open, so the statements that would check it are left out.
    #[doc(hidden)]
    pub async fn enlist(&self, transaction: &mut Transaction<'_, DB>, claim: Claim<'_>) -> Result<(), BoxError> {
        let enlist = self.tables.texts().await?.main("enlist");
        let Err(error) = DB::rows(transaction, enlist, Values::Claim(claim, self.retention_millis, 0)).await else {
            return Ok(());
        };
        let known = ENLIST_FAILURES.into_iter().find(|(words, _)| error.to_string().contains(words));
        Err(known.map_or_else(|| error.into(), |(_, fault)| because(fault, None)))
    }
}
