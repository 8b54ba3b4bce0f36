//! What-if data tables. Each case is tried on a copy of the engine.

use super::Engine;
use super::halt::{Eval, Halt, uncertain};
use super::operand::Operand;
use super::schedule::Job;
use crate::formula::Role;
use crate::model::{Address, Place, Reason, Value};

impl Engine<'_> {
    pub(super) fn run_data_table(&mut self, job: Job) -> Eval<Operand> {
        let Role::DataTable {
            range,
            row_input,
            column_input,
        } = self.formula(job.formula).role
        else {
            return Err(uncertain());
        };
        let has_input = row_input.is_some() || column_input.is_some();
        if self.changes.is_trial || !has_input || range.start.row == 0 || range.start.col == 0 {
            return Err(uncertain());
        }
        let (top, left) = (range.start.row - 1, range.start.col - 1);
        let sheet = job.area.sheet;
        let place = |at| Place { sheet, at };
        let mut cases = Vec::new();
        for at in range.addresses() {
            let (above, beside) = (Address::new(top, at.col), Address::new(at.row, left));
            let shown = match (row_input, column_input) {
                (Some(_), Some(_)) => Address::new(top, left),
                (Some(_), None) => beside,
                (None, _) => above,
            };
            let mut inputs = Vec::new();
            for (input, source) in [(row_input, above), (column_input, beside)] {
                if let Some(input) = input {
                    inputs.push((place(input), self.read(place(source))?));
                }
            }
            cases.push((inputs, place(shown)));
        }
        let mut trial = self.trial()?;
        let mut values = Vec::new();
        for (index, (inputs, shown)) in cases.iter().enumerate() {
            if index == 0 || cases[index - 1].0 != *inputs {
                for (input, value) in inputs {
                    trial.set(*input, value.clone());
                }
            }
            values.push(trial.value(*shown));
            let spent = std::mem::take(&mut trial.work);
            self.spend(spent as usize * 20)?;
            if values.last() == Some(&Value::Unknown) {
                let cause = trial.causes.get(shown);
                return Err(Halt::from(
                    cause.map_or(Reason::Uncertain, |it| it.reason.clone()),
                ));
            }
        }
        self.scopes.clear();
        Ok(super::array::Array::new(range.width() as usize, values).into())
    }

    fn trial(&mut self) -> Eval<Self> {
        let (grid, size) = self.grid.fork();
        self.spend(size * 4)?;
        let mut trial = self.sibling();
        trial.grid = grid;
        trial.changes.is_trial = true;
        Ok(trial)
    }
}
