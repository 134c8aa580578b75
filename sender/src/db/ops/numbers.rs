//! The numbers of rows. None is given twice, so a new row can never stand in for one that was deleted.
//!
//! On SQLite, new events and attempts are left out of the indexes that only lists need, and are
//! *listed* later, in bulk. Lists scan those that are not listed yet.

use crate::Result;
use crate::db::connection::Connection;
use crate::db::row::row;
use crate::db::value::values;

/// Few enough for each list to scan, and for one transaction to list without holding up a publisher.
const MAX_UNLISTED: i64 = 4096;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Table {
    Events,
    Attempts,
    Endpoints,
}

row! {
    struct Numbers {
        last: i64,
        listed: i64,
    }
}

impl Table {
    fn name(self) -> &'static str {
        ["events", "attempts", "endpoints"][self as usize]
    }

    /// The condition on `alias` that picks its rows that are not listed yet.
    pub(super) fn unlisted(self, alias: &str) -> String {
        format!("{alias}.seq > (SELECT listed FROM lacre_numbers WHERE name = '{}')", self.name())
    }
}

impl Connection<'_> {
    /// In rising order. Insert their rows before asking for more.
    pub async fn new_numbers(&mut self, table: Table, count: usize) -> Result<Vec<i64>> {
        if !self.is_sqlite() {
            let statement = format!("SELECT nextval('lacre_{}_seq_seq') FROM generate_series(1, $1)", table.name());
            return self.all(&statement, &values![count]).await;
        }
        let last = self.list_if_behind(table, MAX_UNLISTED).await?;
        self.execute("UPDATE lacre_numbers SET last = last + $2 WHERE name = $1", &values![table.name(), count])
            .await?;
        Ok((last + 1..).take(count).collect())
    }

    /// A number above that of every row so far, and below that of every later one.
    pub async fn new_number(&mut self, table: Table) -> Result<i64> {
        Ok(self.new_numbers(table, 1).await?[0])
    }

    pub async fn list_arrivals(&mut self, table: Table) -> Result<()> {
        if self.is_sqlite() { self.list_if_behind(table, 1).await.map(drop) } else { Ok(()) }
    }

    /// Gives the last number.
    async fn list_if_behind(&mut self, table: Table, enough: i64) -> Result<i64> {
        let name = table.name();
        let Numbers { last, listed } = self.one("SELECT * FROM lacre_numbers WHERE name = $1", &values![name]).await?;
        if table != Table::Endpoints && last - listed >= enough {
            // With `OR FAIL`, SQLite keeps no copy of each page for undoing the one statement.
            let statement = format!("UPDATE OR FAIL lacre_{name} SET is_listed = 1 WHERE seq > $1");
            self.execute(&statement, &values![listed]).await?;
            self.execute("UPDATE lacre_numbers SET listed = last WHERE name = $1", &values![name]).await?;
        }
        Ok(last)
    }

    /// The condition on `alias` that lets a query use the indexes for lists.
    pub(super) fn listed(&self, alias: &str) -> String {
        self.either(format!("{alias}.is_listed = 1"), "TRUE".into())
    }

    /// Holds SQLite to an index, whatever statistics an app has gathered.
    pub(super) fn indexed_by(&self, index: &str) -> String {
        self.either(format!("INDEXED BY {index}"), String::new())
    }
}
