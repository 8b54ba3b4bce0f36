//! Formulas that depend on themselves, such as interest on an average balance.
//!
//! A cell that is read before it is finished gives a guess. With iteration on, the circle is computed again with its
//! results as the guesses, until nothing moves. That is done from two starts, since a circle that merely holds on to
//! an earlier value has no result of its own.

use super::Engine;
use super::grid::State;
use super::halt::{Eval, Halt};
use super::operand::Operand;
use super::schedule::{Job, Task};
use crate::model::{Place, Reason, Value};

const MAX_ROUNDS: usize = 1000;
/// A first guess can divide by zero, and an error would go round for ever. So no error is passed on as a guess, and
/// a circle that still gives one after this many rounds is unknown.
const FORGIVING_ROUNDS: usize = 20;
/// The work of one formula in one round.
const ROUND_WORK: u64 = 100;

enum Progress {
    Again,
    Settled,
    Failed(Reason),
}

impl Engine<'_> {
    pub(super) fn read_in_circle(&mut self, place: Place, state: State) -> Eval<()> {
        let (State::Running(number) | State::Provisional(number)) = state else {
            return Ok(());
        };
        self.memo.passing_reads += 1;
        if let Some(task) = self.schedule.tasks.last_mut() {
            task.lead_back_to(number);
        }
        let column = self.grid.column(place.sheet, place.at.col);
        let index = column.make_slot(place.at.row);
        if matches!(state, State::Running(_)) {
            let guess = self.schedule.guesses.entry(place);
            column.slots[index].value = guess.or_insert(Value::Number(0.0)).clone();
        }
        if column.slots[index].value == Value::Unknown {
            return Err(Halt::Blocked(Box::new(place)));
        }
        Ok(())
    }

    /// Ends the latest task, or starts the next round of its circle.
    pub(super) fn finish(&mut self, outcome: Eval<Operand>) {
        let Some(mut task) = self.schedule.tasks.pop() else {
            return;
        };
        let Some(earliest) = task.leads_back_to else {
            return self.store(task.job, outcome, State::Ready);
        };
        self.store(task.job, outcome, State::Provisional(earliest));
        self.schedule.in_circles.push(task.job);
        if earliest < task.number {
            if let Some(reader) = self.schedule.tasks.last_mut() {
                reader.lead_back_to(earliest);
            }
            return;
        }
        let circle = self.schedule.in_circles.split_off(task.circle_from);
        let guessed = self.guessed_cells(&circle);
        match self.advance(&mut task, &circle, &guessed) {
            Progress::Again => {
                for job in &circle {
                    self.set_states(*job, State::Stale);
                }
                self.set_states(task.job, State::Running(task.number));
                return self.schedule.tasks.push(task);
            }
            Progress::Settled => {
                for job in &circle {
                    self.set_states(*job, State::Ready);
                }
            }
            Progress::Failed(reason) => {
                for job in &circle {
                    self.store(*job, Err(reason.clone().into()), State::Ready);
                }
            }
        }
        for (place, _) in guessed {
            self.schedule.guesses.remove(&place);
        }
    }

    /// The cells of a circle that were guessed, with the results that they then gave.
    fn guessed_cells(&mut self, circle: &[Job]) -> Vec<(Place, Value)> {
        let places = circle.iter().flat_map(|job| {
            let sheet = job.area.sheet;
            job.area
                .range
                .addresses()
                .map(move |at| Place { sheet, at })
        });
        places
            .filter(|place| self.schedule.guesses.contains_key(place))
            .map(|place| (place, self.grid.value(place).clone()))
            .collect()
    }

    fn advance(&mut self, task: &mut Task, circle: &[Job], guessed: &[(Place, Value)]) -> Progress {
        if !self.workbook.iterates {
            return Progress::Failed(Reason::Circular);
        }
        for job in circle {
            if *self.grid.value(job.place()) == Value::Unknown {
                let cause = self.causes.get(&job.place());
                return Progress::Failed(cause.map_or(Reason::Unsettled, |it| it.reason.clone()));
            }
        }
        self.work += circle.len() as u64 * ROUND_WORK;
        if self.work > super::MAX_WORK {
            return Progress::Failed(Reason::TooLarge);
        }
        let Some(iteration) = &mut task.iteration else {
            task.iteration = Some(Box::default());
            return self.start_from(1.0, guessed);
        };
        iteration.round += 1;
        let Some(movement) = self.update_guesses(guessed, iteration.round) else {
            return Progress::Failed(Reason::Unsettled);
        };
        // Among large numbers, rounding keeps a circle trembling.
        let only_trembles =
            iteration.round > 1 && movement >= iteration.movement && movement < 1e-8;
        iteration.movement = movement;
        if movement > 1e-14 && !only_trembles {
            return match iteration.round {
                MAX_ROUNDS => Progress::Failed(Reason::Unsettled),
                _ => Progress::Again,
            };
        }
        let Some(first_rest) = &iteration.first_rest else {
            (iteration.first_rest, iteration.round) = (Some(guessed.to_vec()), 0);
            // Excel starts from 0, so that start gives the values that stay.
            return self.start_from(0.0, guessed);
        };
        let rests_alike = first_rest.iter().all(|(place, first)| {
            let second = self.schedule.guesses.get(place);
            second.is_none_or(|second| second.agrees_with(first))
        });
        if rests_alike {
            Progress::Settled
        } else {
            Progress::Failed(Reason::Unsettled)
        }
    }

    fn start_from(&mut self, start: f64, guessed: &[(Place, Value)]) -> Progress {
        let starts = guessed.iter().map(|(it, _)| (*it, Value::Number(start)));
        self.schedule.guesses.extend(starts);
        Progress::Again
    }

    /// Takes the results as the next guesses, and gives the largest relative change. `None` for a lasting error.
    fn update_guesses(&mut self, guessed: &[(Place, Value)], round: usize) -> Option<f64> {
        let mut movement = 0f64;
        for (place, result) in guessed {
            let guess = match result {
                Value::Error(_) if round > FORGIVING_ROUNDS => return None,
                Value::Error(_) => Value::Number(1.0 + round as f64),
                _ => result.clone(),
            };
            let before = self.schedule.guesses.insert(*place, guess)?;
            movement = movement.max(match (&before, result) {
                (Value::Number(old), Value::Number(new)) => (new - old).abs() / new.abs().max(1.0),
                _ if before == *result => 0.0,
                _ => f64::INFINITY,
            });
        }
        Some(movement)
    }
}
