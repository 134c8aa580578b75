//! The event types that the dashboard offers, and those that people type.

use std::collections::{BTreeMap, BTreeSet};

use lacre::catalogue::SAMPLES;
use lacre::receive::{best_match, near_miss};
use maud::{Markup, html};

use crate::{Actor, Result};

/// Any past these can still be typed.
const MAX_OFFERED: usize = 500;

/// The catalogue's types, and those that the ledger has seen.
pub(super) struct KnownTypes(BTreeSet<String>);

impl KnownTypes {
    pub async fn load(actor: &Actor) -> Result<Self> {
        let listed = SAMPLES.iter().map(|(name, _)| (*name).to_owned());
        Ok(Self(actor.event_types().await?.into_iter().chain(listed).collect()))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str).take(MAX_OFFERED)
    }

    /// Whether the pattern takes any of them.
    pub fn has_match(&self, pattern: &str) -> bool {
        self.0.iter().any(|name| best_match([pattern], name).is_some())
    }

    /// What a pattern that takes none was probably meant to be.
    pub fn suggestion(&self, pattern: &str) -> Option<String> {
        let family = format!("{pattern}.*");
        if self.has_match(&family) { Some(family) } else { near_miss(pattern) }
    }

    /// The patterns in a pasted list, whatever separates or quotes them. A known type is taken whole.
    pub fn read<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let is_separator = |letter: char| letter.is_whitespace() || ",;|\"'`“”‘’[](){}".contains(letter);
        if self.0.contains(text) {
            vec![text]
        } else {
            text.split(is_separator).filter(|word| !word.is_empty()).collect()
        }
    }

    /// As the ledger spells it. Subscriptions ignore letter case and `_` for `.`, and a filter does not.
    pub fn spelling(&self, pattern: &str) -> String {
        let respell = |name: &String| match pattern.strip_suffix('*') {
            Some(start) => format!("{}*", &name[..start.len()]),
            None => name.clone(),
        };
        let spellings = self.0.iter().filter(|name| best_match([pattern], name).is_some()).map(respell);
        spellings.min_by_key(|spelling| spelling != pattern).unwrap_or_else(|| pattern.to_owned())
    }

    /// Each family, such as `invoice.*`, with its types.
    pub fn families(&self) -> BTreeMap<String, Vec<&str>> {
        let mut families = BTreeMap::<_, Vec<_>>::new();
        for name in self.names() {
            let family = name.split_once('.').map_or_else(|| name.to_owned(), |(first, _)| format!("{first}.*"));
            families.entry(family).or_default().extend(name.contains('.').then_some(name));
        }
        families
    }

    /// Suggestions for an input whose `list` is `types`.
    pub fn datalist(&self) -> Markup {
        html! {
            datalist #types { @for (family, names) in self.families() {
                option value=(family) {}
                @for name in names { option value=(name) {} }
            } }
        }
    }
}
