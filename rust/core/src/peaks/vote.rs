//! INSDPC's assignment: cores spread along strong links, and the other points vote.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::Ins;
use super::centers::seed_labels;
use crate::memory::{self, Scatter};
use crate::search::{Closest, Levels};
use crate::{Job, NONE, Neighbors, Result, Rows, Space};

/// Far-apart groups would otherwise drive `k` towards the number of points.
const GROWTH_LIMIT: usize = 64;

/// One label for each position.
pub(super) fn assign(
    space: &Space,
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
            vote.label(&[(to, vote.labels[from as usize])], &lists);
        }
    }
}

/// The neighbour lists of at least the unlabelled points, and who lists whom.
enum Lists<'a> {
    Original(&'a Neighbors, &'a Rows<u32>),
    Wider { width: usize, rows: Vec<u32>, table: Vec<u32>, listed_by: Rows<u32> },
}

impl Lists<'_> {
    fn wider(space: &Space, labels: &[u32], width: usize, job: &Job) -> Result<Self> {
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

struct Vote {
    k: usize,
    labels: Vec<u32>,
    /// Positions in the order they were labelled.
    labelled: Vec<u32>,
    /// The unlabelled points, and some that have been labelled since.
    open: Vec<u32>,
    /// Each open point's top count and the cluster that has it.
    leads: Vec<(u32, u32)>,
    /// The points whose top count has reached each value.
    buckets: Vec<Vec<u32>>,
    touched: Vec<u32>,
    is_touched: Vec<bool>,
}

impl Vote {
    fn new(labels: Vec<u32>, labelled: Vec<u32>, k: usize) -> Result<Self> {
        let n = labels.len();
        let open = memory::select(n, |position| labels[position] == NONE)?;
        // The buckets and a round's winners grow unchecked.
        memory::ensure::<[u32; 8]>(open.len() as u128)?;
        let buckets = vec![Vec::new(); GROWTH_LIMIT.max(k) + 1];
        let (leads, is_touched) = (memory::filled(n, (0, NONE))?, memory::zeros(n)?);
        Ok(Self {
            k,
            labels,
            labelled,
            touched: memory::with_capacity(open.len())?,
            open,
            leads,
            buckets,
            is_touched,
        })
    }

    /// The top count among a point's neighbours, and the nearest cluster that has it.
    #[inline(always)]
    fn tally(&self, list: &[u32]) -> (u32, u32) {
        let labels = || list[..self.k].iter().map(|&neighbor| self.labels[neighbor as usize]);
        // As an i32, NONE is below every label; as a u32, above.
        let (votes, lowest, highest) =
            labels().fold((0, NONE, -1), |(votes, lowest, highest), label| {
                (
                    votes + u32::from(label != NONE),
                    lowest.min(label),
                    i32::max(highest, label as i32),
                )
            });
        if lowest == highest as u32 {
            return (votes, lowest);
        }
        labels().filter(|&label| label != NONE).fold((0, NONE), |lead, label| {
            let count = labels().filter(|&other| other == label).count() as u32;
            if count > lead.0 { (count, label) } else { lead }
        })
    }

    #[inline(always)]
    fn record(&mut self, point: u32, lead: (u32, u32)) {
        if lead.0 > std::mem::replace(&mut self.leads[point as usize], lead).0 {
            self.buckets[lead.0 as usize].push(point);
        }
    }

    fn count_all(&mut self, lists: &Lists, job: &Job) -> Result<()> {
        job.check()?;
        self.open.retain(|&point| self.labels[point as usize] == NONE);
        let leads = memory::tabulate(self.open.len(), |i| self.tally(lists.of(self.open[i])))?;
        leads.into_iter().enumerate().for_each(|(i, lead)| self.record(self.open[i], lead));
        Ok(())
    }

    /// Labels points all at once, and recounts those who list them.
    fn label(&mut self, winners: &[(u32, u32)], lists: &Lists) {
        for &(point, label) in winners {
            self.labels[point as usize] = label;
            self.labelled.push(point);
            // A round's winners lie all over memory.
            memory::prefetch(lists.listed_by(point));
        }
        for &(point, _) in winners {
            for &voter in lists.listed_by(point) {
                if (self.labels[voter as usize] == NONE) & !self.is_touched[voter as usize] {
                    self.is_touched[voter as usize] = true;
                    self.touched.push(voter);
                    memory::prefetch(&lists.of(voter)[..self.k]);
                    memory::prefetch_one(&self.leads[voter as usize]);
                }
            }
        }
        let mut touched = std::mem::take(&mut self.touched);
        let recount = |&voter: &u32| self.tally(lists.of(voter));
        let leads: Vec<_> = touched.par_iter().with_min_len(256).map(recount).collect();
        for (voter, lead) in touched.drain(..).zip(leads) {
            self.is_touched[voter as usize] = false;
            self.record(voter, lead);
        }
        self.touched = touched;
    }

    /// Votes until no point has a labelled neighbour.
    fn run(&mut self, lists: &Lists, job: &Job) -> Result<()> {
        let mut winners = Vec::new();
        while let Some(top) = self.buckets[..=self.k].iter().rposition(|bucket| !bucket.is_empty())
        {
            job.check()?;
            // Counts only rise, so an unlabelled point in the top bucket still has that count.
            let unlabelled =
                self.buckets[top].drain(..).filter(|&point| self.labels[point as usize] == NONE);
            winners.clear();
            winners.extend(unlabelled.map(|point| (point, self.leads[point as usize].1)));
            self.label(&winners, lists);
        }
        Ok(())
    }
}

/// The shortest link from a labelled point to an unlabelled one, as in Prim's algorithm.
struct Bridges {
    /// Hides the labelled points.
    levels: Levels,
    /// How many labelled points have been taken in.
    known: usize,
    /// For each of them, its nearest unlabelled point when last asked: the hit's rank, then its
    /// own index and position and the hit's position.
    nearest: BinaryHeap<Reverse<(u128, [u32; 3])>>,
}

impl Bridges {
    fn new(space: &Space) -> Result<Self> {
        let nearest = memory::with_capacity(space.len())?.into();
        Ok(Self { levels: Levels::new(space, memory::zeros(space.len())?)?, known: 0, nearest })
    }

    /// The labelled and the unlabelled end.
    fn shortest(&mut self, space: &Space, labelled: &[u32], job: &Job) -> Result<(u32, u32)> {
        let mut asking = memory::with_capacity(labelled.len())?;
        asking.extend_from_slice(&labelled[std::mem::replace(&mut self.known, labelled.len())..]);
        asking.iter().for_each(|&point| self.levels.hide(point));
        loop {
            asking.sort_unstable();
            let mut closest = memory::filled(asking.len(), Closest::below(1))?;
            space.search_from("assigning", &asking, Some(&self.levels), &mut closest, job)?;
            let answers = asking.drain(..).zip(closest);
            self.nearest.extend(answers.map(|(from, c)| {
                Reverse((c.best.rank(), [space.index_of(from), from, c.best.position]))
            }));
            // An outdated answer is a lower bound, so it matters only once it comes first.
            while let Some(&Reverse((_, [_, from, to]))) = self.nearest.peek() {
                match (self.levels.of(to) == NONE, asking.is_empty()) {
                    (false, true) => return Ok((from, to)),
                    (false, false) => break,
                    (true, _) => asking.push(from),
                }
                self.nearest.pop();
            }
        }
    }
}
