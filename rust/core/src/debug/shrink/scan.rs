//! Finding the few needed parts of a list, by asking about many at a time.
//!
//! It goes through the list once, and proposes to drop the next few parts. A success doubles their
//! number. A failure means that one of them is needed, which halving finds. So `k` needed parts of `n`
//! take about `k * log2(n / k)` trials, and a list that is all needed takes little more than `n`.

/// How far the search of one list has come. Parts are known by their indices.
#[derive(Debug, Clone)]
pub(super) struct Scan {
    count: usize,
    /// Into how many groups the parts are divided while none is known to be needed.
    groups: usize,
    /// The first part that is not decided. Those before it are dropped, unless they are `kept`.
    next: usize,
    kept: Vec<usize>,
    /// How many parts to propose while none is under suspicion.
    stride: usize,
    /// Set after a failure: one of the parts from `next` up to this one is needed.
    suspects_end: Option<usize>,
}

impl Scan {
    /// A scan of `count` parts, whose first proposal is one in `groups` of them.
    pub fn new(count: usize, groups: usize) -> Self {
        let groups = groups.max(1);
        Self {
            count,
            groups,
            next: 0,
            kept: Vec::new(),
            stride: count.div_ceil(groups),
            suspects_end: None,
        }
    }

    /// All parts to leave out of the next trial, or `None` when each is decided.
    pub fn proposal(&self) -> Option<Vec<usize>> {
        let dropped = (0..self.end()).filter(|index| self.kept.binary_search(index).is_err());
        (self.next < self.count).then(|| dropped.collect())
    }

    /// Notes that the bug came without the proposed parts.
    pub fn succeed(&mut self) {
        self.next = self.end();
        self.stride = (2 * self.stride).min(self.count);
        self.keep_last_suspect();
    }

    /// Notes that it did not.
    pub fn fail(&mut self) {
        self.suspects_end = Some(self.end());
        self.keep_last_suspect();
    }

    /// The parts that were found to be needed, rising.
    pub fn kept(&self) -> &[usize] {
        &self.kept
    }

    /// The index after the last part of the proposal.
    fn end(&self) -> usize {
        match self.suspects_end {
            Some(end) => self.next.midpoint(end),
            None => (self.next + self.stride).min(self.count),
        }
    }

    /// A suspect that is left alone needs no trial: the one that failed lacked just that part more.
    fn keep_last_suspect(&mut self) {
        if self.suspects_end != Some(self.next + 1) {
            return;
        }
        self.kept.push(self.next);
        (self.next, self.suspects_end) = (self.next + 1, None);
        // The best stride is the distance to the next needed part. That is guessed from the distances
        // so far and from the parts that remain, which count for less with each that was needed.
        let (kept, remaining) = (self.kept.len(), self.count - self.next);
        let dropped = self.next - kept;
        self.stride = ((dropped + remaining / (self.groups + kept)) / (kept + 1)).max(1);
    }
}
