//! INSDPC's assignment: cores spread along strong links, and the other points vote.

use super::bridges::Bridges;
use super::prefetch;
use super::similarity::Ins;
use crate::decision::seed_labels;
use crate::memory::{self, Scatter};
use crate::search::{Neighbors, Searcher};
use crate::{Job, NONE, Result, Rows};

/// Far-apart groups would otherwise drive `k` towards the number of points.
pub(super) const GROWTH_LIMIT: usize = 64;

/// One label for each position.
pub(super) fn assign(
    space: &Searcher,
    neighbors: &Neighbors,
    ins: &Ins,
    centers: &[u32],
    job: &Job,
) -> Result<Vec<u32>> {
    let (n, k) = (space.len(), ins.k);
    let mut labelled = space.positions_of(centers, "centers")?;
    let mut labels = seed_labels(n, &labelled)?;
    memory::reserve(&mut labelled, n)?;
    job.begin("assigning", n);
    let mut next = 0;
    while let Some(&point) = labelled.get(next) {
        let point = point as usize;
        for (&other, &strong) in neighbors.of(point).iter().zip(&ins.strong[point * k..][..k]) {
            if strong & (labels[other as usize] == NONE) {
                labels[other as usize] = labels[point];
                labelled.push(other);
            }
        }
        next += 1;
        if next % 4096 == 0 {
            job.advance(4096)?;
        }
    }

    let mut vote = Vote::new(labels, labelled, k)?;
    let mut lists = Lists::Original(neighbors, &ins.listed_by);
    let mut bridges = None;
    let limit = GROWTH_LIMIT.max(k).min(n);
    vote.count_all(&lists, job)?;
    loop {
        vote.run(&lists, job)?;
        if vote.labelled.len() == n {
            return Ok(vote.labels);
        }
        if vote.k < limit {
            if vote.k == k || vote.k == lists.width() {
                lists = Lists::wider(space, &vote.labels, (2 * vote.k).min(limit), job)?;
            }
            vote.k += 1;
            vote.count_all(&lists, job)?;
        } else {
            let bridges = match &mut bridges {
                Some(bridges) => bridges,
                empty => empty.insert(Bridges::new(space)?),
            };
            let (from, to) = bridges.shortest(space, &vote.labelled, job)?;
            vote.label(&[(to, vote.labels[from as usize])], &lists)?;
        }
    }
}

/// The neighbour lists of at least the unlabelled points, and who lists whom.
enum Lists<'a> {
    Original(&'a Neighbors, &'a Rows<u32>),
    Wider { width: usize, rows: Vec<u32>, table: Vec<u32>, listed_by: Rows<u32> },
}

impl Lists<'_> {
    fn wider(space: &Searcher, labels: &[u32], width: usize, job: &Job) -> Result<Self> {
        let n = space.len();
        let open = memory::select(n, |position| labels[position] == NONE)?;
        let mut table = memory::table::<u32>(open.len(), width)?;
        let out = Scatter::new(&mut table);
        let store = |row: usize, hits: &[crate::search::Hit]| {
            // SAFETY: each row is handed over once.
            let row = unsafe { out.piece(row * width, width) };
            row.iter_mut().zip(hits).for_each(|(entry, hit)| *entry = hit.position);
        };
        space.neighborhoods_of(&open, None, width, store, job)?;
        let mut rows = memory::filled(n, NONE)?;
        open.iter().zip(0..).for_each(|(&position, row)| rows[position as usize] = row);
        let list = |position: usize| match rows[position] {
            NONE => &[][..],
            row => &table[row as usize * width..][..width],
        };
        let listed_by = Rows::reverse(n, n, list, job)?;
        Ok(Self::Wider { width, rows, table, listed_by })
    }

    fn width(&self) -> usize {
        match self {
            Self::Original(neighbors, _) => neighbors.k,
            Self::Wider { width, .. } => *width,
        }
    }

    #[inline(always)]
    fn of(&self, position: u32) -> &[u32] {
        match self {
            Self::Original(neighbors, _) => neighbors.of(position as usize),
            Self::Wider { width, rows, table, .. } => {
                &table[rows[position as usize] as usize * width..][..*width]
            }
        }
    }

    #[inline(always)]
    fn listed_by(&self, position: u32) -> &[u32] {
        match self {
            Self::Original(_, listed_by) => listed_by.row(position as usize),
            Self::Wider { listed_by, .. } => listed_by.row(position as usize),
        }
    }
}

/// The state of one point's vote.
#[derive(Clone, Copy)]
struct Ballot {
    /// The top count among its neighbours, and the nearest cluster that has it.
    count: u16,
    leader: u32,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// No other cluster has a vote, so one more for the leader needs no recount.
    Unanimous,
    Contested,
    Recounting,
    Labelled,
}

