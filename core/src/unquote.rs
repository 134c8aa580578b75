//! Settings as people type them.

/// Drops the blank space and the quotes that shells and env files leave around a value.
pub fn unquote(text: &str) -> &str {
    text.trim_matches(|letter: char| letter.is_whitespace() || letter == '"' || letter == '\'')
}
