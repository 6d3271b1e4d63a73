/// Disjoint sets of the numbers below some count.
pub(super) struct Sets(Vec<u32>);

impl Sets {
    pub(super) fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    /// The member that stands for the whole set.
    pub(super) fn leader(&mut self, mut member: usize) -> usize {
        while self.0[member] as usize != member {
            self.0[member] = self.0[self.0[member] as usize];
            member = self.0[member] as usize;
        }
        member
    }

    /// Joins two sets under the leader of `into`.
    pub(super) fn join(&mut self, member: usize, into: usize) {
        let (member, into) = (self.leader(member), self.leader(into));
        self.0[member] = into as u32;
    }
}
