//! Keyset pagination: a page starts after a key, so the last page costs no more than the first.

use std::str::FromStr;

use amphikey_model::refusal::Refusal;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1000;

#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next` of the page before.
    #[param(nullable = false)]
    pub after: Option<String>,
    /// The most items to return.
    #[param(minimum = 1, maximum = 1000, default = 100, nullable = false)]
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass it as `after` to get the next page. It is null on the last.
    pub next: Option<String>,
}

impl Paging {
    /// How many rows to fetch: one more than a page, which tells whether another follows.
    pub(crate) fn rows(&self) -> Result<usize> {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        ensure!(
            (1..=MAX_LIMIT).contains(&limit),
            Refusal::invalid(format!("limit must be from 1 to {MAX_LIMIT}")).at("limit")
        );
        Ok(limit + 1)
    }

    pub(crate) fn after<K: FromStr>(&self) -> Result<Option<K>> {
        let after = self.after.as_deref().map(str::parse).transpose();
        after.map_err(|_| {
            Refusal::invalid("after must be the `next` of a page")
                .at("after")
                .into()
        })
    }

    /// Makes a page of up to [`rows`](Self::rows) rows. `key` gives the `after` that follows an item.
    pub(crate) fn page<T>(
        &self,
        rows: Vec<impl Into<T>>,
        key: impl FnOnce(&T) -> String,
    ) -> Page<T> {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        let has_more = rows.len() > limit;
        let items = Vec::from_iter(rows.into_iter().take(limit).map(Into::into));
        let next = items.last().filter(|_| has_more).map(key);
        Page { items, next }
    }

    /// For a list that is sorted by a number and then a name, whose `after` is "NUMBER NAME".
    pub(crate) fn after_pair<N: FromStr>(&self) -> Option<(N, &str)> {
        let (number, name) = self.after.as_deref()?.split_once(' ')?;
        Some((number.parse().ok()?, name))
    }

    /// Every item of a list, fetched as it is needed.
    pub fn all<T>(
        mut fetch: impl FnMut(&Self) -> Result<Page<T>>,
    ) -> impl Iterator<Item = Result<T>> {
        let (mut items, mut after) = (Vec::new().into_iter(), Some(None));
        std::iter::from_fn(move || {
            loop {
                if let Some(item) = items.next() {
                    return Some(Ok(item));
                }
                let paging = Self {
                    after: after.take()?,
                    limit: Some(MAX_LIMIT),
                };
                match fetch(&paging) {
                    Ok(page) => (items, after) = (page.items.into_iter(), page.next.map(Some)),
                    Err(error) => return Some(Err(error)),
                }
            }
        })
    }
}
