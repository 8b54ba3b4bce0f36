//! Putting a dataset's rows to models.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::json;
use tieout_run::{Call, Journal, Model, Session, Stop};

use super::{Entrant, Run};
use crate::{Dataset, Error, Row, Space, Step};

/// The rollouts that one model still owes, by the row's place in the dataset.
type Unasked<'a> = HashMap<usize, (&'a Step, Vec<u32>)>;

impl Run {
    /// Enters models, and saves what the run is of, so that even one that is killed can be scored.
    pub fn enter_models(&mut self, models: &[(&Model, Space)], rollouts: u32) -> Result<(), Error> {
        let entrants = models.iter().map(|&(model, coordinates)| Entrant {
            name: model.name().into(),
            settings: model.settings(),
            coordinates,
            rollouts,
            withheld: None,
        });
        self.enter(entrants.collect())
    }

    /// Asks for every reply that the journal lacks. `advance` is called as each is settled.
    pub fn ask(
        &mut self,
        dataset: &Dataset,
        (session, journal): (&Session, &Journal),
        models: &[Model],
        rollouts: u32,
        advance: impl Fn() + Sync,
    ) -> Result<(), Error> {
        // Reuse is counted first, so that rows which failed before do not make a sound model look broken.
        let mut open: HashMap<&str, Unasked> = HashMap::new();
        for model in models {
            let open = open.entry(model.name()).or_default();
            for (step, rollout) in self
                .usable_steps()
                .flat_map(|step| (0..rollouts).map(move |rollout| (step, rollout)))
            {
                match session.recall(journal, &call(model, step, rollout))? {
                    Some(_) => advance(),
                    None => open
                        .entry(step.index)
                        .or_insert((step, Vec::new()))
                        .1
                        .push(rollout),
                }
            }
        }
        session.for_each(
            models,
            |model| questions(dataset, session, model.clone(), &open[model.name()]),
            |model, question| {
                let (step, row, rollout) = question?;
                let request = row
                    .request(model.options().max_screenshots)
                    .map_err(|why| {
                        Error::Settings(format!("row {} changed during the run: {why}", step.index))
                    })?;
                session.ask(journal, &call(model, step, rollout), &request, |_| Ok(()))?;
                advance();
                Ok::<(), Error>(())
            },
        )?;
        for model in models {
            if let Some(stop @ Stop::Refused(_)) = session.stopped(model) {
                let entrants = self
                    .manifest
                    .models
                    .iter_mut()
                    .filter(|entrant| entrant.name == model.name());
                entrants.for_each(|entrant| entrant.withheld = Some(stop.to_string()));
            }
        }
        Ok(())
    }
}

/// Each model reads the files by itself, so a slow one holds up no other.
fn questions<'a>(
    dataset: &Dataset,
    session: &Session,
    model: Model,
    open: &Unasked<'a>,
) -> impl Iterator<Item = Result<(&'a Step, Arc<Row>, u32), Error>> + Send {
    let end = open.keys().max().map_or(0, |last| last + 1);
    let rows = dataset.rows().take(end).enumerate();
    rows.take_while(move |_| session.stopped(&model).is_none())
        .flat_map(move |(index, row)| match (row, open.get(&index)) {
            (Err(error), _) => vec![Err(error)],
            (Ok(row), Some((step, rollouts))) => {
                let row = Arc::new(row);
                rollouts
                    .iter()
                    .map(|rollout| Ok((*step, Arc::clone(&row), *rollout)))
                    .collect()
            }
            (Ok(_), None) => Vec::new(),
        })
}

fn call<'a>(model: &'a Model, step: &'a Step, repeat: u32) -> Call<'a> {
    Call {
        model,
        item: &step.id,
        content: &step.prompt,
        repeat,
        notes: json!({"index": step.index}),
        can_shrink: false,
    }
}
