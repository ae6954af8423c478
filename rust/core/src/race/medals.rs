//! Times that earn a medal.

use super::LazyRun;

/// One medal.
#[derive(Clone, Debug)]
pub struct Medal {
    /// What the game calls it.
    pub name: String,
    /// The slowest time that earns it.
    pub time: f64,
    /// The ghost that runs for it, unless it is only a time.
    pub run: Option<LazyRun>,
}

/// A race's medals, fastest first.
#[derive(Debug, Default)]
pub struct Medals(Vec<Medal>);

impl Medals {
    /// Puts them in order.
    pub fn new(mut medals: Vec<Medal>) -> Self {
        medals.sort_by(|a, b| a.time.total_cmp(&b.time));
        Self(medals)
    }

    /// Fastest first.
    pub fn all(&self) -> &[Medal] {
        &self.0
    }

    /// The best medal that `time` earns. Times are compared as a player sees them, to the
    /// millisecond, so that one which reads the same as the medal's earns it.
    pub fn earned_by(&self, time: f64) -> Option<&Medal> {
        let shown = |seconds: f64| (seconds * 1000.0).round();
        // A race that has not been driven has a time of 0.
        (self.0.iter()).find(|medal| time > 0.0 && shown(time) <= shown(medal.time))
    }
}
