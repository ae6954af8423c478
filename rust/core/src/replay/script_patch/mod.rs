//! The two changes that are made to a game's scripts, where the engine offers no method to stand in for.
//!
//! A [`ScriptPatch`] finds its places in a list of tokens, and says what to put there. `source` cuts a
//! script's text into those tokens, and `exported` reads them from an exported script. Both write the
//! script again with every line under its own number, so errors and breakpoints are where they were.

mod exported;
mod source;
#[cfg(test)]
mod tests;

pub use exported::patch_exported;
pub use source::patch_source;

/// The class whose static methods a changed script calls.
const CLASS: &str = "SReplayNode";

/// One of the changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScriptPatch {
    /// `randomize()`, which takes its seed from the wall clock, becomes `SReplayNode._randomize()`.
    Randomize,
    /// `_notification(what)` begins with `what = SReplayNode._for_game(what);`, which keeps the
    /// watcher's changes of the focus from it.
    Notifications,
}

/// As much of a token as a patch needs. Spaces, line breaks and comments are no tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Token<'a> {
    Name(&'a str),
    Func,
    Signal,
    Open,
    Close,
    Period,
    Colon,
    Semicolon,
    Assign,
    Other,
}

/// Tokens that go before the one with the index `at`, and perhaps in its place.
struct Edit<'a> {
    at: usize,
    added: Vec<Token<'a>>,
    is_replacing: bool,
}

impl ScriptPatch {
    /// A name that every script has which the patch changes. Looking for it first spares most scripts
    /// the cutting.
    fn needed_name(self) -> &'static str {
        match self {
            Self::Randomize => "randomize",
            Self::Notifications => "_notification",
        }
    }

    /// What to change, in the order of the tokens.
    fn edits<'a>(self, tokens: &[Token<'a>]) -> Vec<Edit<'a>> {
        let edit_at = |at: usize| {
            if !tokens[at..].starts_with(&[Token::Name(self.needed_name()), Token::Open]) {
                return None;
            }
            match (self, tokens[..at].last()) {
                (Self::Randomize, Some(Token::Period | Token::Func | Token::Signal)) => None,
                (Self::Randomize, _) => Some(Edit {
                    at,
                    added: vec![Token::Name(CLASS), Token::Period, Token::Name("_randomize")],
                    is_replacing: true,
                }),
                (Self::Notifications, Some(Token::Func)) => filter_argument(tokens, at + 2),
                (Self::Notifications, _) => None,
            }
        };
        (0..tokens.len()).filter_map(edit_at).collect()
    }
}

/// The edit that starts a `_notification`, whose parameter is the token at `parameter`.
fn filter_argument<'a>(tokens: &[Token<'a>], parameter: usize) -> Option<Edit<'a>> {
    use Token::{Assign, Close, Colon, Name, Open, Period, Semicolon};
    let what @ Name(_) = *tokens.get(parameter)? else {
        return None;
    };
    let find = |token, from: usize| Some(from + tokens[from..].iter().position(|it| *it == token)?);
    // The colon of the parameter's type comes before the bracket.
    let body = find(Colon, find(Close, parameter)?)? + 1;
    let added = vec![
        what,
        Assign,
        Name(CLASS),
        Period,
        Name("_for_game"),
        Open,
        what,
        Close,
        Semicolon,
    ];
    let is_due = body < tokens.len() && !tokens[body..].starts_with(&added);
    is_due.then_some(Edit {
        at: body,
        added,
        is_replacing: false,
    })
}