struct Vote {
    k: usize,
    labels: Vec<u32>,
    /// Positions in the order they were labelled.
    labelled: Vec<u32>,
    /// The unlabelled points, and some that have been labelled since.
    open: Vec<u32>,
    ballots: Vec<Ballot>,
    /// The points whose top count has reached each value.
    buckets: Vec<Vec<u32>>,
}

impl Vote {
    fn new(labels: Vec<u32>, labelled: Vec<u32>, k: usize) -> Result<Self> {
        let open = memory::select(labels.len(), |position| labels[position] == NONE)?;
        // The buckets and a round's winners grow unchecked.
        memory::ensure::<[u32; 8]>(open.len() as u128)?;
        let buckets = vec![Vec::new(); GROWTH_LIMIT.max(k) + 1];
        let ballots = memory::filled(
            labels.len(),
            Ballot { count: 0, leader: NONE, state: State::Labelled },
        )?;
        Ok(Self { k, labels, labelled, open, ballots, buckets })
    }

    #[inline(always)]
    fn tally(&self, list: &[u32]) -> Ballot {
        let labels = || list[..self.k].iter().map(|&neighbor| self.labels[neighbor as usize]);
        // As an i32, NONE is below every label; as a u32, above.
        let (count, lowest, highest) =
            labels().fold((0, NONE, -1), |(count, lowest, highest), label| {
                (
                    count + u16::from(label != NONE),
                    lowest.min(label),
                    i32::max(highest, label as i32),
                )
            });
        if lowest == highest as u32 {
            return Ballot { count, leader: lowest, state: State::Unanimous };
        }
        let (count, leader) =
            labels().filter(|&label| label != NONE).fold((0, NONE), |lead, label| {
                let count = labels().filter(|&other| other == label).count() as u16;
                if count > lead.0 { (count, label) } else { lead }
            });
        Ballot { count, leader, state: State::Contested }
    }

    fn recount(&mut self, points: &[u32], lists: &Lists) -> Result<()> {
        let ballots = memory::tabulate(points.len(), |i| self.tally(lists.of(points[i])))?;
        for (&point, ballot) in points.iter().zip(ballots) {
            if ballot.count > std::mem::replace(&mut self.ballots[point as usize], ballot).count {
                self.buckets[usize::from(ballot.count)].push(point);
            }
        }
        Ok(())
    }

    fn count_all(&mut self, lists: &Lists, job: &Job) -> Result<()> {
        job.check()?;
        let mut open = std::mem::take(&mut self.open);
        open.retain(|&point| self.labels[point as usize] == NONE);
        self.recount(&open, lists)?;
        self.open = open;
        Ok(())
    }

    /// Labels points all at once, and updates the ballots of those who list them.
    fn label(&mut self, winners: &[(u32, u32)], lists: &Lists) -> Result<()> {
        prefetch::lists(winners.iter().map(|winner| lists.listed_by(winner.0)));
        for &(point, label) in winners {
            self.labels[point as usize] = label;
            self.ballots[point as usize].state = State::Labelled;
            self.labelled.push(point);
        }
        // Wider lists may hold a winner beyond the first `k`, where it has no vote.
        let every_entry_votes = matches!(lists, Lists::Original(..));
        let mut unsure = Vec::new();
        for (turn, &(point, label)) in winners.iter().enumerate() {
            if let Some(&(soon, _)) = winners.get(turn + prefetch::AHEAD) {
                prefetch::entries(&self.ballots, lists.listed_by(soon));
            }
            for &voter in lists.listed_by(point) {
                let ballot = &mut self.ballots[voter as usize];
                match ballot.state {
                    State::Labelled | State::Recounting => {}
                    State::Unanimous
                        if every_entry_votes && (ballot.leader == label) | (ballot.count == 0) =>
                    {
                        (ballot.count, ballot.leader) = (ballot.count + 1, label);
                        self.buckets[usize::from(ballot.count)].push(voter);
                    }
                    State::Unanimous | State::Contested => {
                        ballot.state = State::Recounting;
                        unsure.push(voter);
                    }
                }
            }
        }
        self.recount(&unsure, lists)
    }

    /// Votes until no point has a labelled neighbour.
    fn run(&mut self, lists: &Lists, job: &Job) -> Result<()> {
        let mut winners = Vec::new();
        while let Some(top) = self.buckets[..=self.k].iter().rposition(|bucket| !bucket.is_empty())
        {
            job.check()?;
            // Counts only rise, so an unlabelled point in the top bucket still has that count.
            let ballots =
                self.buckets[top].drain(..).map(|point| (point, self.ballots[point as usize]));
            winners.clear();
            winners.extend(
                ballots
                    .filter(|entry| entry.1.state != State::Labelled)
                    .map(|(point, ballot)| (point, ballot.leader)),
            );
            self.label(&winners, lists)?;
        }
        Ok(())
    }
}
