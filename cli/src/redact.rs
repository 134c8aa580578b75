//! A secret that is typed in the wrong place would come back in the error, and so reach a CI log.

const SECRET_PREFIXES: [&str; 7] = ["whsec_", "whsk_", "chargefy_whs_", "lk_live_", "lk_test_", "ch_live_", "ch_test_"];
const SECRET_VARIABLES: [&str; 2] = ["LACRE_SECRET", "LACRE_API_KEY"];

/// Anything shorter is a prefix that a message names, or too common a word to hide.
const SHORTEST_SECRET: usize = 8;

/// The text without signing secrets, API keys and the logins and queries of URLs.
pub fn redact(text: &str) -> String {
    let variables = SECRET_VARIABLES.iter().filter_map(|name| std::env::var(name).ok());
    let known = variables.map(|value| lacre::unquote(&value).to_owned()).filter(|value| value.len() >= SHORTEST_SECRET);
    let text = known.fold(text.to_owned(), |text, secret| text.replace(&secret, "…"));
    text.split_inclusive(char::is_whitespace).map(|word| without_key(&without_login_and_query(word))).collect()
}

fn without_login_and_query(word: &str) -> String {
    let Some((scheme, rest)) = word.split_once("://") else { return word.to_owned() };
    let (url, ending) = rest.split_at(rest.trim_end_matches(['\'', '"', ')', ':', ' ', '\n']).len());
    let (login, place) = url.rsplit_once('@').map_or(("", url), |(_, place)| ("…@", place));
    let (place, query) = place.split_once('?').map_or((place, ""), |(place, _)| (place, "?…"));
    format!("{scheme}://{login}{place}{query}{ending}")
}

fn without_key(word: &str) -> String {
    let starts = SECRET_PREFIXES.iter().filter_map(|prefix| Some(word.find(prefix)? + prefix.len()));
    let Some((before, rest)) = starts.min().map(|start| word.split_at(start)) else { return word.to_owned() };
    let secret = rest.trim_end_matches(|letter: char| !letter.is_ascii_alphanumeric() && !"+/=-_".contains(letter));
    if secret.len() < SHORTEST_SECRET { word.to_owned() } else { format!("{before}…{}", &rest[secret.len()..]) }
}
