use super::connection::Connection;
use super::row::FromRow;
use super::value::Value;
use crate::Result;
use crate::model::page::Paging;
use crate::model::tenant::Sight;

/// A list's statement, put together from its filters. Values are always bound, never written in.
pub(super) struct Query<'a> {
    text: String,
    values: Vec<Value<'a>>,
}

impl<'a> Query<'a> {
    /// `start` is the `SELECT` and its `FROM`.
    pub fn new(start: &str) -> Self {
        Self { text: format!("{start} WHERE TRUE"), values: Vec::new() }
    }

    /// Gives the `$n` that stands for the value.
    pub fn bind(&mut self, value: impl Into<Value<'a>>) -> String {
        self.values.push(value.into());
        format!("${}", self.values.len())
    }

    pub fn and(&mut self, condition: &str) {
        self.text.extend([" AND ", condition]);
    }

    /// `comparison` is such as `e.type =`.
    pub fn and_value(&mut self, comparison: &str, value: impl Into<Value<'a>>) {
        let value = self.bind(value);
        self.and(&format!("{comparison} {value}"));
    }

    /// Adds the condition only if there is a value.
    pub fn and_some(&mut self, comparison: &str, value: Option<impl Into<Value<'a>>>) {
        if let Some(value) = value {
            self.and_value(comparison, value);
        }
    }

    /// Keeps the rows of `table` that are in sight. The indexes over all organizations are on
    /// `livemode + 0`, so that a query for one organization cannot be planned on them.
    pub fn and_owned(&mut self, sight: Sight<'a>, table: &str, owner_column: &str) {
        let all = if sight.organization.is_none() { " + 0" } else { "" };
        self.and_value(&format!("{table}.livemode{all} ="), sight.livemode);
        self.and_some(&format!("{table}.{owner_column} ="), sight.organization);
    }

    /// Ends it: past the cursor's `position` in `columns`, nearest first, and one row too many.
    pub fn page<const WIDTH: usize>(
        &mut self,
        paging: &Paging,
        columns: [&str; WIDTH],
        position: Option<[Value<'a>; WIDTH]>,
    ) {
        let (comparison, direction) = if paging.is_backwards() { (">", "ASC") } else { ("<", "DESC") };
        if let Some(position) = position {
            let position = position.map(|value| self.bind(value));
            self.and(&format!("({}) {comparison} ({})", columns.join(", "), position.join(", ")));
        }
        let order = columns.map(|column| format!("{column} {direction}")).join(", ");
        self.text += &format!(" ORDER BY {order} LIMIT {}", paging.limit + 1);
    }

    /// Makes what stands so far part of a larger statement.
    pub fn wrap(&mut self, around: impl FnOnce(&str) -> String) {
        self.text = around(&self.text);
    }

    pub async fn all<T: FromRow>(&self, db: &mut Connection<'_>) -> Result<Vec<T>> {
        db.all(&self.text, &self.values).await
    }

    pub async fn first<T: FromRow>(&self, db: &mut Connection<'_>) -> Result<Option<T>> {
        db.first(&self.text, &self.values).await
    }
}
